"""Handing the reactor an event or a nudge, and taking events back."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from reactor import values
from reactor.agents.registry import HostedAgent
from reactor.agents.trigger import Trigger
from reactor.attention import decisions
from reactor.commands.table import command
from reactor.kernel import JournalKind, Turn, asker
from reactor.model.records import ALARM, ActionClass, Event, action_class
from reactor.model.when import When, read_limits
from reactor.runtime.instance import Instance
from reactor.runtime.run import Mode
from reactor.store.query_names import Q
from reactor.store.rows import Actor
from reactor.store.wake import WakeRow, WakeState
from reactor.text import counted, storable
from reactor.waking.intake import Arrival, check_event

_OUTCOMES = {
    "send": "It is being sent",
    "hold": "It is held, and will be sent later",
    "review": "It waits for the weekly review",
    "repeat": "It is not sent",
}


@dataclass(frozen=True, slots=True)
class Notified:
    id: str
    decision: str
    reason: str
    until: datetime | None


@command(says=lambda id, asked: str(id))
async def emit(
    instance: Instance,
    agent: str,
    text: str,
    *,
    topic: str | None = None,
    urgency: int | None = None,
    key: str | None = None,
    data: Any = None,
    expires_at: When | None = None,
    deadline: When | None = None,
    resolves: bool = False,
    untrusted: bool = False,
    action: ActionClass | str = ActionClass.READ,
) -> str:
    """Store an event for an agent, and return its id. A repeated `key` returns the id that it had before."""
    hosted = instance.registry.agent(agent)
    deadline, expires_at = await _limits(instance, hosted, deadline, expires_at)
    event = Event(
        text,
        topic=topic,
        urgency=urgency,
        key=key,
        data=data,
        expires_at=expires_at,
        deadline=deadline,
        resolves=resolves,
        untrusted=untrusted,
    )
    arrival = Arrival(
        hosted, "emit", _emitting(action_class(action)), [event], by_agent=asker.get() != Actor.PERSON
    )
    async with instance.session() as runtime:
        return (await runtime.pipeline.accept(arrival))[0]


async def _limits(
    instance: Instance, agent: HostedAgent, deadline: When | None, expires_at: When | None
) -> tuple[datetime | None, datetime | None]:
    if deadline is None and expires_at is None:
        return None, None
    return read_limits(deadline, expires_at, await instance.now_for(agent.recipient))


@cache
def _emitting(action: ActionClass) -> Trigger:
    return Trigger("emit", action=action)


@command(
    says=lambda count, _: f"Discarded {counted(count, 'waiting event')}.", only_a_person="discard events"
)
async def discard(instance: Instance, *, agent: str | None = None) -> int:
    """Drop the events that wait for an agent, or for any, and return their number. Alarms and tasks stay."""
    agents = None if agent is None else [agent]

    async def drop(turn: Turn) -> int:
        turn.new_wakes.write()
        wakes = await turn.tx.fetch(WakeRow, Q.EVENT_BACKLOG, agents=agents or instance.agent_names(None))
        if agents and not wakes:  # one that is gone may still have events
            instance.agent_names(agent)
        for wake in wakes:
            wake.end(turn.tx, WakeState.CALLED_OFF, "a person discarded it", turn.now)
            turn.note(JournalKind.WAKE_DISCARDED, wake.agent, wake.id, events=wake.size)
        return sum(wake.size for wake in wakes)

    return await instance.write(drop)


def _decided(told: Notified, asked: object) -> str:
    return f"{_OUTCOMES[told.decision]}: {told.reason}."


@command(says=_decided, sends=True)
async def notify(
    instance: Instance,
    agent: str,
    text: str,
    *,
    urgency: int = 3,
    topic: str | None = None,
    expires_at: When | None = None,
    deadline: When | None = None,
) -> Notified:
    """Give the policy a nudge in an agent's name, with no wake. The topic is a label: the text decides repeats."""
    return await _notify(
        instance, agent, Event(text, urgency=urgency, topic=topic), deadline, expires_at, "sending"
    )


@command(name="_notify_unsent", says=_decided)
async def notify_unsent(
    instance: Instance,
    agent: str,
    text: str,
    *,
    urgency: int,
    topic: str | None,
    expires_at: When | None = None,
    deadline: When | None = None,
) -> Notified:
    """Like `notify`, for a process without the sinks' secrets. It leaves the sending to others."""
    return await _notify(
        instance, agent, Event(text, urgency=urgency, topic=topic), deadline, expires_at, "resting"
    )


async def _notify(
    instance: Instance, agent: str, said: Event, deadline: When | None, expires_at: When | None, mode: Mode
) -> Notified:
    hosted, by = instance.registry.agent(agent), asker.get()
    check_event(said)
    limits = await _limits(instance, hosted, deadline, expires_at)

    async def consider(turn: Turn) -> Notified:
        nudge = decisions.from_outside(turn, hosted, storable(said.text), said.urgency or 3, said.topic)
        nudge.deadline, nudge.expires_at = (limit.timestamp() if limit else None for limit in limits)
        nudge.by_engine = int(said.urgency == ALARM and by != Actor.PERSON)
        decision = (await runtime.pipeline.decider.consider(turn, [nudge]))[nudge.id]
        until = values.moment(decision.until, hosted.zone)
        return Notified(nudge.id, decision.action, decision.reason, until)

    async with instance.session(mode) as runtime:
        return await runtime.writer.call(consider)
