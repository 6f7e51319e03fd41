"""Reads a postgresql:// URL, as managed hosts print it or as other drivers' users write it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote

from reactor import values
from reactor.errors import ConfigError
from reactor.store import tls

_FORM = "a store is a file's path, or a URL such as postgresql://user@host/database"
# urlsplit would refuse the brackets in a generated password. A + adds SQLAlchemy's driver to the scheme.
_URL = re.compile(r"(?is)(postgres(?:ql)?)(?:\+\w+)?://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)\??([^#]*)#?(.*)")
_HOST = re.compile(r"([\w.%-]*|\[[\w:]+\])(:\d{1,5})?")
_OPTION = re.compile(r"(?:^|\s)(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)")

_FOR_THE_DRIVER = re.compile(
    r"host|port|dbname|database|user|password|passfile|service|target_session_attrs|krbsrvname|gsslib|options"
    r"|ssl(mode|cert|key|rootcert|crl|password|negotiation|_m(in|ax)_protocol_version)"
)
# These tune another driver's pool, cache or socket, or are a host's label. None protects anything.
_OF_NO_USE = re.compile(
    r"connection_limit|pool_\w+|socket_timeout|max_(idle_)?connection_lifetime|(prepared_)?statement_cache_size"
    r"|keepalives\w*|load_balance_hosts|fallback_application_name|sslcompression|sslsni|uselibpqcompat"
    r"|supa|workaround"
)


@dataclass(frozen=True)
class Address:
    base: str = field(repr=False)
    """The URL without its parameters."""
    parameters: Mapping[str, str] = field(repr=False)
    """Those that the driver needs in order to connect."""
    settings: Mapping[str, str] = field(repr=False)
    """The server's settings, such as statement_timeout."""
    shown: str
    schema: str
    lease: float
    connect_timeout: int | None
    pooled: bool
    """Whether the URL says that it leads to a pooler. One is also found without that."""
    asks_for_channel_binding: bool
    passwords: tuple[str, ...] = field(repr=False)

    def __str__(self) -> str:
        return self.shown

    def without_password(self, text: str) -> str:
        for password in self.passwords:
            text = text.replace(password, "***")
        return text


def read_address(url: str) -> Address:
    """No error quotes the URL, which may hold a password."""
    scheme, login, hosts, path, query = _split(url)
    pairs = parse_qsl(query)
    options = dict(pairs)
    hosts = _place_hosts(hosts, [value for name, value in pairs if name in ("host", "unix_sock")], options)
    schema = options.pop("schema", "reactor")
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", schema):
        raise ConfigError("the store's schema must be a lower-case name, such as reactor")
    if (lease := values.seconds(options.pop("lease", "30s"), "the store's lease", positive=True)) > 86400:
        raise ConfigError("the store's lease may be a day at most")
    if not re.fullmatch(r"\d{1,6}", timeout := options.pop("connect_timeout", "10")):
        raise ConfigError("the store's connect_timeout must be a whole number of seconds")
    pooled = options.pop("pgbouncer", "").lower() in ("true", "1")
    binding = tls.translate(options, on_socket=unquote(hosts or options.get("host", "")).startswith("/"))
    settings = _take_settings(options)
    user, _, password = login.partition(":")
    login = ":".join(quote(unquote(part), safe="") for part in (user, password))
    return Address(
        base=f"{scheme}://{login}@{hosts}{path}",
        parameters=options,
        settings=settings,
        shown=f"{scheme}://{hosts}{path}",
        schema=schema,
        lease=lease,
        connect_timeout=int(timeout) or None,
        pooled=pooled,
        asks_for_channel_binding=binding,
        passwords=tuple(filter(None, (password, unquote(password), options.get("password")))),
    )


def _split(url: str) -> tuple[str, str, str, str, str]:
    """Return the scheme, login, hosts, path and query. Refuse a URL in which a password could pass for another part."""
    if not (found := _URL.fullmatch(url.strip())):
        raise ConfigError(_FORM)
    scheme, login, hosts, path, query, fragment = found.groups("")
    # A / ? or # in a password ends the address early, and leaves the @ in what follows.
    early = "@" in path or re.search("[@=]", fragment)
    early = early or re.search(r"(^|&)[^=]*@" if path else r"(^|&)(?!user=|password=)[^&]*@", query)
    if early or not all(map(_HOST.fullmatch, hosts.split(","))):
        raise ConfigError(f"{_FORM}. In a password, write / ? # and % as %2F %3F %23 and %25")
    return scheme.lower(), login, hosts, path, query


def _place_hosts(hosts: str, named: list[str], options: dict[str, str]) -> str:
    """Gather the hosts that parameters name, and return those that stay before the path.

    A socket replaces them, since Prisma's users must write a host that is not used beside it.
    """
    options.pop("unix_sock", None)
    if named:
        options["host"] = ",".join(named)
    if not named or not named[0].startswith("/"):
        return hosts
    if port := re.search(r":(\d+)$", hosts):
        options.setdefault("port", port[1])
    return ""


def _take_settings(options: dict[str, str]) -> dict[str, str]:
    """Take out the server's settings, which a pooler would refuse at the start of a connection.

    What is left of `options=`, such as Neon's endpoint, tells a proxy where to connect, and so it stays.
    """
    written = options.pop("options", "")
    settings = {
        name.replace("-", "_"): re.sub(r"\\(.)", r"\1", value) for name, value in _OPTION.findall(written)
    }
    if rest := _OPTION.sub("", written).strip():
        options["options"] = rest
    others = {name: options.pop(name) for name in list(options) if not _FOR_THE_DRIVER.fullmatch(name)}
    return settings | {name: value for name, value in others.items() if not _OF_NO_USE.fullmatch(name)}
