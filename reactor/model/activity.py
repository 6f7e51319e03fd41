"""Knows whether the reactor is doing anything."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

# Work passes from one task to the next within a few rounds of the event loop.
_HANDOVER_ROUNDS = 8


class Activity:
    def __init__(self) -> None:
        self.jobs: dict[object, asyncio.Task[object] | None] = {}
        """What is under way outside the writer, each with its task."""
        self.writing = False
        self._changed: asyncio.Event | None = None

    def changed(self) -> None:
        if self._changed:
            self._changed.set()
            self._changed = None

    async def next_change(self) -> None:
        self._changed = self._changed or asyncio.Event()
        await self._changed.wait()

    @contextmanager
    def job(self) -> Iterator[None]:
        token = object()
        self.jobs[token] = asyncio.current_task()
        try:
            yield
        finally:
            del self.jobs[token]
            self.changed()

    async def idle(self) -> None:
        await self.until(lambda: not self.writing and not self.jobs, self.next_change)

    @staticmethod
    async def until(quiet: Callable[[], bool], wait: Callable[[], Awaitable[None]]) -> None:
        rounds = 0
        while rounds < _HANDOVER_ROUNDS:
            await asyncio.sleep(0)
            rounds += 1
            while not quiet():
                rounds = 0
                await wait()
