"""What only a person may do: answer requests, and switch things off and on."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from reactor import values
from reactor.commands.lifecycle import Lifecycle
from reactor.errors import ConfigError, NotFound, ReactorError
from reactor.kernel.turn import Turn
from reactor.model.ids import joined
from reactor.safety import approval_requests
from reactor.safety.switches import switch_id, switch_off, switch_on
from reactor.schedules import pause
from reactor.store.query_names import Q
from reactor.store.rows import ApprovalRow, ApprovalState, ScheduleRow, SwitchRow
from reactor.text import suggest
from reactor.tools import permissions


@dataclass(frozen=True, slots=True, kw_only=True)
class Approval:
    id: str
    agent: str
    wake_id: str
    tool: str
    arguments: dict[str, Any]
    state: str
    at: datetime
    expires_at: datetime


def refuse_agents(what: str) -> None:
    if permissions.in_a_wake.get():
        raise ReactorError(f"only a person can {what}, and this was called from within a wake")


class Safety(Lifecycle):
    async def approvals(self, *, agent: str | None = None) -> list[Approval]:
        """The calls that wait for a person."""
        agents = self._names(agent)
        rows = await self._call(lambda turn: turn.tx.fetch(ApprovalRow, Q.PENDING_APPROVALS, agents=agents))
        return [
            self._approval(row) for row in rows if row.expires_at > self._resources.clock.now().timestamp()
        ]

    async def approve(self, id: str) -> Approval:
        """Run that one call, once. A follow-up wake gets its result."""
        return await self._answer(id, ApprovalState.APPROVED)

    async def reject(self, id: str) -> Approval:
        return await self._answer(id, ApprovalState.REJECTED)

    async def _answer(self, id: str, state: ApprovalState) -> Approval:
        refuse_agents("answer a request")
        agents, id = self._names(None), values.label(id, "a request's id")
        return self._approval(
            await self._call(lambda turn: approval_requests.answer(turn, agents, id, state))
        )

    def _approval(self, row: ApprovalRow) -> Approval:
        zone = self._registry.agents[row.agent].zone
        return Approval(
            id=row.id,
            agent=row.agent,
            wake_id=row.wake_id,
            tool=row.tool,
            arguments=json.loads(row.arguments),
            state=str(row.state),
            at=datetime.fromtimestamp(row.at, zone),
            expires_at=datetime.fromtimestamp(row.expires_at, zone),
        )

    async def disable(self, name: str | None = None, *, agent: str | None = None) -> str:
        """Stop an agent, a schedule or trigger, or with no name everything. Returns what that was, in words.

        Events are kept, and alarms still reach the person.
        """

        async def disable(turn: Turn) -> str:
            switch, schedule = await self._find_switch(turn, name, agent)
            if schedule:
                pause.pause(turn, schedule, "person")
            elif switch.off_by != "person":
                switch_off(turn, switch, "person")
            return _in_words(switch)

        return await self._call(disable)

    async def enable(self, name: str | None = None, *, agent: str | None = None) -> str:
        """Undo `disable`. It also undoes whatever the circuit breaker has stopped within that."""
        refuse_agents("switch something on")

        async def enable(turn: Turn) -> str:
            switch, schedule = await self._find_switch(turn, name, agent)
            switch_on(turn, switch)
            if schedule:
                pause.resume(turn, schedule)
            elif not switch.source:
                await _undo_breaker(turn, self._names(switch.agent or None))
            return _in_words(switch)

        return await self._call(enable)

    async def _find_switch(
        self, turn: Turn, name: str | None, agent: str | None
    ) -> tuple[SwitchRow, ScheduleRow | None]:
        """An agent's name comes before a schedule's or a trigger's, unless `agent` is given too."""
        schedule, source = None, ""
        if name is None or (agent is None and name in self._registry.agents):
            owner = "" if (agent or name) is None else self._registry.agent(agent or name or "").name
        else:
            source, agents = values.label(name, "a name"), self._names(agent)
            ids = [joined(each, source) for each in agents]
            schedules = await turn.tx.fetch(ScheduleRow, Q.LOCK_SCHEDULES, ids=ids)
            switches = await turn.tx.fetch(SwitchRow, Q.LOCK_SWITCHES, ids=ids)
            owners = {row.agent for row in schedules} | {row.agent for row in switches}
            owners |= {each for each in agents if source in self._registry.agents[each].event_sources}
            if len(owners) > 1:
                raise ConfigError(
                    f"several agents have a {source!r} ({', '.join(sorted(owners)[:10])}); say which agent"
                )
            if not owners:
                raise NotFound(
                    f"there is no agent, schedule or event trigger {source!r}.{suggest(source, agents[:200])}"
                )
            owner, schedule = owners.pop(), next(iter(schedules), None)
        stored = await turn.tx.fetch(SwitchRow, Q.LOCK_SWITCHES, ids=[switch_id(owner, source)])
        return stored[0] if stored else SwitchRow(switch_id(owner, source), owner, source), schedule


async def _undo_breaker(turn: Turn, agents: list[str]) -> None:
    switches = [
        row for row in await turn.tx.fetch(SwitchRow, Q.SWITCHES_OF, agents=agents) if row.off_by != "person"
    ]
    for switch in switches:
        switch_on(turn, switch)
    for row in await turn.tx.fetch(ScheduleRow, Q.LOCK_SCHEDULES, ids=[switch.id for switch in switches]):
        if row.paused_by == "breaker":
            pause.resume(turn, row)


def _in_words(switch: SwitchRow) -> str:
    if switch.source:
        return f"{switch.source!r} of the agent {switch.agent}"
    return f"the agent {switch.agent}" if switch.agent else "everything"
