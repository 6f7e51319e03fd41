"""Makes a wake's nudge, from its reply or from its events as they are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from reactor.agents.registry import HostedAgent
from reactor.attention.matters import text_matter, topic_matter
from reactor.kernel import JournalKind, Turn
from reactor.model.records import ALARM, LONGEST_TEXT, Reading
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import OVERTAKEN, EventRow, Kind, NudgeRow, grouped
from reactor.store.wake import WakeOptions, WakeRow
from reactor.text import clip, storable

_MOST_LISTED = 50
_READ_UNTRUSTED = "the engine had read untrusted text"


@dataclass(frozen=True, slots=True)
class Answer:
    """A reply and how it was read."""

    reading: Reading
    raw: str | None = None
    topic: str | None = None
    """From the host's code, which, unlike a model, may say that two nudges are the same matter."""
    expires_at: datetime | None = None
    report: str | None = None
    """The file that took the reply, for a task that only works."""


async def events_of(tx: Transaction, wakes: Sequence[WakeRow]) -> defaultdict[str, list[EventRow]]:
    return grouped(await tx.fetch(EventRow, Q.EVENTS_OF, wakes=[w.id for w in wakes]), lambda e: e.wake_id)


def is_alarm(events: Sequence[EventRow]) -> bool:
    return any(event.urgency == ALARM for event in events)


def given_urgency(wake: WakeRow, events: Sequence[EventRow]) -> int:
    return max((event.urgency for event in events if event.urgency), default=wake.options.urgency)


def own_words(events: Sequence[EventRow]) -> str:
    """Join the events' texts. The most urgent come first, since a long burst is cut."""
    texts = list(dict.fromkeys(event.text for event in sorted(events, key=lambda e: -(e.urgency or 3))))
    more = f"\n…and {len(texts) - _MOST_LISTED} more" if len(texts) > _MOST_LISTED else ""
    return "\n".join(texts[:_MOST_LISTED]) + more


def as_it_is(turn: Turn, agent: HostedAgent, wake: WakeRow, events: Sequence[EventRow]) -> NudgeRow:
    return _nudge(turn, agent, wake, events, own_words(events), given_urgency(wake, events), wake.topic)


def from_answer(
    turn: Turn, agent: HostedAgent, wake: WakeRow, events: Sequence[EventRow], answer: Answer
) -> NudgeRow | None:
    reading = answer.reading
    if reading.kind != "message" and is_alarm(events):
        reason = "an engine cannot silence an alarm"
        turn.note(JournalKind.ALARM_PASSED_ON, wake.agent, wake.id, reason=reason)
        return as_it_is(turn, agent, wake, events)
    if reading.kind == "silent":
        return None
    urgency = _urgency(turn, wake, events, reading.urgency)
    if answer.report and urgency < 4:
        return None
    nudge = _nudge(turn, agent, wake, events, reading.text, urgency, answer.topic or wake.topic)
    nudge.topic = nudge.topic or reading.topic
    if is_alarm(events):  # or an engine could make one alarm pass for a repeat of another
        nudge.matter = nudge.first_matter = as_it_is(turn, agent, wake, events).matter
    if answer.expires_at:
        nudge.expires_at = answer.expires_at.timestamp()
    if nudge.resolves == OVERTAKEN:
        nudge.kind, nudge.matter = Kind.OVERTAKEN, None
    elif wake.options.speak == "always":
        nudge.kind, nudge.matter = Kind.DIGEST, None
    elif reading.kind == "unsure" and agent.config.on_unsure == "review":
        nudge.kind, nudge.matter = Kind.UNSURE, None
    return nudge


def _urgency(turn: Turn, wake: WakeRow, events: Sequence[EventRow], claimed: int | None) -> int:
    if claimed is None or is_alarm(events):
        return given_urgency(wake, events)
    if claimed > (allowed := ceiling(wake.options, events)):
        note_cap(turn, wake, claimed, allowed)
    return min(claimed, allowed)


def ceiling(terms: WakeOptions, events: Sequence[EventRow]) -> int:
    """The highest urgency that an engine may give after reading these events."""
    if not any(event.untrusted for event in events):
        return ALARM
    return max(terms.max_urgency, *(event.urgency or 0 for event in events))


def note_cap(
    turn: Turn, wake: WakeRow, claimed: int, allowed: int | None, reason: str = _READ_UNTRUSTED
) -> None:
    turn.note(JournalKind.URGENCY_CAPPED, wake.agent, wake.id, claimed=claimed, to=allowed, reason=reason)


def _nudge(
    turn: Turn,
    agent: HostedAgent,
    wake: WakeRow,
    events: Sequence[EventRow],
    text: str,
    urgency: int,
    topic: str | None,
) -> NudgeRow:
    person, text = agent.recipient.name, storable(clip(text, LONGEST_TEXT))
    expiries = [event.expires_at for event in events if event.expires_at is not None]
    return NudgeRow(
        id=turn.new_id("n"),
        wake_id=wake.id,
        agent=wake.agent,
        source=wake.source,
        recipient=person,
        at=turn.now,
        text=text,
        urgency=urgency,
        topic=topic,
        matter=topic_matter(person, topic) if topic else text_matter(person, text),
        expires_at=max(expiries) if len(expiries) == len(events) else None,
        quiet=agent.quiet_hours,
        resolves=events[-1].resolves,
    )
