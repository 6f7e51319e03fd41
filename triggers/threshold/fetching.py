"""The probe that reads a field of JSON over HTTP."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from reactor.errors import ConfigError, ReactorError
from reactor.triggers.threshold.probes import Sample
from reactor.triggers.threshold.reading import number

MOST_BYTES = 4_000_000


class HttpProbe:
    """Errors name the host alone, and quote nothing of aiohttp's, whose messages hold the whole address."""

    def __init__(self, url: str, field: str | Sequence[str] | None, token: str | None) -> None:
        self._url = _checked_url(url)
        self._steps = _steps(field)
        if token is not None and not (isinstance(token, str) and re.fullmatch(r"[ -~]+", token.strip())):
            raise ConfigError("token must be one line of ASCII text; leave it out if the server needs none")
        self._headers = {"Accept": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        parts = urlsplit(self._url)
        self._host = parts.netloc
        written = [pair.split("=", 1)[-1] for pair in parts.query.split("&")]
        self._secrets = [token or "", *written, *(value for _, value in parse_qsl(parts.query))]

    def sampler(self, unit: str) -> Sample:
        return lambda: self._sample(unit)

    async def _sample(self, unit: str) -> float:
        try:
            return number(_pick(await self._get(), self._steps), unit, self._secrets)
        except ReactorError as error:
            raise ReactorError(f"{self._host}: {error}") from None

    async def _get(self) -> str:
        import aiohttp

        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=None)) as session,
                session.get(self._url, headers=self._headers, allow_redirects=False) as response,
            ):
                _check_status(response.status)
                body = bytearray()
                async for chunk in response.content.iter_chunked(65536):
                    body += chunk
                    if len(body) > MOST_BYTES:
                        raise ReactorError(f"the answer is larger than {MOST_BYTES // 10**6} MB")
                return body.decode("utf-8-sig", errors="replace")
        except aiohttp.ClientSSLError:
            raise ReactorError(
                "no secure connection; check its certificate, and that it speaks https"
            ) from None
        except aiohttp.ClientConnectorError as error:
            code = error.errno or 0
            cause = os.strerror(code) if code > 0 else error.strerror or "no address answers"
            raise ReactorError(f"cannot connect ({cause})") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise ReactorError(f"no usable answer ({type(error).__name__})") from None


def _check_status(status: int) -> None:
    if 300 <= status < 400:
        raise ReactorError(f"it answered {status}, a redirect, which is not followed; give the final address")
    if status >= 400:
        raise ReactorError(f"it answered {status}" + ("; check the token" if status in (401, 403) else ""))


def _pick(body: str, steps: Sequence[str]) -> object:
    if not steps:
        if body.lstrip().startswith(("{", "[")):
            raise ReactorError("the answer is JSON; set field to the place of the number in it")
        return body
    try:
        found: Any = json.loads(body)
    except (ValueError, RecursionError):
        raise ReactorError("the answer is not JSON") from None
    for depth, step in enumerate(steps, 1):
        try:
            found = found[int(step)] if isinstance(found, list) else found.get(step, ...)
        except (ValueError, IndexError, AttributeError):
            found = ...
        if found is ...:
            raise ReactorError(f"the answer has no field {'.'.join(steps[:depth])!r}")
    return found


def _steps(field: str | Sequence[str] | None) -> Sequence[str]:
    if field is None:
        return ()
    if isinstance(field, str):  # "$.a[0].b" and ".a[0].b" are how other tools write "a.0.b"
        field = re.sub(r"^\$?\.", "", re.sub(r"\[(-?\d+)\]", r".\1", field.strip())).split(".")
    if not isinstance(field, Sequence) or not field or not all(isinstance(s, str) and s for s in field):
        raise ConfigError('field must be a path such as "sensors.0.value", or a list of its steps')
    return tuple(field)


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except (AttributeError, ValueError):
        usable = False
    if not usable:
        raise ConfigError('url must be an http or https address, such as "http://127.0.0.1:8080/status"')
    if "@" in parts.netloc:
        raise ConfigError("url must hold no user or password; use token (token_env in reactor.toml)")
    return parts.geturl()
