"""The real clock."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime

from reactor.model.activity import Activity
from reactor.model.protocols import Timer

# Timers ignore suspend and clock changes, so the wall clock is read again at least this often.
_LONGEST_SLEEP = 30


class SystemClock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def call_at(self, moment: float, callback: Callable[[], object]) -> Timer:
        return self.call_later(min(moment - time.time(), _LONGEST_SLEEP), callback)

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        return asyncio.get_running_loop().call_later(seconds, callback)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def glance(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def following(self, activity: Activity) -> AbstractContextManager[object]:
        return nullcontext()
