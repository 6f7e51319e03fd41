"""Handing the reactor an event."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from reactor import values
from reactor.agents.trigger import Trigger
from reactor.attention import decisions
from reactor.commands.lifecycle import Lifecycle
from reactor.kernel.turn import Turn
from reactor.model.records import ActionClass, Event, action_class
from reactor.runtime.run import Mode
from reactor.text import storable
from reactor.waking.intake import Arrival, check_event


@cache
def _emitting(action: ActionClass) -> Trigger:
    return Trigger("emit", action=action)


@dataclass(frozen=True, slots=True)
class Notified:
    id: str
    decision: str
    reason: str
    until: datetime | None


class Events(Lifecycle):
    async def emit(
        self,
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
        """Returns the event's id once it is stored. A repeated `key` returns the id that it had before."""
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
        arrival = Arrival(self._registry.agent(agent), "emit", _emitting(action_class(action)), [event])
        if self._runtime:  # the usual case, without the cost of a session
            return (await self._runtime.pipeline.accept(arrival))[0]
        async with self._session() as runtime:
            return (await runtime.pipeline.accept(arrival))[0]

    async def notify(self, agent: str, text: str, *, urgency: int = 3, topic: str | None = None) -> Notified:
        """Give the policy a nudge in an agent's name, with no wake. The topic is a label: the text decides repeats."""
        return await self._notify(agent, text, urgency, topic, "sending")

    async def _notify_unsent(self, agent: str, text: str, urgency: int, topic: str | None) -> Notified:
        """For a process without the sinks' secrets, which must leave the sending to others."""
        return await self._notify(agent, text, urgency, topic, "resting")

    async def _notify(self, agent: str, text: str, urgency: int, topic: str | None, mode: Mode) -> Notified:
        hosted = self._registry.agent(agent)
        check_event(Event(text, urgency=urgency, topic=topic))

        async def consider(turn: Turn) -> Notified:
            nudge = decisions.from_outside(turn, hosted, storable(text), urgency, topic)
            decision = (await runtime.pipeline.decider.consider(turn, [nudge]))[nudge.id]
            return Notified(
                nudge.id, decision.action, decision.reason, values.moment(decision.until, hosted.zone)
            )

        async with self._session(mode) as runtime:
            return await runtime.writer.call(consider)
