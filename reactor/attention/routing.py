"""Which sinks carry a message."""

from collections.abc import Mapping

from reactor import values
from reactor.agents.registry import HostedRecipient
from reactor.errors import ConfigError
from reactor.kernel import JournalKind, Turn
from reactor.model.ids import joined, last_name
from reactor.model.policy import Policy
from reactor.model.protocols import Sink
from reactor.model.records import ALARM
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import AWAITED, DeliveryRow, MessageRow, NudgeRow

SINK_FAILED = "sink failed"
"""With a sink's name, the source of a notice that must go by another."""


def failed_sink(notice: NudgeRow) -> str | None:
    return last_name(notice.source) if notice.source.startswith(joined(SINK_FAILED, "")) else None


def _least(sink: Sink) -> int:
    return getattr(sink, "min_urgency", None) or 1


def _stands_in_for(sink: Sink) -> str | None:
    return getattr(sink, "fallback_for", None)


def _further(policy: Policy) -> str | None:
    """Name the sink that is kept for alarms that nobody answers."""
    return policy.escalate.then if policy.escalate else None


def check_sinks(sinks: Mapping[str, Sink], policy: Policy) -> int:
    """Check the fallbacks and the further sink, and return the lowest urgency that any of the others takes."""
    if (further := _further(policy)) and further not in sinks:
        raise ConfigError(f"escalate: then names the sink {further!r}, but there are: {', '.join(sinks)}")
    for name in sinks:
        seen = [name]
        while other := _stands_in_for(sinks[seen[-1]]):
            if other not in sinks:
                raise ConfigError(f"fallback_for names the sink {other!r}, but there are: {', '.join(sinks)}")
            if other in seen:
                raise ConfigError(f"these sinks are fallbacks for each other: {' → '.join([*seen, other])}")
            seen.append(other)
    main = [sink for name, sink in sinks.items() if not _stands_in_for(sink) and name != further]
    if further and not main:
        raise ConfigError(f"escalate: then must name a further sink, and {further!r} is the only one in use")
    return min((values.urgency(_least(sink), "min_urgency") for sink in main), default=1)


def first_choice(person: HostedRecipient, urgency: int, *, without: str | None = None) -> list[str]:
    """Name the sinks that carry a message. What none asks for, such as the review, goes to the least choosy."""
    others = {name: sink for name, sink in person.sinks.items() if name != without}
    able = {name: _least(sink) for name, sink in others.items() if _stands_in_for(sink) in (None, without)}
    able = {name: least for name, least in able.items() if name != _further(person.policy)} or able
    return [name for name, least in able.items() if least <= max(urgency, min(able.values()))]


def fallbacks(person: HostedRecipient, failing: str, urgency: int) -> list[str]:
    """Name the sinks that take over from a failing one. For an alarm, the further sink does too."""
    further = _further(person.policy) if urgency == ALARM else None
    return [
        name
        for name, sink in person.sinks.items()
        if (_stands_in_for(sink) == failing and _least(sink) <= urgency) or name == further != failing
    ]


def replaced_by(person: HostedRecipient, name: str) -> list[str]:
    """The sinks whose work this one has done, when it delivers."""
    other = _stands_in_for(person.sinks[name]) if name in person.sinks else None
    return [other, *replaced_by(person, other)] if other else []


def enqueue(
    turn: Turn,
    person: HostedRecipient,
    message: MessageRow,
    *,
    only: str | None = None,
    without: str | None = None,
    all_clear: bool = False,
) -> None:
    """Queue a message at its sinks. An all-clear goes wherever an alarm does, and in the same way."""
    turn.tx.put(message)
    urgency = ALARM if all_clear else message.urgency
    sinks = [only] if only and only in person.sinks else first_choice(person, urgency, without=without)
    turn.note(JournalKind.MESSAGE_QUEUED, message.agent, message.id, recipient=person.name, sinks=sinks)
    for sink in sinks:
        deliver_by(turn, message, sink, urgency)


def deliver_by(turn: Turn, message: MessageRow, sink: str, urgency: int) -> DeliveryRow:
    """Queue a message at one sink. Alarms, reminders and answers go first, and are tried again sooner."""
    outlet, rank = joined(message.recipient, sink), int(urgency < ALARM and message.kind not in AWAITED)
    turn.tx.put(delivery := DeliveryRow(turn.new_id("d"), message.id, outlet, rank, turn.now))
    turn.tx.run(Q.ROUSE_OUTLET, id=outlet, now=turn.now)
    if not rank:
        turn.tx.run(Q.HURRY_OUTLET, id=outlet, now=turn.now)
    turn.poke(Stage.OUTBOX)
    return delivery
