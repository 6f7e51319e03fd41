"""Owns the work that happens outside the writer: wakes and sends."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

import anyio

from reactor.model.activity import Activity

_CANCELLATIONS = 5

log = logging.getLogger("reactor")


class Jobs:
    """These are plain asyncio tasks, since one in an anyio group costs a tenth of an empty wake."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopped = False

    def start(self, work: Callable[..., Coroutine[Any, Any, None]], *args: Any) -> None:
        """What was claimed as the reactor stopped does not start. It is handed back when the reactor leaves."""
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
