"""One run of a reactor, from opening the store to closing it."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import anyio
from anyio.abc import TaskStatus

from reactor.agents import membership
from reactor.agents.membership import TriggerState
from reactor.agents.registry import HostedAgent, HostedRecipient
from reactor.errors import StoreError, first_error
from reactor.kernel import Jobs, Leadership, Turn, Writer
from reactor.model.activity import Activity
from reactor.model.ids import joined
from reactor.model.stage import Stage
from reactor.runtime.pipeline import Pipeline
from reactor.runtime.resources import Resources
from reactor.runtime.stages import POLLED, WHILE_STOPPING, stages, take_on
from reactor.runtime.supervisor import TriggerRunner
from reactor.runtime.zones import Zones
from reactor.schedules import travel
from reactor.schedules.left_behind import note_left_behind
from reactor.schedules.reconcile import Declarer, declare_again
from reactor.store.orphans import clear_orphans
from reactor.store.query_names import Q
from reactor.store.rows import AgentRow
from reactor.system import connections
from reactor.waking.overdue import hurry_alarms, watch_left_behind

Mode = Literal["serving", "once", "sending", "resting"]
"""The last two wake nothing: they serve one call while no reactor runs. Resting sends nothing either."""


class Runtime:
    def __init__(self, resources: Resources, mode: Mode) -> None:
        self.mode = mode
        self.waking = mode in ("serving", "once")
        self._watches = mode == "serving" and not resources.inert
        self._resources = resources
        self.store = resources.store()
        self.activity = Activity()
        self.writer = Writer(self.store, resources.clock, self.activity, resources.journal)
        self._leadership = Leadership(self.writer, shared=self.store.shared)
        self._jobs = Jobs(self.activity)
        self.pipeline = Pipeline(resources, self.writer, self._jobs, debouncing=mode != "once")
        self._zones = Zones(resources, self.writer, waking=self.waking)
        self._stages = self._zones.guard(
            stages(self.pipeline, resources, self.writer, self._jobs, self._zones, once=mode == "once")
        )
        self._watching = anyio.create_task_group()
        self._watching_for: dict[str, anyio.CancelScope] = {}
        self._trigger_states: dict[str, TriggerState] = {}
        self._heard: set[str] = set()
        self._grace = 0.0
        self._draining = anyio.CancelScope()

    async def start(self, opened: Callable[[], object]) -> None:
        # The task groups live in a task of their own, so that a host may enter and leave from different
        # tasks, and its own exceptions never come back wrapped in a group. `stop` always waits for it.
        ready = asyncio.get_running_loop().create_future()
        self._life = asyncio.create_task(self._live(opened, ready), name="reactor")
        try:
            await asyncio.wait([ready, self._life], return_when=asyncio.FIRST_COMPLETED)
        except BaseException:  # it may be ready by now, and nobody else would stop it
            await self.stop(0)
            raise
        if not ready.done():
            await self.stop(0)

    async def stop(self, grace: float) -> None:
        self._grace = grace
        self._watching.cancel_scope.cancel()
        cancelled = None
        with anyio.CancelScope(shield=True):
            while not self._life.done():
                try:
                    await asyncio.wait([self._life])
                except asyncio.CancelledError as caught:  # asyncio's own passes any shield; it ends the grace
                    cancelled = caught
                    self._draining.cancel()
        if not self._life.cancelled() and (error := self._life.exception()):
            raise first_error(error)
        if cancelled:
            raise cancelled

    async def _live(self, opened: Callable[[], object], ready: asyncio.Future[None]) -> None:
        await self.store.open(self.writer.node)
        try:
            with self._resources.clock.following(self.activity):
                async with connections.kept(own=True), anyio.create_task_group() as writing:
                    writing.start_soon(self.writer.run)
                    async with anyio.create_task_group() as attending:
                        attending.start_soon(self.store.attend, self._hinted, self._dropped)
                        await self._work(opened, ready)
                        attending.cancel_scope.cancel()
                    await self._leave()
                    self.writer.close()
        finally:
            await self.store.close()

    def _hinted(self, hinted: Sequence[str] | None) -> None:
        self._leadership.look_again()
        self.writer.poke(*(name for name in self.writer.stages if name in (hinted or POLLED)))

    def _dropped(self) -> None:
        self._leadership.drop_all()
        if self.mode != "resting":
            self.writer.post(self._host_again, None)
        if self.waking:
            self.writer.post(partial(declare_again, self._resources.registry), None)

    async def _host_again(self, turn: Turn, askers: list[None]) -> None:
        registry = self._resources.registry
        agents = list(registry.agents.values()) if self.waking else []
        await take_on(list(registry.recipients.values()), agents, turn)

    async def _work(self, opened: Callable[[], object], ready: asyncio.Future[None]) -> None:
        registry = self._resources.registry
        try:
            async with self._watching:
                await self.writer.call(partial(membership.join, alone=not self.store.shared))
                opened()
                await self.admit(list(registry.recipients.values()), list(registry.agents.values()))
                self.writer.poke(Stage.REWIND, Stage.CALENDAR, Stage.RELEASE)
                if self.waking:
                    await self.writer.call(note_left_behind)
                if self._watches and self._resources.follows_machine:
                    self.alongside(self._zones.watch_machine)
                ready.set_result(None)
                await anyio.sleep_forever()
            self.writer.stages = {n: s for n, s in self.writer.stages.items() if n in WHILE_STOPPING}
            with self._draining:
                await self._drain()
        finally:
            self.writer.stages = {}
            await self._jobs.stop()

    async def _drain(self) -> None:
        with anyio.move_on_after(self._grace / 2) as waiting:
            await self.activity.idle()
        if waiting.cancelled_caught:
            # Their wakes may be cut off, so alarms go now, while there is time to send.
            with suppress(StoreError):
                await self.writer.call(hurry_alarms)
            with anyio.move_on_after(self._grace / 2):
                await self.activity.idle()

    async def _leave(self) -> None:
        """Hand back what was cut off. If that cannot be written, the next start does it."""

        async def leave(turn: Turn) -> None:
            turn.tx.run(Q.DROP_NODE, node=turn.node)
            if self.waking:
                await self.pipeline.recover(turn)
                turn.tx.hint(turn.node, [*POLLED, Stage.UNPARK])
            clear_orphans(turn.tx)

        with suppress(StoreError):
            await self.writer.call(leave)

    async def admit(self, people: Sequence[HostedRecipient], agents: Sequence[HostedAgent]) -> None:
        """Take on recipients and agents. Their schedules are reconciled before any stage works for them."""
        await self.writer.call(partial(self._introduce_recipients, people))
        if self.store.shared and not self.waking:
            agents = await self._strangers(agents)
        self._trigger_states |= await self.writer.call(partial(self._introduce_agents, agents))
        async with anyio.create_task_group() as preparing:
            for agent in agents:
                if agent.triggers:
                    preparing.start_soon(self._watching.start, self._watch, agent)
        if self.mode != "resting":
            await self.writer.call(partial(take_on, people, agents))
            self.writer.stages = self._stages if self.waking else {Stage.OUTBOX: self.pipeline.send_due}
            self.writer.poke(*(stage for stage in self._stages if stage != Stage.REWIND))
        if self._watches:
            for channel in self._resources.inbound.unheard(self._heard):
                listen = partial(channel.run, self.writer)
                self.alongside(partial(self._leadership.hold, joined("", channel.name), listen))

    async def _introduce_recipients(self, people: Sequence[HostedRecipient], turn: Turn) -> None:
        await membership.introduce_recipients(turn, people)
        await self._zones.settle(turn, people)

    async def _introduce_agents(self, agents: Sequence[HostedAgent], turn: Turn) -> dict[str, TriggerState]:
        # One may have a new recipient.
        await travel.move(turn, {agent.name: agent.zone.key for agent in agents})
        return await membership.introduce_agents(turn, agents, starting=self.waking)

    async def _strangers(self, agents: Sequence[HostedAgent]) -> list[HostedAgent]:
        """Return the agents that the store does not know. Other replicas may be running the rest."""
        names = [agent.name for agent in agents]
        rows = await self.writer.call(lambda turn: turn.tx.fetch(AgentRow, Q.KNOWN_AGENTS, ids=names))
        known = {row.id for row in rows}
        return [agent for agent in agents if agent.name not in known]

    async def _watch(self, agent: HostedAgent, *, task_status: TaskStatus[None]) -> None:
        async with anyio.create_task_group() as triggers:
            self._watching_for[agent.name] = triggers.cancel_scope
            for name, trigger in agent.triggers.items():
                if isinstance(trigger, Declarer) or (self.waking and not self._resources.inert):
                    await triggers.start(self.context(agent, name).supervise)
            task_status.started()

    def context(self, agent: HostedAgent, name: str) -> TriggerRunner:
        return TriggerRunner(
            agent,
            name,
            self.pipeline.accept,
            self.writer,
            self._resources.clock,
            self.activity,
            self._leadership,
            once=not self._watches,
            resting=not self.waking,
            _state=self._trigger_states.get(joined(agent.name, name), TriggerState()),
        )

    async def dismiss(self, agent: HostedAgent) -> None:
        """Let an agent go: its triggers stop, its running wakes finish, and what is stored stays."""

        async def unhost(turn: Turn) -> None:
            turn.tx.run(Q.UNHOST_AGENT, node=turn.node, name=agent.name)
            turn.tx.run(Q.UNDECLARE, node=turn.node, name=agent.name, nobody=turn.new_id("r"))
            await watch_left_behind(turn)
            turn.then(lambda: self._resources.registry.drop_agent(agent.name))

        if scope := self._watching_for.pop(agent.name, None):
            scope.cancel()
        await self.writer.call(unhost)

    def alongside(self, work: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """Run something until the reactor stops."""
        self._watching.start_soon(work)

    async def idle(self) -> None:
        self.writer.kick()
        await self.activity.idle()
        if self.writer.fault:
            raise self.writer.fault
