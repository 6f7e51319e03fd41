"""Undoes a body's Content-Encoding, which aiohttp does by itself and an ASGI server does not."""

import zlib
from typing import Any

import anyio.lowlevel

from reactor.web.body import STRIDE
from reactor.web.request import BrokenBody, Stream

_GZIP, _ZLIB, _BARE = 16 + zlib.MAX_WBITS, zlib.MAX_WBITS, -zlib.MAX_WBITS


def decompressed(stream: Stream, encoding: str) -> Stream:
    encoding = encoding.lower()
    return _Inflating(stream, encoding) if encoding in ("gzip", "deflate", "br", "zstd") else stream


class _Inflating:
    """Gives at most STRIDE bytes at a time, so that the size limit is checked before a small body grows huge."""

    def __init__(self, stream: Stream, encoding: str) -> None:
        self._stream, self._encoding = stream, encoding
        self._inflater: Any = None
        """None before and after each compressed part. A gzip body may have several."""
        self._input = b""

    async def whole(self) -> None:
        return None

    async def read(self) -> bytes:
        while True:
            await anyio.lowlevel.checkpoint()  # input that gives no output must not hold the loop
            if self._input and not self._inflater:
                self._inflater = zlib.decompressobj(self._format())
            if self._inflater and (piece := self._inflate()):
                return piece
            self._input = self._input or await self._stream.read()
            if not self._input:
                if self._inflater:
                    raise BrokenBody
                return b""

    def _inflate(self) -> bytes:
        inflater = self._inflater
        try:
            piece: bytes = inflater.decompress(self._input, STRIDE)
        except zlib.error:
            raise BrokenBody from None
        if inflater.eof:
            self._inflater, self._input = None, inflater.unused_data
        else:
            self._input = inflater.unconsumed_tail
        return piece

    def _format(self) -> int:
        match self._encoding:
            case "gzip":
                return _GZIP
            case "deflate":  # some senders leave out the zlib header
                return _ZLIB if self._input[0] & 0xF == zlib.DEFLATED else _BARE
            case _:
                raise BrokenBody
