"""Makes a wake without a reactor, to call an engine with."""

import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, cast
from zoneinfo import ZoneInfo

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.errors import ConfigError
from reactor.kernel import Writer
from reactor.model.records import ActionClass, Event, Guarded, Message, Wake, action_class, equip
from reactor.safety.approval_requests import WAITS
from reactor.store.rows import EventRow
from reactor.tools import permissions
from reactor.tools.base import Binding, Function, Tool, Toolset
from reactor.waking import prompt
from reactor.waking.intake import checked_data
from reactor.waking.prompt_instructions import OPENINGS

_ROOM_FOR_ALL = 10**9


def make_wake(
    *events: Event | str,
    tools: Iterable[Callable[..., Any]] = (),
    action: ActionClass | str = ActionClass.IRREVERSIBLE,
    agent: str = "test",
    name: str = "emit",
    recipient: str = DEFAULT_RECIPIENT,
    now: datetime | None = None,
    notes: str = "",
    about: Message | None = None,
) -> Wake:
    """Make a wake over these events, with a prompt and with `tools` as an engine gets them.

    `action` leaves out the tools above it. A call that needs approval answers that it waits, and does not run.
    """
    now = now or datetime.now(UTC)
    if now.tzinfo is None:
        raise ConfigError("now must be a datetime with a time zone")
    given = [Event(each) if isinstance(each, str) else each for each in events]
    rows = [_row(event, f"e{number}", agent, name, now) for number, event in enumerate(given, 1)]
    wake = Wake(
        id="w1",
        agent=agent,
        name=name,
        now=now,
        events=[_as_stored(event, row, now) for event, row in zip(given, rows, strict=True)],
        action=action_class(action),
        recipient=recipient,
        about=about,
        notes=notes,
    )
    wake.tools = _offered(tools, wake)
    return equip(wake, partial(_write_prompt, rows), Guarded(), None)


def _row(event: Event, id: str, agent: str, source: str, now: datetime) -> EventRow:
    data = checked_data(event)
    return EventRow(
        id=id,
        wake_id="w1",
        agent=agent,
        source=source,
        at=now.timestamp(),
        text=event.text,
        data=data,
        untrusted=int(event.untrusted),
    )


def _as_stored(event: Event, row: EventRow, now: datetime) -> Event:
    data = None if row.data is None else json.loads(row.data)
    return replace(
        event, data=data, id=event.id or row.id, at=event.at or now, trigger=event.trigger or row.source
    )


def _write_prompt(rows: list[EventRow], wake: Wake) -> str:
    sections = {
        "Task": prompt.ON_EVENTS,
        "Your notes": prompt.own_notes(wake.notes),
        "Now": prompt.local_time(wake),
        "Seen": prompt.listed_events(rows, wake.events, _ROOM_FOR_ALL),
    }
    return prompt.assemble(OPENINGS["if_needed"], wake, sections)


class _NoJournal:
    """Takes the writer's place, since a function's call uses that only for its line in the journal."""

    def post(self, *args: object) -> None:
        pass


async def _ask(tool: str, arguments: dict[str, Any]) -> str:
    return WAITS


def _offered(functions: Iterable[Callable[..., Any]], wake: Wake) -> list[Callable[..., Awaitable[Any]]]:
    writer = cast(Writer, _NoJournal())
    binding = Binding(wake.agent, ZoneInfo("UTC"), writer, wake.action, Guarded(), wake.untrusted, ask=_ask)
    tools: list[Tool] = []
    for function in functions:
        if isinstance(function, Toolset):
            raise ConfigError(f"{type(function).__name__} needs a running reactor; make_wake takes functions")
        tools += Function(function).tools(binding)
    return [permissions.offer(tool, binding) for tool in tools if tool.action <= wake.action]
