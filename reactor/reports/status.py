"""Where things stand now. It reads no history, so its cost does not grow with the journal."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from reactor import values
from reactor.model.budget import Budget
from reactor.reports.agents import AgentStatus, agent_statuses
from reactor.reports.steps import steps_about
from reactor.safety.spend import Account, Spend
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import AgentRow, ApprovalRow, NudgeRow, ProblemKind, ProblemRow, RecipientRow
from reactor.text import one_line

MOST_COUNTED = 1000
"""Queues that only a person empties are counted this far."""

_MOST_HELD = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Held:
    id: str
    agent: str
    recipient: str
    text: str
    urgency: int
    rule: str
    until: datetime | None
    """When it is decided again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SinkTrouble:
    recipient: str
    sink: str
    waiting: int
    error: str | None
    """Why the waiting messages have not gone."""
    retry_at: datetime | None
    failed: int
    """Messages that failed for good."""
    last_failed_id: str | None
    last_failed_error: str | None
    not_listening: str | None = None
    """Why it does not hear its buttons."""


@dataclass(frozen=True, slots=True, kw_only=True)
class PendingCall:
    """A call that waits for a person's approval."""

    id: str
    agent: str
    tool: str
    expires_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    at: datetime
    agents: list[AgentStatus]
    spend: Spend
    """Of all agents in the store together."""
    approvals: list[PendingCall]
    held: list[Held]
    """The oldest of `held_count`."""
    held_count: int
    review_count: int
    sinks: list[SinkTrouble]


async def read_status(
    tx: Transaction,
    now: datetime,
    agents: Sequence[str] | None = None,
    budgets: Mapping[str, Budget | None] | None = None,
    *,
    gone: Collection[str] = (),
    also: Sequence[AgentRow] = (),
) -> Status:
    """Read the status of these agents, or of all. An agent's times are in its own zone, the others in that of `now`.

    `budgets` are by agent, with the overall one under "". `gone` are those of the agents that run nowhere.
    `also` are further agents, which need not be stored.
    """
    if agents is None:
        rows = await tx.fetch(AgentRow, Q.ALL_AGENTS)
    else:
        known = await tx.fetch(AgentRow, Q.KNOWN_AGENTS, ids=list(agents))
        rows = sorted({row.id: row for row in (*also, *known)}.values(), key=lambda row: row.id)
    people, zone = list({row.recipient for row in rows}), now.tzinfo or values.zone(None)
    budgets, month = budgets or {}, now.date().replace(day=1).isoformat()
    approvals = await tx.fetch(ApprovalRow, Q.PENDING_APPROVALS, agents=[row.id for row in rows])
    return Status(
        at=now,
        agents=await agent_statuses(tx, rows, now, budgets, gone),
        spend=Account(budgets.get(""), now.date(), await tx.rows(Q.SPEND_OF_ALL, since=month)).spend(),
        approvals=[_pending_call(row, zone) for row in approvals],
        held=await _held(tx, people, zone),
        held_count=await tx.value(Q.COUNT_HELD, recipients=people),
        review_count=await tx.value(Q.COUNT_FOR_REVIEW, recipients=people, most=MOST_COUNTED),
        sinks=await _sinks(tx, people, zone),
    )


def _pending_call(row: ApprovalRow, zone: tzinfo) -> PendingCall:
    expires_at = datetime.fromtimestamp(row.expires_at, zone)
    return PendingCall(id=row.id, agent=row.agent, tool=row.tool, expires_at=expires_at)


async def _held(tx: Transaction, people: list[str], zone: tzinfo) -> list[Held]:
    nudges = await tx.fetch(NudgeRow, Q.FIRST_HELD, recipients=people, most=_MOST_HELD)
    rows = await tx.fetch(RecipientRow, Q.RECIPIENTS, ids=[nudge.recipient for nudge in nudges])
    steps = await steps_about(tx, [nudge.subject for nudge in nudges], zone)
    # A person has one release time, the earliest. A nudge's own is in the journal, unless it has moved on.
    release = {row.id: row.release_at or 0 for row in rows}
    own = {step.detail.get("nudge"): step.detail.get("until") for told in steps.values() for step in told}
    return [
        Held(
            id=nudge.id,
            agent=nudge.agent,
            recipient=nudge.recipient,
            text=one_line(nudge.text, 200),
            urgency=nudge.urgency,
            rule=nudge.rule,
            until=values.moment(max(release[nudge.recipient], own.get(nudge.id) or 0) or None, zone),
        )
        for nudge in nudges
    ]


async def _sinks(tx: Transaction, people: list[str], zone: tzinfo) -> list[SinkTrouble]:
    rows = await tx.rows(Q.OUTLET_HEALTH, recipients=people, most=MOST_COUNTED)
    problems = await tx.fetch(ProblemRow, Q.PROBLEMS_OF_RECIPIENTS, recipients=people)
    deaf = {(row.recipient, row.name): row.text for row in problems if row.kind == ProblemKind.POLLER}
    rows += [(*sink, None, None, 0, 0, None, None) for sink in deaf.keys() - {tuple(row[:2]) for row in rows}]
    return [
        SinkTrouble(
            recipient=recipient,
            sink=sink,
            waiting=waiting,
            error=problem if waiting else None,
            retry_at=values.moment(due_at, zone) if waiting and problem else None,
            failed=failed,
            last_failed_id=lost,
            last_failed_error=lost_error,
            not_listening=deaf.get((recipient, sink)),
        )
        for recipient, sink, problem, due_at, waiting, failed, lost, lost_error in rows
        if waiting or failed or (recipient, sink) in deaf
    ]
