"""Handing the reactor an event."""

from datetime import datetime
from functools import cache
from typing import Any

from reactor.api.lifecycle import Lifecycle
from reactor.records import ActionClass, Event, action_class
from reactor.trigger import Trigger
from reactor.waking.intake import Arrival


@cache
def _emitting(action: ActionClass) -> Trigger:
    return Trigger("emit", action=action)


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
        arrival = Arrival(self._roster.agent(agent), "emit", _emitting(action_class(action)), [event])
        async with self._session() as runtime:
            [event_id] = await runtime.intake.accept(arrival)
        return event_id
