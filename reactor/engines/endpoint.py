"""Get one completion from an OpenAI-compatible server, whatever its dialect and passing faults."""

import random
from dataclasses import dataclass, replace
from typing import Any

import anyio
import msgspec

from reactor.engines.response import Response
from reactor.errors import EngineError, ReactorError
from reactor.system import http, user_code
from reactor.text import clip, quotable

LONGEST_WAIT = 60

_SCHEMA_WORDS = ("response_format", "response format", "json_schema", "json schema", "structured output")
_NO_TOOLS_WORDS = ("support tool", "support function", "tools param", "tool choice", "function tools")


@dataclass(frozen=True, slots=True)
class _Dialect:
    """What a server accepts.

    `max_tokens` goes first: OpenAI refuses it aloud, while Ollama ignores the newer name in silence.
    """

    limit: str = "max_tokens"
    schema: bool = True

    def spell(self, body: dict[str, Any]) -> dict[str, Any]:
        kept = {name: value for name, value in body.items() if self.schema or name != "response_format"}
        return {self.limit if name == "max_tokens" else name: value for name, value in kept.items()}

    def after(self, response: Response, sent: dict[str, Any]) -> "_Dialect":
        if "max_tokens" in sent and response.objects_to("max_completion_tokens"):
            return replace(self, limit="max_completion_tokens")
        if "response_format" in sent and response.objects_to(*_SCHEMA_WORDS):
            return replace(self, schema=False)
        return self


class _Unreached(EngineError):
    """The connection failed in a way that may pass."""


class ToolsRefused(EngineError):
    """The server or its model takes no tools."""


class Endpoint:
    def __init__(self, base_url: str, api_key: str | None, retries: int, backoff: float) -> None:
        self._url = _completions_url(base_url)
        self.name, _, self._query = self._url.partition("?")
        self._key = http.check_token(api_key, "api_key")
        self._retries = retries
        self._backoff = backoff
        self._dialect = _Dialect()

    async def complete(self, body: dict[str, Any]) -> Response:
        """Post the request, and retry faults that may pass. Return a success, or raise with the last cause."""
        attempts = 0
        while True:
            attempts += 1
            try:
                response = await self._negotiate(body)
            except _Unreached as error:
                cause, may_pass, asked = str(error), True, 0.0
            else:
                if response.status == 200:
                    return response
                if "tools" in body and len(body["messages"]) == 1 and response.objects_to(*_NO_TOOLS_WORDS):
                    raise ToolsRefused(f"{self.name}: {response.failure()}")
                cause, may_pass, asked = response.failure(), response.may_pass(), response.retry_after()
            if too_long := may_pass and asked > LONGEST_WAIT:
                cause = f"{cause} (it asks for a wait of {asked:.0f} s)"
            if not may_pass or too_long or attempts > self._retries:
                tried = f"; tried {attempts} times" if attempts > 1 else ""
                raise EngineError(f"{self.name}: {cause}{tried}", transient=may_pass)
            # Jitter keeps the agents that woke together from retrying together.
            pause = user_code.back_off(attempts, self._backoff, LONGEST_WAIT) * random.uniform(1, 1.25)
            await anyio.sleep(max(asked, min(pause, LONGEST_WAIT)))

    async def _negotiate(self, body: dict[str, Any]) -> Response:
        """Reword the request until the server stops objecting. Only a dialect that worked is kept."""
        dialect = self._dialect
        while True:
            sent = dialect.spell(body)
            response = await self._post(sent)
            if response.status == 200:
                self._dialect = dialect
            if (reworded := dialect.after(response, sent)) == dialect:
                return response
            dialect = reworded

    async def _post(self, body: dict[str, Any]) -> Response:
        import aiohttp

        headers = {"Content-Type": "application/json", **http.bearer(self._key)}
        data = msgspec.json.encode(body)
        try:
            # A slow model is bounded by the wake's timeout.
            async with http.request("POST", self._url, headers=headers, body=data, connect_within=10) as raw:
                text = await http.read_text(raw)
                return Response(status=raw.status, headers=raw.headers, text=text, key=self._key)
        except ReactorError as error:
            raise EngineError(f"{self.name}: {error}") from None
        except (aiohttp.ClientSSLError, aiohttp.InvalidURL, UnicodeError) as error:
            raise EngineError(f"{self.name}: cannot connect; check base_url: {self._quote(error)}") from None
        except (aiohttp.ClientError, OSError) as error:
            raise _Unreached(f"no answer; check that the server is running: {self._quote(error)}") from None

    def _quote(self, error: Exception) -> str:
        return clip(quotable(str(error) or type(error).__name__, [self._key, self._query]), 300)


def _completions_url(base_url: str) -> str:
    url = http.check_address(base_url, "base_url", example="http://127.0.0.1:11434/v1", secret="api_key")
    path = url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return url._replace(path=path, fragment="").geturl()
