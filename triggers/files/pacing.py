"""Decides when to look again. A bigger folder costs more to read, so it is read less often."""

import math

import anyio

from reactor.model.protocols import Clock, Timer


def shortest_rest(entries: int) -> float:
    return max(0.25, entries / 10_000)


def longest_rest(entries: int, *, listening: bool) -> float:
    """The most seconds between two looks. Notifications can be lost, so even a quiet folder is read at times."""
    return max(60, entries / 20) if listening else max(2, entries / 1000)


class Pause:
    """A wait between two looks, which a notification cuts short."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._notified = False
        self._scope: anyio.CancelScope | None = None
        self._timers: list[Timer] = []
        self._least, self._began = 0.0, 0.0

    def cut_short(self) -> None:
        self._notified = True
        rested = max(0, self._clock.now().timestamp() - self._began)
        self._end_in(max(0, self._least - rested))

    async def wait(self, least: float, most: float, due_in: float) -> None:
        self._least, self._began = least, self._clock.now().timestamp()
        try:
            with anyio.CancelScope() as self._scope:
                self._end_in(least if self._notified else max(least, due_in))
                # A fake clock ends a glance at each of its steps, so tests do not depend on notifications.
                await self._clock.glance(most)
        finally:
            self._scope, self._notified = None, False
            while self._timers:
                self._timers.pop().cancel()

    def _end_in(self, seconds: float) -> None:
        if self._scope and seconds < math.inf:
            self._timers.append(self._clock.call_later(seconds, self._scope.cancel))
