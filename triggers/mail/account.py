"""Where a mail folder is, and how to log in to it."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from reactor import values
from reactor.errors import ConfigError
from reactor.values import Location

_EXAMPLE = '"imaps://you@example.org@imap.example.org/INBOX"'


@dataclass(frozen=True, slots=True)
class Account:
    host: str
    port: int
    tls: bool
    username: str
    folder: str
    ca_file: Location | None


def read_account(url: str, username: str | None, ca_file: Location | None) -> Account:
    """Check an address. No error quotes it, since a password may have been put there."""
    try:
        parts = urlsplit(url.strip(), allow_fragments=False)
        host, port, tls = parts.hostname, parts.port, parts.scheme == "imaps"
        if parts.scheme not in ("imap", "imaps") or not host:
            raise ValueError
    except (AttributeError, TypeError, ValueError):
        raise ConfigError(f"url must be an address such as {_EXAMPLE}") from None
    if parts.password is not None:
        raise ConfigError("url must hold no password; use password (password_env in reactor.toml)")
    if not tls and not _is_loopback(host):
        raise ConfigError(
            "url must start with imaps://. With imap:// the password is not encrypted, so that is for loopback only"
        )
    if not (username := username or unquote(parts.username or "")):
        raise ConfigError(f"url must name the user, as in {_EXAMPLE}, or set username")
    folder = unquote(parts.path.strip("/")) or "INBOX"
    return Account(
        host=host,
        port=port or (993 if tls else 143),
        tls=tls,
        username=values.label(username, "username"),
        folder=values.label(folder, "url's folder"),
        ca_file=ca_file,
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
