"""Owns the work that happens outside the writer: wakes and sends."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import anyio

from reactor.model.activity import Activity

T = TypeVar("T")

_CANCELLATIONS = 5

log = logging.getLogger("reactor")


class Jobs:
    """Runs each job in a plain asyncio task, since one in an anyio group costs a tenth of an empty wake."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopped = False

    def start(self, work: Callable[..., Coroutine[Any, Any, None]], *args: Any) -> None:
        """Start a job, unless the reactor is stopping. What it had claimed is then handed back."""
        if not self._stopped:
            task = asyncio.create_task(work(*args))
            self._tasks.add(task)
            self._activity.jobs[task] = task
            task.add_done_callback(self._done)

    def _done(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        del self._activity.jobs[task]
        self._activity.changed()
        if not task.cancelled() and task.exception():
            log.error("a job failed", exc_info=task.exception())

    async def stop(self) -> None:
        """Cancel them, again if need be. One that swallows every cancellation must not keep the host from exiting."""
        self._stopped = True
        with anyio.CancelScope(shield=True):
            for _ in range(_CANCELLATIONS):
                if not self._tasks:
                    return
                for task in self._tasks:
                    task.cancel()
                await asyncio.wait(self._tasks, timeout=2)


class Pool:
    """Counts the jobs of one kind, so that a stage claims no more work than it can start."""

    def __init__(self, jobs: Jobs, size: int) -> None:
        self._jobs = jobs
        self.free = size

    def start(self, work: Callable[[T], Awaitable[None]], item: T) -> None:
        self.free -= 1
        self._jobs.start(self._run, work, item)

    async def _run(self, work: Callable[[T], Awaitable[None]], item: T) -> None:
        try:
            await work(item)
        finally:
            self.free += 1
