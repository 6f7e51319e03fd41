"""Starts the work that happens outside the writer: wakes and sends."""

from collections.abc import Awaitable, Callable

from anyio.abc import TaskGroup

from reactor.activity import Activity


class Jobs:
    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self.group: TaskGroup | None = None
        """None while nothing may start. What was claimed then is handed back when the reactor leaves."""

    def start(self, work: Callable[[], Awaitable[None]]) -> None:
        if self.group:
            self._activity.jobs[work] = None  # busy from now, not from when the task gets its first turn
            self.group.start_soon(self._run, work)

    async def _run(self, work: Callable[[], Awaitable[None]]) -> None:
        with self._activity.job(work):
            await work()

    def stop(self) -> None:
        if self.group:
            self.group.cancel_scope.cancel()
        self.group = None
