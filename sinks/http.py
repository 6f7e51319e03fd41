"""One HTTP request to an address that may itself be a secret."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import responses
from typing import Any

import msgspec

from reactor.errors import ConfigError, NoAnswer
from reactor.system import http
from reactor.text import clip, quotable

_MOST_BYTES = 8_000_000
_PASSING = (408, 409, 425, 429)


@dataclass(frozen=True)
class HttpResult:
    status: int
    retry_after: float | None
    fields: dict[str, Any] = field(repr=False)
    """The body, if it was a JSON object."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def quote(self, name: str, *secrets: str) -> str:
        return clip(quotable(str(self.fields.get(name) or ""), secrets), 300)


def is_final(status: int) -> bool:
    """Whether the same request would only be refused again."""
    return 300 <= status < 500 and status not in _PASSING


def spell_status(status: int) -> str:
    moved = " (redirects are not followed; give the final address)" if 300 <= status < 400 else ""
    return f"{status} {responses.get(status, '')}".strip() + moved


async def post(
    who: str, url: str, body: bytes, headers: dict[str, str] | None = None, *, patience: float = 30
) -> HttpResult:
    """Post JSON and return the result, whatever its status. `who` stands for the address in errors."""
    import aiohttp

    headers = {"Content-Type": "application/json", "User-Agent": "agent-reactor", **(headers or {})}
    request = http.request("POST", url, headers=headers, body=body, within=patience, connect_within=10)
    try:
        async with request as response:
            received = bytearray()
            with suppress(aiohttp.ClientError, OSError):  # the status has come, and may be the receipt
                while len(received) < _MOST_BYTES and (chunk := await response.content.readany()):
                    received += chunk
            retry_after = _retry_after(response.headers.get("Retry-After", ""))
            return HttpResult(response.status, retry_after, _fields(received))
    except Exception as error:
        cause = http.cause(error)
    # Raised out here, so that aiohttp's error, which quotes the address, is not even its context.
    raise NoAnswer(f"{who} gave no answer: {cause}")


def _fields(body: bytearray) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {}


def _retry_after(header: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", header):
        return float(header)
    return http.seconds_until(header, time.time())


def http_address(text: str, what: str) -> str:
    """Check an address. The error does not quote it, since it may be a secret."""
    if http.is_address(text) and not re.search(r"\s", text.strip()):
        return text.strip()
    raise ConfigError(f'{what} must be an address that starts with "https://" or "http://", without spaces')


def base_address(text: str) -> str:
    if re.search("[@?#]", text := http_address(text, "base_url")):
        raise ConfigError("base_url must hold no user, password or query; a secret goes into token")
    return text.rstrip("/")


def secret_like(text: str, pattern: str, complaint: str) -> str:
    if not isinstance(text, str) or not re.fullmatch(pattern, text.strip()):
        raise ConfigError(complaint)
    return text.strip()
