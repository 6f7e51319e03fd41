"""Reads bodies within our own limits on size, speed and memory, whatever the server's are."""

import re
from functools import lru_cache

from reactor.model.protocols import Clock
from reactor.system import user_code
from reactor.triggers.webhook.request import Refused, Request
from reactor.web.request import BrokenBody, HttpRequest, Stream

STRIDE, PATIENCE = 2**16, 5
"""So many bytes, or the end, must come within so many seconds."""
MOST_HELD = 2**27

_CHARSET = re.compile(r';\s*charset\s*=\s*"?([^";\s]+)', re.IGNORECASE)


class Bodies:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._held = 0
        """Bytes of the large bodies that are on their way. No signature has vouched for them yet."""

    async def read(self, request: HttpRequest, limit: int) -> Request:
        headers = request.headers
        if (declared := headers.get("Content-Length", "")).isdecimal():
            _check_size(float(declared), limit)  # int() refuses a very long number
        try:
            if (body := await request.body.whole()) is None:
                body = await self._gather(request.body, limit)
        except user_code.TimedOut:
            raise Refused(408, f"the body came too slowly: under {STRIDE} bytes in {PATIENCE} s") from None
        except BrokenBody:
            raise Refused(400, "the body was cut short, or does not match its encoding") from None
        _check_size(len(body), limit)
        return Request(headers, body, *_type_and_charset(headers.get("Content-Type", "")))

    async def _gather(self, stream: Stream, limit: int) -> bytes:
        body, held = bytearray(), 0
        try:
            while await user_code.within(PATIENCE, self._clock, _stride(stream, body)):
                _check_size(len(body), limit)
                if self._held > MOST_HELD:
                    raise Refused(503, "too many large bodies are arriving at once; try again later")
                self._held += len(body) - held
                held = len(body)
        finally:
            self._held -= held
        return bytes(body)


async def _stride(stream: Stream, body: bytearray) -> bool:
    """Add at least STRIDE bytes to the body. Return False if it ended before that."""
    goal = len(body) + STRIDE
    while len(body) < goal and (piece := await stream.read()):
        body += piece
    return len(body) >= goal


def _check_size(size: float, limit: int) -> None:
    if size > limit:
        raise Refused(413, f"this address takes at most {limit} bytes")


@lru_cache(maxsize=16)
def _type_and_charset(content_type: str) -> tuple[str, str | None]:
    charset = _CHARSET.search(content_type)
    return content_type.partition(";")[0].strip().lower(), charset[1] if charset else None
