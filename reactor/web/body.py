"""Reads bodies within our own limits on size, speed and memory, whatever the application's are."""

from aiohttp import StreamReader, web
from aiohttp.http import HttpProcessingError

from reactor.model.protocols import Clock
from reactor.system import user_code
from reactor.triggers.webhook.request import Refused, Request

STRIDE, PATIENCE = 2**16, 5
"""So many bytes, or the end, must come within so many seconds."""
MOST_HELD = 2**27


class Bodies:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._held = 0
        """Bytes of the large bodies that are on their way. No signature has vouched for them yet."""

    async def read(self, request: web.Request, limit: int) -> Request:
        _check_size(request.content_length or 0, limit)
        try:
            body = await self._body(request, limit)
        except user_code.TimedOut:
            raise Refused(408, f"the body came too slowly: under {STRIDE} bytes in {PATIENCE} s") from None
        except (web.RequestPayloadError, HttpProcessingError, OSError):
            raise Refused(400, "the body was cut short, or does not match its encoding") from None
        _check_size(len(body), limit)
        return Request(request.headers, body, request.content_type, request.charset)

    async def _body(self, request: web.Request, limit: int) -> bytes:
        stream = request.content
        if stream.at_eof():  # there is none, or a host's middleware has read it and aiohttp kept it
            return await request.read()
        if stream.is_eof():  # it came with the headers, so no timer is needed
            return stream.read_nowait()
        body, held = bytearray(), 0
        try:
            while not stream.at_eof():
                if body and self._held > MOST_HELD:
                    raise Refused(503, "too many large bodies are arriving at once; try again later")
                self._held += len(body) - held
                held = len(body)
                await user_code.within(PATIENCE, self._clock, _stride(stream, body))
                _check_size(len(body), limit)
        finally:
            self._held -= held
        return bytes(body)


async def _stride(stream: StreamReader, body: bytearray) -> None:
    goal = len(body) + STRIDE
    while len(body) < goal and (chunk := await stream.read(STRIDE)):
        body += chunk


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Refused(413, f"this hook takes at most {limit} bytes")
