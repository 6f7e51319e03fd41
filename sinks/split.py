"""Sends a long text in several parts, and none of them twice."""

import unicodedata
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from reactor.model.records import Message
from reactor.text import storable

P = TypeVar("P")
R = TypeVar("R")

EMPTY = "(empty message)"
"""It stands for a blank text, which services refuse."""

_MOST_UNFINISHED = 1000
_JOINER = "\u200d"


def split(text: str, most: int, size: Callable[[str], int]) -> list[str]:
    """Cut the text into parts of at most that size, losing nothing. A character has a size of 1 or more."""
    parts = []
    while text:
        fits = bisect_right(range(1, min(len(text), most) + 1), most, key=lambda n: size(text[:n]))
        end = fits if fits == len(text) else _seam(text, fits)
        parts.append(text[:end])
        text = text[end:]
    return parts


def _seam(text: str, fits: int) -> int:
    """Where to cut: after a late enough paragraph, line or word, and else not within an accent or emoji."""
    for gap in ("\n\n", "\n", " "):
        if (found := text.rfind(gap, fits // 2, fits)) >= 0:
            return found + len(gap)
    for end in range(fits, fits // 2, -1):
        if not _inseparable(text[end - 1], text[end]):
            return end
    return fits


def _inseparable(before: str, after: str) -> bool:
    return _JOINER in (before, after) or unicodedata.category(after) in ("Mn", "Mc", "Me", "Sk")


class Progress(Generic[P, R]):
    """Remembers how far each message has got, and what the service answered to each of its parts."""

    def __init__(self) -> None:
        self._unfinished: dict[tuple[str, str], tuple[Sequence[P], list[R]]] = {}
        """The parts are kept too, since a message may read differently by the next attempt."""

    async def send(
        self, message: Message, parts: Sequence[P], send_part: Callable[[P, int, int], Awaitable[R]]
    ) -> list[R]:
        """Call `send_part(part, number, total)` from where an earlier attempt failed. Returns every result."""
        key = message.recipient, message.id
        parts, results = self._unfinished.get(key, (parts, []))
        for index in range(len(results), len(parts)):
            results = [*results, await send_part(parts[index], index + 1, len(parts))]
            self._unfinished[key] = parts, results
            if len(self._unfinished) > _MOST_UNFINISHED:
                del self._unfinished[next(iter(self._unfinished))]
        self._unfinished.pop(key, None)
        return results


class Parts:
    """Sends a message's text as it is."""

    def __init__(self, most: int, size: Callable[[str], int]) -> None:
        self._most, self._size = most, size
        self._progress = Progress[str, None]()

    async def send(self, message: Message, send_part: Callable[[str, int, int], Awaitable[None]]) -> None:
        """Calls `send_part(text, number, total)`, going on from where an earlier attempt failed."""
        parts = split(storable(message.text), self._most, self._size)
        parts = [part for part in parts if part.strip()] or [EMPTY]
        await self._progress.send(message, parts, send_part)
