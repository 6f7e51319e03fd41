"""Which sinks carry a message."""

from collections.abc import Mapping

from reactor import values
from reactor.agents.registry import HostedRecipient
from reactor.errors import ConfigError
from reactor.kernel import JournalKind, Turn
from reactor.model.ids import joined, last_name
from reactor.model.protocols import Sink
from reactor.model.records import ALARM
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import DeliveryRow, Kind, MessageRow, NudgeRow

SINK_FAILED = "sink failed"
"""With a sink's name, the source of a notice that must go by another."""


def failed_sink(notice: NudgeRow) -> str | None:
    return last_name(notice.source) if notice.source.startswith(joined(SINK_FAILED, "")) else None


def _least(sink: Sink) -> int:
    return getattr(sink, "min_urgency", None) or 1


def _stands_in_for(sink: Sink) -> str | None:
    return getattr(sink, "fallback_for", None)


def check_sinks(sinks: Mapping[str, Sink]) -> int:
    """Check the fallbacks, and return the lowest urgency that any of the sinks takes."""
    for name in sinks:
        seen = [name]
        while other := _stands_in_for(sinks[seen[-1]]):
            if other not in sinks:
                raise ConfigError(f"fallback_for names the sink {other!r}, but there are: {', '.join(sinks)}")
            if other in seen:
                raise ConfigError(f"these sinks are fallbacks for each other: {' → '.join([*seen, other])}")
            seen.append(other)
    main = [sink for sink in sinks.values() if not _stands_in_for(sink)]
    return min((values.urgency(_least(sink), "min_urgency") for sink in main), default=1)


def first_choice(person: HostedRecipient, urgency: int, *, without: str | None = None) -> list[str]:
    """Name the sinks that carry a message. What none asks for, such as the review, goes to the least choosy."""
    others = {name: sink for name, sink in person.sinks.items() if name != without}
    able = {name: _least(sink) for name, sink in others.items() if _stands_in_for(sink) in (None, without)}
    return [name for name, least in able.items() if least <= max(urgency, min(able.values()))]


def fallbacks(person: HostedRecipient, failing: str, urgency: int) -> list[str]:
    sinks = person.sinks.items()
    return [name for name, sink in sinks if _stands_in_for(sink) == failing and _least(sink) <= urgency]


def replaced_by(person: HostedRecipient, name: str) -> list[str]:
    """The sinks whose work this one has done, when it delivers."""
    other = _stands_in_for(person.sinks[name]) if name in person.sinks else None
    return [other, *replaced_by(person, other)] if other else []


def enqueue(
    turn: Turn,
    person: HostedRecipient,
    message: MessageRow,
    *,
    without: str | None = None,
    all_clear: bool = False,
) -> None:
    """Queue a message at its sinks. An all-clear goes wherever an alarm does, and in the same way."""
    turn.tx.put(message)
    urgency = ALARM if all_clear else message.urgency
    sinks = first_choice(person, urgency, without=without)
    turn.note(JournalKind.MESSAGE_QUEUED, message.agent, message.id, recipient=person.name, sinks=sinks)
    for sink in sinks:
        deliver_by(turn, message, sink, urgency)


def deliver_by(turn: Turn, message: MessageRow, sink: str, urgency: int) -> DeliveryRow:
    """Queue a message at one sink. Alarms and reminders go first, and are tried again sooner."""
    outlet, rank = joined(message.recipient, sink), int(urgency < ALARM and message.kind != Kind.REMINDER)
    turn.tx.put(delivery := DeliveryRow(turn.new_id("d"), message.id, outlet, rank, turn.now))
    turn.tx.run(Q.ROUSE_OUTLET, id=outlet, rank=rank, now=turn.now)
    turn.poke(Stage.OUTBOX)
    return delivery
