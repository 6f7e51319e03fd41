"""What every outgoing HTTP request shares. An address may be a secret, so no error here quotes one."""

import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urlsplit

from reactor.errors import ConfigError, ReactorError

if TYPE_CHECKING:
    from aiohttp import ClientResponse

MOST_BYTES = 4_000_000


def is_address(text: str) -> bool:
    try:
        url = urlsplit(text.strip())
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except (AttributeError, TypeError, ValueError):
        return False


def check_address(text: str, what: str, *, example: str, secret: str) -> SplitResult:
    """Parse an address, refusing one with a password. `secret` names the setting that takes one instead."""
    if not is_address(text):
        raise ConfigError(f'{what} must be an http or https address, such as "{example}"')
    url = urlsplit(text.strip())
    if "@" in url.netloc:
        fix = f"use {secret} ({secret}_env in reactor.toml)"
        raise ConfigError(f"{what} must hold no user or password; {fix}")
    return url


def check_token(token: str | None, what: str) -> str:
    """Return the token if it is fit for a header, or "" if there is none."""
    if token is None:
        return ""
    if not isinstance(token, str) or not re.fullmatch(r"[ -~]+", token.strip()):
        raise ConfigError(f"{what} must be one line of ASCII text; leave it out if the server needs none")
    return token.strip()


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def seconds_until(date: str, now: float | None) -> float | None:
    """The wait that a date in `Retry-After` asks for. None if the date or the present time is unknown."""
    then = read_date(date)
    return None if then is None or now is None else max(0, then - now)


def read_date(header: str) -> float | None:
    """An HTTP date as a Unix time, or None if it is no date."""
    from email.utils import mktime_tz, parsedate_tz

    try:
        return mktime_tz(parts) if (parts := parsedate_tz(header)) else None
    except (ValueError, OverflowError):
        return None


@asynccontextmanager
async def request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    within: float | None = None,
    connect_within: float | None = None,
    redirects: int = 0,
) -> AsyncIterator["ClientResponse"]:
    """Make one request. By default it follows no redirect, which could carry a secret elsewhere."""
    import aiohttp

    timeout = aiohttp.ClientTimeout(total=within, connect=connect_within)
    async with (
        aiohttp.ClientSession(timeout=timeout) as session,
        session.request(
            method,
            url,
            data=body,
            headers=headers,
            allow_redirects=redirects > 0,
            max_redirects=redirects + 1,
        ) as response,
    ):
        yield response


async def read_text(response: "ClientResponse") -> str:
    return (await read_bytes(response, MOST_BYTES)).decode("utf-8-sig", errors="replace")


async def read_bytes(response: "ClientResponse", most: int) -> bytes:
    received = bytearray()
    async for chunk in response.content.iter_chunked(65536):
        received += chunk
        if len(received) > most:
            raise ReactorError(f"the answer is larger than {most // 10**6} MB")
    return bytes(received)


def cause(error: Exception) -> str:
    """Why a request failed, in our own words, since aiohttp's hold the whole address."""
    import aiohttp

    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, aiohttp.ClientSSLError):
        return "TLS failed; check its certificate, and that it speaks https"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno) if error.errno > 0 else "its host name cannot be resolved"
    return type(error).__name__
