"""A postgresql:// URL, with the two parameters that are ours."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from reactor import values
from reactor.errors import ConfigError

_FORM = "a store is a file's path, or a URL such as postgresql://user@host/database"
_HOST = re.compile(r"([\w.%-]*|\[[\w:]+\])(:\d{1,5})?")


@dataclass(frozen=True)
class Address:
    dsn: str = field(repr=False)
    shown: str
    schema: str
    lease: float
    passwords: tuple[str, ...] = field(repr=False)

    def __str__(self) -> str:
        return self.shown

    def without_password(self, text: str) -> str:
        for password in self.passwords:
            text = text.replace(password, "***")
        return text


def read_address(url: str) -> Address:
    """No error quotes the URL, which may hold a password."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise ConfigError(_FORM) from None
    login, _, hosts = parts.netloc.rpartition("@")
    if parts.scheme not in ("postgresql", "postgres"):
        raise ConfigError(_FORM)
    # A ? in a password ends the address early, with neither a login nor a database before it.
    rest = parts.path + parts.fragment + ("" if login or parts.path else parts.query)
    if "@" in login + rest or not all(map(_HOST.fullmatch, hosts.split(","))):
        raise ConfigError(f"{_FORM}. In a password, write @ / ? and # as %40 %2F %3F and %23")
    options = dict(parse_qsl(parts.query))
    schema, lease = options.pop("schema", "reactor"), options.pop("lease", "30s")
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", schema):
        raise ConfigError("the store's schema must be a lower-case name, such as reactor")
    if (length := values.seconds(lease, "the store's lease", positive=True)) > 86400:
        raise ConfigError("the store's lease may be a day at most")
    password = login.partition(":")[2]
    return Address(
        dsn=f"{parts.scheme}://{parts.netloc}{parts.path}?{urlencode(options)}",
        shown=f"{parts.scheme}://{hosts}{parts.path}",
        schema=schema,
        lease=length,
        passwords=tuple(filter(None, (password, unquote(password), options.get("password")))),
    )
