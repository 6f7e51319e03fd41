"""The status as lines for a terminal."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from reactor.reports.agents import AgentStatus
from reactor.reports.narrate import when
from reactor.reports.status import MOST_COUNTED, SinkTrouble, Status
from reactor.safety.spend import Amounts, Spend, until_when
from reactor.store.wake import WakeState
from reactor.text import counted, plain

HEADINGS = ["Agent", "State", "Tasks", "Last wake", "Next wake", "Today"]
SPEND_HEADINGS = ["Spend", "Today", "This month"]

_ALL = "All agents"


class Note(NamedTuple):
    """Something that is waiting or wrong."""

    text: str
    id: str | None = None
    """What to ask about. A page makes a link of it."""
    pointer: str = "  [{}]"
    """How a terminal shows the id."""


def table(status: Status) -> list[list[str]]:
    """Return a row for each agent."""
    return [[plain(cell, 200) for cell in _row(agent, status.at)] for agent in status.agents]


def spend_table(status: Status) -> list[list[str]]:
    """Return a row for each agent, and their total where that says more."""
    spends = _spends(status)
    if len(status.agents) == 1 and status.agents[0].spend.month == status.spend.month:
        spends.pop()
    return [[plain(name, 200), _amounts(spend.today), _amounts(spend.month)] for name, spend in spends]


def _spends(status: Status) -> list[tuple[str, Spend]]:
    return [*((agent.name, agent.spend) for agent in status.agents), (_ALL, status.spend)]


def _amounts(spent: Amounts) -> str:
    return f"{counted(spent.wakes, 'wake')}, {counted(spent.tokens, 'token')}, cost {money(spent.cost)}"


def money(cost: float) -> str:
    return f"{cost:.4f}" if 0 < cost < 0.01 else f"{cost:.2f}"


def notes(status: Status) -> list[str]:
    """Return a line for each thing that is waiting or wrong."""
    return [plain(text + pointer.format(id) if id else text, 2500) for text, id, pointer in each_note(status)]


def _row(agent: AgentStatus, at: datetime) -> list[str]:
    now, last, today = at.astimezone(ZoneInfo(agent.tz)), agent.last_wake, agent.today
    zone = "" if now.utcoffset() == at.utcoffset() else f" {now:%Z}"
    last_wake = "never"
    if last:
        outcome = last.outcome if last.state == WakeState.COMPLETED else last.state
        last_wake = f"{_minute(last.at, now)}{zone} {outcome}"
    figures = [counted(today.wakes, "wake"), counted(today.messages, "message")]
    rarer = {"silent": today.silences, "unsure": today.unsure, "failed": today.failures}
    trial = any(problem.kind == "trial" and not problem.name for problem in agent.problems)
    return [
        agent.name,
        ("on trial" if trial else "enabled") if agent.enabled else "disabled",
        str(agent.tasks),
        last_wake,
        _next(agent, now, zone),
        ", ".join(figures + [f"{count} {word}" for word, count in rarer.items() if count]),
    ]


def _next(agent: AgentStatus, now: datetime, zone: str) -> str:
    if coming := agent.next_wake:
        time = "due now" if coming.at <= now else _minute(coming.at, now) + zone
        return f"{time} ({plain(coming.name, 30)})"
    if agent.mode == "unscheduled":
        return "unscheduled"
    return "on an event" if agent.mode == "on_events" and agent.enabled else "none"


def _minute(time: datetime, now: datetime) -> str:
    return when(time.replace(second=0), now)


def each_note(status: Status) -> Iterator[Note]:
    for agent in status.agents:
        for problem in agent.problems:
            text = ": ".join(filter(None, [agent.name, problem.name, problem.text]))
            yield Note(text, problem.wake_id, "; see reactor why {}")
        if agent.events_waiting:
            yield Note(f"{agent.name}: {counted(agent.events_waiting, 'event')} waiting")
    for name, spend in _spends(status):
        if limit := spend.budget_spent:
            effect = f"Until {until_when(spend.budget_period)}, slots are missed and events wait."
            yield Note(f"{name}: the budget {limit} is spent. {effect}")
    for asked in status.approvals:
        text = f"a call of {asked.tool} waits for your approval until {_minute(asked.expires_at, status.at)}"
        yield Note(f"{asked.agent}: {text}; see reactor approvals", asked.id)
    yield from queue_notes(status)
    for sink in status.sinks:
        yield from _sink_notes(sink, status.at)


def queue_notes(status: Status) -> Iterator[Note]:
    """Say what is held, and what waits for the review."""
    for held in status.held:
        until = f" until {when(held.until, status.at)}" if held.until else ""
        rule = held.rule.replace("_", " ")
        yield Note(f'{held.agent}: held{until} ({rule}): "{plain(held.text, 60)}"', held.id)
    if more := status.held_count - len(status.held):
        yield Note(f"…and {more} more held")
    if status.review_count:
        yield Note(f"Review queue: {_at_least(status.review_count, 'item')}")


def _sink_notes(sink: SinkTrouble, now: datetime) -> Iterator[Note]:
    name = f"Sink {sink.sink} of {sink.recipient}"
    if sink.error:
        retry = f", next try {when(sink.retry_at, now)}" if sink.retry_at else ""
        yield Note(f"{name} is failing ({_at_least(sink.waiting, 'message')} waiting{retry}): {sink.error}")
    if sink.not_listening:
        yield Note(f"{sink.recipient}: {sink.not_listening}")
    if sink.failed:
        lost = _at_least(sink.failed, "message")
        yield Note(f"{name}: {lost} failed for good: {sink.last_failed_error}", sink.last_failed_id)


def _at_least(count: int, thing: str) -> str:
    return f"at least {counted(count, thing)}" if count >= MOST_COUNTED else counted(count, thing)
