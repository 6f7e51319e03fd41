"""Get one completion from an OpenAI-compatible server, whatever its dialect and passing faults."""

import random
from collections.abc import Callable, Mapping

import anyio
import msgspec

from reactor.engines import dialect
from reactor.engines.dialect import Body, Dialect
from reactor.engines.response import Response
from reactor.errors import ConfigError, EngineError, ReactorError
from reactor.system import http, proxies, retrying, user_code
from reactor.system.passing import is_passing_status
from reactor.text import clip, quotable

LONGEST_WAIT = 60

Charge = Callable[[Body, Response], None]


class _Unreached(EngineError):
    """The connection failed in a way that may pass."""


class ToolsRefused(EngineError):
    """The server or its model takes no tools."""


class Endpoint:
    def __init__(
        self,
        base_url: str,
        api_key: str | None,
        extra_headers: Mapping[str, str] | str | None,
        *,
        retries: int,
        backoff: float,
    ) -> None:
        self._url = _completions_url(base_url)
        self.name, _, query = self._url.partition("?")
        key = http.check_token(api_key, "api_key")
        extra = http.check_headers(extra_headers, "extra_headers")
        if key and "authorization" in map(str.lower, extra):
            raise ConfigError("extra_headers cannot set Authorization beside api_key; leave one of them out")
        self._headers = {"Content-Type": "application/json", **http.bearer(key), **extra}
        # A server may echo the token of "Bearer token" alone.
        self._secrets = [key, query, *extra.values(), *(value.split()[-1] for value in extra.values())]
        self._retries = retries
        self._backoff = backoff
        self._dialect: Dialect = frozenset()

    async def complete(self, body: Body, charge: Charge) -> Response:
        """Post the request, and retry faults that may pass. Return a success, or raise with the last cause.

        `charge` sees every response, since a failed one may have cost something too.
        """
        attempts, retries = 0, self._retries if retrying.is_wanted() else 0
        while True:
            attempts += 1
            try:
                response = await self._negotiate(body, charge)
            except _Unreached as error:
                cause, may_pass, again, asked = str(error), True, True, 0.0
            else:
                if response.ok:
                    return response
                if dialect.refuses_tools(response, body):
                    raise ToolsRefused(f"{self.name}: {response.failure()}")
                cause, may_pass, asked = self._failure(response), response.may_pass(), response.retry_after()
                again = may_pass or response.is_bad_sample()  # the latter is no outage to wait out
            if too_long := again and asked > LONGEST_WAIT:
                cause = f"{cause} (it asks for a wait of {asked:.0f} s)"
            if not again or too_long or attempts > retries:
                tried = f"; tried {attempts} times" if attempts > 1 else ""
                raise EngineError(f"{self.name}: {cause}{tried}", transient=may_pass)
            # Jitter keeps the agents that woke together from retrying together.
            pause = user_code.back_off(attempts, self._backoff, LONGEST_WAIT) * random.uniform(1, 1.25)
            await anyio.sleep(max(asked, min(pause, LONGEST_WAIT)))

    async def _negotiate(self, body: Body, charge: Charge) -> Response:
        """Reword the request until the server stops objecting. Only a dialect that worked is kept."""
        tried = self._dialect
        while True:
            sent = dialect.spell(body, tried)
            response = await self._post(sent)
            charge(sent, response)
            if response.ok:
                self._dialect |= tried
            if (reworded := dialect.after(response, sent, tried)) == tried:
                return response
            tried = reworded

    async def _post(self, body: Body) -> Response:
        import aiohttp

        from reactor.system.http_route import ProxyRefusal

        proxy = proxies.for_url(self._url)
        secrets = [*self._secrets, *(proxy.secrets if proxy else ())]
        advice = f"; {proxy.advice}" if proxy else ""

        def quote(error: Exception) -> str:
            return clip(quotable(str(error) or type(error).__name__, secrets), 300) + advice

        data = msgspec.json.encode(body)
        try:
            # A slow model is bounded by the wake's timeout.
            async with http.request(
                "POST", self._url, headers=self._headers, body=data, connect_within=10, reuse=True
            ) as raw:
                return Response(raw.status, raw.headers, await http.read_text(raw), secrets)
        except ReactorError as error:
            raise EngineError(f"{self.name}: {error}") from None
        except (aiohttp.ClientSSLError, aiohttp.InvalidURL, UnicodeError) as error:
            raise EngineError(f"{self.name}: cannot connect; check base_url: {quote(error)}") from None
        except (aiohttp.ClientError, OSError) as error:
            if isinstance(error, ProxyRefusal) and not is_passing_status(error.status):
                raise EngineError(f"{self.name}: {quote(error)}") from None
            raise _Unreached(f"no answer; check that the server is running: {quote(error)}") from None

    def _failure(self, response: Response) -> str:
        """Without TLS, any answer may be the proxy's own."""
        proxy = proxies.for_url(self._url) if self._url.startswith("http:") else None
        return response.failure() + (f"; {proxy.advice}" if proxy else "")


def _completions_url(base_url: str) -> str:
    url = http.check_address(base_url, "base_url", example="http://127.0.0.1:11434/v1", secret="api_key")
    path = url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return url._replace(path=path, fragment="").geturl()
