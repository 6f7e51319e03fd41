"""A clock that is moved by hand, so that a week passes in a moment."""

import asyncio
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import anyio

from reactor.errors import ConfigError
from reactor.model.activity import Activity
from reactor.model.protocols import Timer


@dataclass(eq=False)
class _Timer:
    callback: Callable[[], object]
    wall: bool
    pending: dict["_Timer", datetime]

    def cancel(self) -> None:
        self.pending.pop(self, None)


class FakeClock:
    """Time stands still until `advance` or `jump`.

    An engine or sink that should take time awaits `clock.sleep`. One that waits for anything else is given
    `patience` real seconds without progress; then it counts as hung and time moves on without it.
    """

    def __init__(self, start: datetime, *, patience: float = 2.0) -> None:
        if start.tzinfo is None:
            raise ConfigError("a FakeClock starts at a datetime with a time zone")
        self._zone = start.tzinfo
        self._now = start.astimezone(UTC)
        self._patience = patience
        self._timers: dict[_Timer, datetime] = {}
        self._followed: list[Activity] = []
        self._sleepers: set[object] = set()
        self._hung: set[object] = set()
        self._moved: asyncio.Event | None = None

    def now(self) -> datetime:
        return self._now.astimezone(self._zone)

    async def advance(self, delta: timedelta) -> None:
        """Let time pass, waiting for the reactor first and again at every deadline on the way."""
        if delta < timedelta(0):
            raise ConfigError("time advances forwards; use jump() to set the clock back")
        end = self._now + delta
        for _ in range(2):  # a file counts as saved when two looks agree
            await self._settle()
            self._ring()
        await self._settle()
        while self._now < end or any(moment <= end for moment in self._timers.values()):
            self._now = max(self._now, min(end, min(self._timers.values(), default=end)))
            self._ring()
            await self._settle()

    def jump(self, delta: timedelta) -> None:
        """Move the wall clock as a suspend does: nothing runs meanwhile, and timeouts do not run out."""
        self._now += delta
        for timer in self._timers:
            self._timers[timer] = self._now if timer.wall else self._timers[timer] + delta
        self._ring()

    def call_at(self, moment: float, callback: Callable[[], object]) -> Timer:
        at = datetime.fromtimestamp(moment, UTC)
        return self._add(at + timedelta(microseconds=at.timestamp() < moment), callback, wall=True)

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        return self._add(self._now + timedelta(microseconds=math.ceil(seconds * 1e6)), callback, wall=False)

    async def sleep(self, seconds: float | timedelta) -> None:
        task, over = asyncio.current_task(), asyncio.Event()

        def wake() -> None:
            self._sleepers.discard(task)
            over.set()

        timer = self.call_later(seconds.total_seconds() if isinstance(seconds, timedelta) else seconds, wake)
        self._sleepers.add(task)
        for activity in self._followed:
            activity.changed()
        try:
            await over.wait()
        finally:
            timer.cancel()
            self._sleepers.discard(task)

    async def glance(self, seconds: float) -> None:
        self._moved = self._moved or asyncio.Event()
        await self._moved.wait()

    @contextmanager
    def following(self, activity: Activity) -> Iterator[None]:
        self._followed.append(activity)
        try:
            yield
        finally:
            self._followed.remove(activity)

    def _add(self, at: datetime, callback: Callable[[], object], *, wall: bool) -> Timer:
        timer = _Timer(callback, wall, self._timers)
        self._timers[timer] = at
        return timer

    def _ring(self) -> None:
        for timer in [timer for timer, moment in self._timers.items() if moment <= self._now]:
            timer.cancel()
            timer.callback()
        if self._moved:
            self._moved.set()
            self._moved = None

    async def _settle(self) -> None:
        await Activity.until(lambda: self._busy() is None, self._wait)

    def _busy(self) -> Activity | None:
        for activity in self._followed:
            jobs = activity.jobs.items()
            if activity.writing or any(t not in self._sleepers and job not in self._hung for job, t in jobs):
                return activity
        return None

    async def _wait(self) -> None:
        if activity := self._busy():
            with anyio.move_on_after(self._patience) as waiting:
                await activity.next_change()
            if waiting.cancelled_caught and not activity.writing:
                self._hung.update(job for job, task in activity.jobs.items() if task not in self._sleepers)
