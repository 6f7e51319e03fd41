"""Bounds the events that wait, without counting them for each new one."""

import math
import time

from reactor.errors import BacklogFull
from reactor.kernel import Turn, Writer
from reactor.store.query_names import Q

LARGEST = 100_000
# Counting a full backlog takes a while, and a flood must not keep the writer at it.
_BETWEEN_COUNTS = 0.5


class Backlog:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._at_most = math.inf
        """The last count and all that was admitted since."""
        self._counted_at = self._counted_after = -math.inf

    async def admit(self, events: int, *, alarming: bool) -> None:
        """Refuse events if the backlog is full. Alarms have room of their own, so that no flood shuts them out."""
        limit = LARGEST * (2 if alarming else 1)
        if events and self._at_most >= limit:
            await self._writer.submit(self._count, None)
            if self._at_most >= limit:
                raise BacklogFull(f"{limit} events are waiting already; try again later")
        self._at_most += events

    async def _count(self, turn: Turn, askers: list[None]) -> None:
        if max(abs(turn.now - self._counted_at), time.monotonic() - self._counted_after) >= _BETWEEN_COUNTS:
            self._at_most = await turn.tx.value(Q.BACKLOG)
            self._counted_at, self._counted_after = turn.now, time.monotonic()
