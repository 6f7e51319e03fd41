"""Chooses the proxy for an address, from the usual variables. Nothing here does I/O."""

import base64
import ipaddress
import os
import re
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import unquote_to_bytes, urlsplit

from reactor.system import logs

log = logs.logger(__name__)


@dataclass(frozen=True, slots=True)
class Proxy:
    variable: str
    url: str
    """Without the login, since libraries quote this in their errors."""
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    @property
    def advice(self) -> str:
        return f"it is reached through the proxy in {self.variable}; to go directly, add its host to NO_PROXY"


def for_url(url: str) -> Proxy | None:
    """The proxy to use, or None to connect directly. Loopback is always direct: a proxy has its own."""
    parts = urlsplit(url)
    host, port = (parts.hostname or "").rstrip("."), parts.port or (443 if parts.scheme == "https" else 80)
    exempt = re.findall(r"[^,\s]+", _variable("no_proxy")[1].lower())
    if _is_loopback(host) or any(_covers(entry, host, port) for entry in exempt):
        return None
    for name in (f"{parts.scheme}_proxy", "all_proxy"):
        variable, value = _variable(name)
        if value and (proxy := _read(variable, value)):
            return proxy
    return None


def _variable(name: str) -> tuple[str, str]:
    """Return the spelling that counts, and its value. Lower case wins, as with curl."""
    name = name if name in os.environ else name.upper()
    return name, os.environ.get(name, "").strip()


@cache  # so that it warns once
def _read(variable: str, value: str) -> Proxy | None:
    scheme, _, rest = value.partition("://") if "://" in value else ("http", "", value)
    login, _, place = rest.rpartition("@")  # by hand, since people leave a password's / or # unescaped
    try:
        parts = urlsplit(f"{scheme}://{place}")
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        log.warning('%s is ignored: it must be an HTTP proxy, such as "http://proxy:3128"', variable)
        return None
    url = f"{parts.scheme}://{parts.netloc}"
    if not login:
        return Proxy(variable, url, headers={}, secrets=())
    user, _, password = login.partition(":")
    pair = unquote_to_bytes(os.fsencode(f"{user}:{password}"))
    token = base64.b64encode(pair).decode()
    secrets = (token, password, os.fsdecode(pair.partition(b":")[2]))
    return Proxy(variable, url, headers={"Proxy-Authorization": f"Basic {token}"}, secrets=secrets)


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified  # 0.0.0.0 leads to this machine too


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY names this host: as `*`, a domain, an address or a network."""
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):([0-9]+)", entry):
        return with_port[2] == str(port) and _covers(with_port[1], host, port)
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        domain = entry.lstrip("*").strip(".")
        return entry == "*" or host == domain or host.endswith(f".{domain}")
