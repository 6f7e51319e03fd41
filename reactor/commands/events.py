"""Handing the reactor an event or a nudge."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from reactor import values
from reactor.agents.trigger import Trigger
from reactor.attention import decisions
from reactor.commands.table import command
from reactor.kernel import Turn
from reactor.model.records import ActionClass, Event, action_class
from reactor.runtime.instance import Instance
from reactor.runtime.run import Mode
from reactor.text import storable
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
    expires_at: datetime | None = None,
    resolves: bool = False,
    untrusted: bool = False,
    action: ActionClass | str = ActionClass.READ,
) -> str:
    """Store an event for an agent, and return its id. A repeated `key` returns the id that it had before."""
    event = Event(
        text,
        topic=topic,
        urgency=urgency,
        key=key,
        data=data,
        expires_at=expires_at,
        resolves=resolves,
        untrusted=untrusted,
    )
    arrival = Arrival(instance.registry.agent(agent), "emit", _emitting(action_class(action)), [event])
    async with instance.session() as runtime:
        return (await runtime.pipeline.accept(arrival))[0]


@cache
def _emitting(action: ActionClass) -> Trigger:
    return Trigger("emit", action=action)


def _decided(told: Notified, asked: object) -> str:
    return f"{_OUTCOMES[told.decision]}: {told.reason}."


@command(says=_decided, sends=True)
async def notify(
    instance: Instance, agent: str, text: str, *, urgency: int = 3, topic: str | None = None
) -> Notified:
    """Give the policy a nudge in an agent's name, with no wake. The topic is a label: the text decides repeats."""
    return await _notify(instance, agent, text, urgency, topic, "sending")


@command(name="_notify_unsent", says=_decided)
async def notify_unsent(
    instance: Instance, agent: str, text: str, *, urgency: int, topic: str | None
) -> Notified:
    """Like `notify`, for a process without the sinks' secrets. It leaves the sending to others."""
    return await _notify(instance, agent, text, urgency, topic, "resting")


async def _notify(
    instance: Instance, agent: str, text: str, urgency: int, topic: str | None, mode: Mode
) -> Notified:
    hosted = instance.registry.agent(agent)
    check_event(Event(text, urgency=urgency, topic=topic))

    async def consider(turn: Turn) -> Notified:
        nudge = decisions.from_outside(turn, hosted, storable(text), urgency, topic)
        decision = (await runtime.pipeline.decider.consider(turn, [nudge]))[nudge.id]
        until = values.moment(decision.until, hosted.zone)
        return Notified(nudge.id, decision.action, decision.reason, until)

    async with instance.session(mode) as runtime:
        return await runtime.writer.call(consider)
