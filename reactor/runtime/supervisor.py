"""Runs triggers. One that fails is restarted with back-off, and stops nothing else."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskStatus

from reactor.agents.registry import HostedAgent
from reactor.agents.trigger import Trigger
from reactor.errors import StoreError, describe
from reactor.kernel import JournalKind, Leadership, Turn, Writer, kv
from reactor.model.activity import Activity
from reactor.model.ids import joined
from reactor.model.protocols import Clock
from reactor.model.records import Event
from reactor.store.query_names import Q
from reactor.system import user_code
from reactor.text import storable
from reactor.waking.intake import Accept, Arrival

_SLOWEST_RESTART = 300

log = logging.getLogger("reactor")


@dataclass(eq=False)
class TriggerRunner:
    """One trigger of one agent. It is also the context that the trigger is given."""

    _hosted: HostedAgent
    name: str
    _accept: Accept
    writer: Writer
    clock: Clock
    activity: Activity
    _leadership: Leadership
    once: bool
    resting: bool
    problem: str | None
    _crashed: bool = False

    def __post_init__(self) -> None:
        self.agent, self.zone, self.published = self._hosted.name, self._hosted.zone, self._hosted.published
        self.siblings: Mapping[str, Trigger] = self._hosted.triggers
        self._trigger, self._id = self.siblings[self.name], joined(self.agent, self.name)

    async def supervise(self, *, task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED) -> None:
        """Run the trigger. It counts as started after the first `prepare`, whether that worked or not."""

        def started() -> None:
            nonlocal task_status
            task_status.started()
            task_status = anyio.TASK_STATUS_IGNORED

        if self._trigger.sole and not self.once:
            await self._leadership.hold(self._id, partial(self._keep_running, started), started)
        elif not self._trigger.sole or await self._leadership.is_ours(self._id):
            await self._keep_running(started)
        started()

    async def _keep_running(self, started: Callable[[], None]) -> None:
        async def run() -> None:
            try:
                with self.activity.job():
                    await self._trigger.prepare(self)
            finally:
                started()
            if not self.once:
                await self._trigger.run(self)

        if not self.once:
            return await user_code.keep_trying(run, self.clock, _SLOWEST_RESTART, self._note_crash)
        try:
            await user_code.contained(run())
        except Exception as error:
            self._note_crash(error)

    def _note_crash(self, error: Exception) -> None:
        if describe(error) != self.problem and not isinstance(error, StoreError):
            log.warning("the trigger %s of %s failed: %s", self.name, self.agent, describe(error))
        self._set_problem(describe(error))
        self._crashed = True

    async def emit(self, *events: Event, remember: Mapping[str, Any] | None = None) -> list[str]:
        if self._trigger.sole and not await self._leadership.is_ours(self._id):
            raise StoreError("another replica has taken this trigger over")
        ids = await self._accept(Arrival(self._hosted, self.name, self._trigger, events, remember))
        if self._crashed:
            await self.report(None)
        return ids

    async def recall(self) -> dict[str, Any]:
        return await self.writer.call(lambda turn: kv.recall(turn, self._id))

    async def report(self, problem: str | None) -> None:
        self._set_problem(problem and storable(problem))

    def _set_problem(self, problem: str | None) -> None:
        self._crashed = False
        if problem != self.problem:
            self.problem = problem
            self.writer.post(_write_problems, (self.agent, self.name, problem))

    def instruct(self, rules: tuple[str, ...], quiet_hours: str | None) -> None:
        self._hosted.rules[self.name] = rules
        self._hosted.quiet[self.name] = quiet_hours


async def _write_problems(turn: Turn, problems: list[tuple[str, str, str | None]]) -> None:
    for agent, name, problem in problems:
        turn.tx.run(Q.SET_PROBLEM, id=joined(agent, name), problem=problem)
        if problem:
            turn.note(JournalKind.TRIGGER_PROBLEM, agent, None, trigger=name, problem=problem)
        else:
            turn.note(JournalKind.TRIGGER_RECOVERED, agent, None, trigger=name)
