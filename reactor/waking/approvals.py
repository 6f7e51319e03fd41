"""Tool calls that wait for a person. While one waits, nothing runs for it."""

import json
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import msgspec

from reactor import calling, values
from reactor.attention import desk
from reactor.errors import ConfigError, NotFound, ReactorError, describe
from reactor.jobs import Jobs
from reactor.protocols import Clock
from reactor.records import LONGEST_TEXT, ActionClass, Guarded
from reactor.roster import HostedAgent, Roster
from reactor.rows import SLOT_RANK, ApprovalRow, EventRow, WakeRow, read_terms, to_json
from reactor.tools import Binding
from reactor.turn import Turn
from reactor.waking import nudges, permissions
from reactor.waking.hooks import Ending
from reactor.waking.outcome import Outcomes
from reactor.writer import Writer

_MOST_WAITING = 5
_LONGEST_ARGUMENTS = 20_000
_AT_ONCE = 100


def exactly(arguments: str) -> str:
    """JSON in which nothing is invisible."""
    text = json.dumps(json.loads(arguments), ensure_ascii=False)
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(json.dumps(c)[1:-1] if unicodedata.category(c) in hidden else c for c in text)


class Approvals:
    def __init__(
        self,
        roster: Roster,
        desk: desk.Desk,
        outcomes: Outcomes,
        writer: Writer,
        jobs: Jobs,
        clock: Clock,
        guarded: Guarded,
    ) -> None:
        self._roster = roster
        self._desk = desk
        self._outcomes = outcomes
        self._writer = writer
        self._jobs = jobs
        self._clock = clock
        self._guarded = guarded

    async def request(self, agent: HostedAgent, wake_id: str, tool: str, arguments: dict[str, Any]) -> str:
        """Returns what the engine is told."""
        stored = json.dumps(arguments, default=msgspec.to_builtins)
        if len(stored) > _LONGEST_ARGUMENTS:
            raise ConfigError(
                f"a person cannot check arguments of more than {_LONGEST_ARGUMENTS} characters."
            )
        await self._writer.call(partial(self._store, agent, wake_id, tool, stored))
        return (
            "Not done yet: this call waits for the person's approval, and they have been asked. If they approve, "
            "you are woken with the result. Do not call it again, and do not tell them that it waits."
        )

    async def _store(self, agent: HostedAgent, wake_id: str, tool: str, arguments: str, turn: Turn) -> None:
        wakes = await turn.tx.fetch(WakeRow, "lock_wakes", ids=[wake_id])
        waiting = await turn.tx.fetch(ApprovalRow, "pending_approvals", agents=[agent.name])
        if not wakes or (wakes[0].state, wakes[0].node) != ("running", turn.node):
            raise ReactorError("the wake that had this tool is over.")
        if any((each.tool, each.arguments) == (tool, arguments) for each in waiting):
            return
        if wakes[0].approval or len(waiting) >= _MOST_WAITING:
            raise ReactorError(
                "other calls wait for approval already. Ask again when you are woken with a result."
            )
        row = ApprovalRow(
            turn.new_id("a"),
            wake_id,
            agent.name,
            tool,
            arguments,
            turn.now,
            turn.now + agent.agent.approve_within,
        )
        wakes[0].approval = row.id
        turn.tx.put(row, *wakes)
        turn.note(
            "approval_requested",
            agent.name,
            wake_id,
            approval=row.id,
            tool=tool,
            arguments=exactly(arguments),
        )
        turn.poke("approvals", row.expires_at)
        text = (
            f"{agent.name} asks to call {tool} with:\n{exactly(arguments)}\n"
            f"Answer by {datetime.fromtimestamp(row.expires_at, agent.zone):%a %d %b %H:%M}: "
            f"reactor approve {row.id}, or reactor reject {row.id}"
        )
        notice = desk.notice(turn, agent, text, source=wakes[0].source)
        notice.kind, notice.topic = "approval", row.id
        await self._desk.consider(turn, [notice])

    async def settle(self, turn: Turn) -> float | None:
        """The stage: it runs what was approved, and ends the wakes of what was not."""
        for row in await turn.tx.fetch(ApprovalRow, "expired_approvals", now=turn.now):
            _decide(turn, row, "expired")
        rows = await turn.tx.fetch(ApprovalRow, "decided_approvals", node=turn.node, most=_AT_ONCE)
        wakes = {
            wake.id: wake
            for wake in await turn.tx.fetch(WakeRow, "lock_wakes", ids=[r.wake_id for r in rows])
        }
        for row in rows:
            agent, wake = self._roster.agents[row.agent], wakes[row.wake_id]
            if row.state == "approved":
                row.state, row.node = "running", turn.node
                turn.then(partial(self._jobs.start, self._run, agent, row, wake))
            elif row.state == "running":
                await self._cut_off(turn, agent, row, wake)
            else:
                row.settled = 1
                wake.end(
                    "failed",
                    f"its call was {'rejected' if row.state == 'rejected' else 'not approved in time'}",
                    turn.now,
                )
            turn.tx.put(row, wake)
        return turn.now if len(rows) == _AT_ONCE else await turn.tx.value("next_expiry", now=turn.now)

    async def _cut_off(self, turn: Turn, agent: HostedAgent, row: ApprovalRow, wake: WakeRow) -> None:
        row.state, row.settled = "interrupted", 1
        wake.end("interrupted", "its approved call was cut off", turn.now)
        turn.note("wake_interrupted", wake.agent, wake.id, again=False)
        text = (
            f"{agent.name}: the call of {row.tool} that you approved was cut off by a stop or crash. It may or may not "
            f"have taken effect, and is not run again.\nSee: reactor why {wake.id}"
        )
        await self._desk.consider(turn, [desk.notice(turn, agent, text, source=wake.source)])

    async def _run(self, agent: HostedAgent, row: ApprovalRow, wake: WakeRow) -> None:
        terms, failed = read_terms(wake.terms), False
        binding = Binding(
            agent.name, agent.zone, self._writer, ActionClass(terms.action), self._guarded, wake_id=wake.id
        )
        work = permissions.run_approved(agent.agent.tools, binding, row.tool, json.loads(row.arguments))
        try:
            result = permissions.as_text(
                await calling.within(terms.timeout or agent.agent.timeout, self._clock, work)
            )
        except Exception as error:
            result, failed = describe(error), True
        self._writer.post(
            self._record, _Called(agent, row.id, values.storable(values.clip(result, LONGEST_TEXT)), failed)
        )

    async def _record(self, turn: Turn, calls: list["_Called"]) -> None:
        for call in calls:
            [row] = await turn.tx.fetch(ApprovalRow, "lock_approvals", ids=[call.approval])
            if (row.state, row.node) == ("running", turn.node):
                [wake] = await turn.tx.fetch(WakeRow, "lock_wakes", ids=[row.wake_id])
                events = (await nudges.events_of(turn.tx, [wake]))[wake.id]
                row.state, row.settled = "done", 1
                wake.end("completed", "approved", turn.now)
                turn.tx.put(row, wake)
                turn.note(
                    "tool_called",
                    wake.agent,
                    wake.id,
                    tool=row.tool,
                    **{"error" if call.failed else "result": call.result[:2000]},
                )
                turn.note("wake_completed", wake.agent, wake.id, outcome="approved")
                follow_up = _follow_up(turn, row, wake, events, call)
                ending = Ending(
                    call.agent, wake, call.result, None, bool(follow_up.untrusted), follow_up.depth
                )
                await self._outcomes.ended(turn, [ending])


@dataclass(frozen=True)
class _Called:
    agent: HostedAgent
    approval: str
    result: str
    failed: bool


def _follow_up(
    turn: Turn, row: ApprovalRow, before: WakeRow, events: list[EventRow], call: _Called
) -> EventRow:
    terms = read_terms(before.terms)
    terms = type(terms)(
        action=terms.action,
        urgency=terms.urgency,
        max_urgency=terms.max_urgency,
        speak=terms.speak,
        timeout=terms.timeout,
    )
    wake = WakeRow(
        turn.new_id("w"), before.agent, "approval", to_json(terms), turn.now, turn.now, SLOT_RANK, size=1
    )
    text = (
        f"The person approved your call of {row.tool}, and it {'failed' if call.failed else 'returned'}: "
        f"{values.clip(call.result, 3000)}\nYou had been woken for: {values.clip(nudges.own_words(events), 1500)}"
    )
    event = EventRow(turn.new_id("e"), wake.id, wake.agent, wake.source, turn.now, text, cause=before.id)
    event.data = json.dumps(
        {
            "tool": row.tool,
            "arguments": json.loads(row.arguments),
            "error" if call.failed else "result": call.result,
        }
    )
    event.untrusted, event.depth = max(each.untrusted for each in events), max(each.depth for each in events)
    turn.tx.put(wake, event)
    return event


async def answer(turn: Turn, agents: list[str], approval: str, state: str) -> ApprovalRow:
    """A person's word. The first stands."""
    rows = [
        row
        for row in await turn.tx.fetch(ApprovalRow, "lock_approvals", ids=[approval])
        if row.agent in agents
    ]
    if not rows:
        raise NotFound(f"there is no request {approval!r}. `reactor approvals` lists those that wait.")
    [row] = rows
    if row.state != "pending" or row.expires_at <= turn.now:
        was = {"pending": "has expired", "expired": "has expired", "rejected": "was rejected"}.get(
            row.state, "was approved"
        )
        raise ConfigError(f"the request {approval} {was} already")
    _decide(turn, row, state)
    return row


def _decide(turn: Turn, row: ApprovalRow, state: str) -> None:
    row.state = state
    turn.tx.put(row)
    turn.tx.run("withdraw_request", approval=row.id)
    turn.note("approval_decided", row.agent, row.wake_id, approval=row.id, tool=row.tool, outcome=state)
    turn.poke("approvals")
