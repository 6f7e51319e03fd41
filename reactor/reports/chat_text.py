"""The status and a message's story in a few lines, for a phone."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from reactor.agents.registry import HostedRecipient
from reactor.attention.faults import command_hint
from reactor.attention.state import Attention, attention_of
from reactor.kernel import JournalKind
from reactor.reports import status_text
from reactor.reports.narrate import when
from reactor.reports.status import Status
from reactor.reports.story import Story, read_story
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import EscalationRow, NudgeRow, ProblemKind, ProblemRow
from reactor.text import counted, listed, plain

_MOST_LINES, _MOST_NUDGES, _MOST_EVENTS, _MOST_STEPS = 25, 5, 3, 5
_PLAINLY = {
    "disabled": "switched off",
    "paused": "paused",
    "trial": "not working just now",
    "trigger": "not working just now",
    "outage": "not working just now",
    "failing": "its last run failed",
}


async def overview(tx: Transaction, status: Status, person: HostedRecipient) -> str:
    state = await attention_of(tx, person.name)
    repeating = await tx.fetch(EscalationRow, Q.ESCALATIONS_OF, recipient=person.name)
    alarms = await tx.fetch(NudgeRow, Q.NUDGES, ids=[row.nudge for row in repeating[:_MOST_NUDGES]])
    lines = [
        f'An alarm waits for your answer: "{plain(a.text, 80)}"' for a in alarms if not state.has_ended(a)
    ]
    lines += [
        f"{name} is {condition}. Today: {today}. Last wake: {last}. Next: {coming}."
        for name, condition, _, last, coming, today in status_text.table(status)
    ]
    lines += _levers(state, status.at)
    if person.has_operator:
        lines += await _plain_notes(tx, status)
    else:
        lines += [plain(note.text, 400) for note in status_text.each_note(status)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [
            f"…and {len(lines) - _MOST_LINES} more.{command_hint(person, ' See: reactor status')}"
        ]
    return "\n".join(lines) or "You have no agent."


async def _plain_notes(tx: Transaction, status: Status) -> list[str]:
    """Say what waits and what does not work, without the causes, which are the operator's."""
    rows = await tx.fetch(ProblemRow, Q.PROBLEMS_OF_AGENTS, agents=[agent.name for agent in status.agents])
    broken = {(row.agent, row.name) for row in rows if row.kind == ProblemKind.TRIGGER}
    lines = []
    for agent in status.agents:
        for problem in agent.problems:
            is_warning = problem.kind == "trigger" and (agent.name, problem.name) not in broken
            if problem.kind in _PLAINLY and not is_warning:
                lines.append(": ".join(filter(None, [agent.name, problem.name, _PLAINLY[problem.kind]])))
        if agent.events_waiting:
            lines.append(f"{agent.name}: {counted(agent.events_waiting, 'event')} waiting")
        if agent.spend.budget_spent:
            lines.append(f"{agent.name}: its budget is spent")
    lines += [f"{asked.agent}: a call of {asked.tool} waits for your approval" for asked in status.approvals]
    lines += [note.text for note in status_text.queue_notes(status)]
    lines += [f"Messages by {sink.sink} are not getting through" for sink in status.sinks if sink.error]
    return [plain(line, 400) for line in dict.fromkeys(lines)]


def _levers(state: Attention, now: datetime) -> Iterator[str]:
    for what, until in (("You are away", state.away_until), ("Messages are snoozed", state.snoozed_until)):
        if until and until > now.timestamp():
            yield f"{what} until {when(datetime.fromtimestamp(until // 60 * 60, now.tzinfo), now)}."
    if muted := state.muted_topics(now.timestamp()):
        yield f"Muted: {listed(muted)}."


async def reasons(tx: Transaction, nudges: Sequence[NudgeRow], person: HostedRecipient) -> str:
    """Say of each nudge what caused it, and what was decided."""
    parts = [
        "\n".join(_reasons(nudge, await read_story(tx, nudge.id, person.zone)))
        + command_hint(person, f"\nMore: reactor why {nudge.id}")
        for nudge in nudges[:_MOST_NUDGES]
    ]
    if more := len(nudges) - len(parts):
        parts.append(f"…and {more} more.")
    return "\n\n".join(parts) or "That is the weekly review: all that was not worth an interruption."


def _reasons(nudge: NudgeRow, story: Story) -> Iterator[str]:
    yield f'"{plain(nudge.text, 80)}" has urgency {nudge.urgency}.'
    for wake in story.wakes:
        if wake.id == nudge.wake_id:  # another may be of someone else's agent
            yield f"The agent {wake.agent} woke for {wake.name}:"
            yield from (
                f"• {each.at:%a %H:%M}: {plain(each.text, 200)}" for each in wake.events[:_MOST_EVENTS]
            )
            if wake.event_count > _MOST_EVENTS:
                yield f"• and {counted(wake.event_count - _MOST_EVENTS, 'more event')}"
    steps = [step for each in story.nudges if each.id == nudge.id for step in each.steps]
    decided = [step for step in steps if step.kind != JournalKind.ALARM_REPEATED]
    yield from (f"{step.at:%a %H:%M}: {step.says}." for step in decided[-_MOST_STEPS:])
