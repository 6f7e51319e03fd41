"""Repeats an alarm until someone answers it, and then gives it to a further sink.

`attention.decisions` starts this when an alarm is sent. All of it happens under the lock of the recipient, and a
repeat is queued in the commit that counts it, so no restart or replica can double one.
"""

from collections.abc import Collection, Sequence

from reactor.agents.registry import HostedRecipient, Registry
from reactor.attention.decisions import Decider
from reactor.attention.faults import command_hint
from reactor.attention.state import Attention, read_attention
from reactor.kernel import JournalKind, Turn
from reactor.model.escalation import Escalation, interval_of
from reactor.model.records import ALARM
from reactor.store.query_names import Q
from reactor.store.rows import DeliveryRow, DeliveryState, EscalationRow, Kind, NudgeRow, RecipientRow
from reactor.text import clip

_AT_ONCE = 200
_LONGEST_REPEAT = 2000


def is_open(alarm: NudgeRow, state: Attention) -> bool:
    """Whether an alarm still stands: it is not done, not resolved, and nothing has told of its end."""
    return alarm.matter is not None and alarm.done_at is None and not state.has_ended(alarm)


async def repeat_due(registry: Registry, decider: Decider, turn: Turn) -> float | None:
    """Repeat the alarms that are due, and return when the next is."""
    people = await turn.due_here(RecipientRow, Q.ESCALATING_RECIPIENTS, _AT_ONCE)
    for row in people:
        await _repeat_for(turn, decider, registry.recipients[row.id], read_attention(row.attention))
    return turn.now if len(people) == _AT_ONCE else await turn.tx.value(Q.NEXT_ESCALATION, now=turn.now)


async def _repeat_for(turn: Turn, decider: Decider, person: HostedRecipient, state: Attention) -> None:
    """Send one person's due alarms as one message. Those that are nearly due join it, so that they ring together."""
    rows = await turn.tx.fetch(EscalationRow, Q.ESCALATIONS_OF, recipient=person.name)
    if (plan := person.policy.escalate) is None:
        _drop(turn, rows)
        return
    every = interval_of(plan)
    due = [row for row in rows if row.due_at <= turn.now + every / 2]
    alarms = {each.id: each for each in await turn.tx.fetch(NudgeRow, Q.NUDGES, ids=[r.nudge for r in due])}
    unsent = await _unsent(turn, [row.message for row in due])
    repeats = []
    for row in due:
        if (alarm := alarms.get(row.nudge)) is None or not is_open(alarm, state):
            _drop(turn, [row])
        elif row.message in unsent or abs(turn.now - alarm.decided_at) < every / 2:
            row.due_at = turn.now + every  # the person has had no time to answer
            turn.tx.put(row)
        elif row.repeats >= plan.times and not plan.then:  # the policy has changed
            _drop(turn, [row])
        else:
            repeats.append((row, alarm, _repeat_of(turn, person, alarm, row.repeats + 1, plan)))
    await decider.consider(turn, [repeat for _, _, repeat in repeats])
    for row, alarm, repeat in repeats:
        _count(turn, row, alarm, repeat, plan)


async def _unsent(turn: Turn, messages: list[str]) -> set[str]:
    """Return those of these messages that wait at a sink, and that none has taken."""
    rows = await turn.tx.fetch(DeliveryRow, Q.DELIVERIES_OF, messages=messages)
    waiting = {row.message_id for row in rows if row.state == DeliveryState.PENDING}
    return waiting - {row.message_id for row in rows if row.state == DeliveryState.DELIVERED}


def _repeat_of(
    turn: Turn, person: HostedRecipient, alarm: NudgeRow, number: int, plan: Escalation
) -> NudgeRow:
    further, hint = number > plan.times, command_hint(person, ", or run: reactor acknowledge")
    return NudgeRow(
        id=turn.new_id("n"),
        wake_id=None,
        agent=alarm.agent,
        source=alarm.source,
        recipient=alarm.recipient,
        at=turn.now,
        text=alarm.text if further else clip(alarm.text, _LONGEST_REPEAT),
        urgency=ALARM,
        kind=Kind.REPEAT,
        topic=alarm.topic,
        since=alarm.since or alarm.at,
        remark="Nobody has answered this alarm."
        if further
        else f"Repeat {number} of {plan.times}. To stop it, press Seen{hint or '.'}",
        same_as=alarm.id,
        sink=plan.then if further else None,
    )


def _count(turn: Turn, row: EscalationRow, alarm: NudgeRow, repeat: NudgeRow, plan: Escalation) -> None:
    """Store that an alarm went again. The repeat before it is withdrawn, or a sink that is down would pile them up."""
    turn.tx.run(Q.WITHDRAW_REPEAT, message=row.message)
    row.message, row.due_at = repeat.message_id or "", turn.now + interval_of(plan)
    row.repeats += 1
    detail = {"nudge": alarm.id, "message": row.message, "sink": repeat.sink}
    turn.note(JournalKind.ALARM_REPEATED, alarm.agent, alarm.subject, **detail)
    if repeat.sink or (row.repeats >= plan.times and not plan.then):
        turn.tx.run(Q.DROP_ESCALATION, id=row.id)
    else:
        turn.tx.put(row)


def _drop(turn: Turn, rows: Sequence[EscalationRow]) -> None:
    for row in rows:
        turn.tx.run(Q.DROP_ESCALATION, id=row.id)
        turn.tx.run(Q.WITHDRAW_REPEAT, message=row.message)


async def acknowledge(turn: Turn, recipient: str, nudges: Collection[NudgeRow] | None) -> int:
    """Stop repeating the alarms among these nudges, or with None all of a person's. Returns how many that was."""
    if nudges is not None and all(nudge.urgency < ALARM for nudge in nudges):
        return 0
    await turn.tx.lock(Q.LOCK_RECIPIENTS, ids=[recipient])
    rows = await turn.tx.fetch(EscalationRow, Q.ESCALATIONS_OF, recipient=recipient)
    if nudges is not None:
        series = {nudge.series or nudge.id for nudge in nudges}
        rows = [row for row in rows if row.id in series]
    _drop(turn, rows)
    for alarm in await turn.tx.fetch(NudgeRow, Q.NUDGES, ids=[row.nudge for row in rows]):
        turn.note(JournalKind.ALARM_SEEN, alarm.agent, alarm.subject, nudge=alarm.id)
    return len(rows)
