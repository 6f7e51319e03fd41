"""A command as a source: the cursor goes in, and a line of JSON comes out for each event."""

import json
from datetime import datetime
from typing import Any

import msgspec

from reactor.errors import ConfigError
from reactor.model.records import Event, Guarded
from reactor.model.when import read_limits
from reactor.system.program import Program
from reactor.text import quotable
from reactor.waking.intake import check_event


class _Line(msgspec.Struct):
    """Other fields are kept as the event's data, unless it has that."""

    text: str | None = None
    topic: str | None = None
    urgency: int | None = None
    key: str | int | None = None
    data: Any = None
    deadline: str | None = None
    expires_at: str | None = None
    resolves: bool = False
    cursor: Any = msgspec.UNSET


async def ask(program: Program, cursor: Any, now: datetime) -> tuple[list[Event], Any]:
    """Run the command. One bad line fails the look, so the cursor stays and nothing is lost."""
    output = await program.output(program.argv, Guarded(), stdin=json.dumps(cursor) + "\n")
    events = []
    for number, text in enumerate(output.split("\n"), 1):
        if not text.strip():
            continue
        try:
            fields = json.loads(text)
            line = msgspec.convert(fields, _Line)
            if line.text is not None or line.cursor is msgspec.UNSET:
                events.append(_event(line, fields, now))
        except (ValueError, RecursionError) as error:
            raise ConfigError(
                f"line {number} of what {program.argv[0]!r} printed cannot be used: "
                f"{quotable(str(error), program.secrets())}. "
                'Each line must be JSON such as {"text": "It is done"} or {"cursor": 7}'
            ) from None
        cursor = cursor if line.cursor is msgspec.UNSET else line.cursor
    return events, cursor


def _event(line: _Line, fields: dict[str, Any], now: datetime) -> Event:
    deadline, expires_at = read_limits(line.deadline, line.expires_at, now)
    others = {name: value for name, value in fields.items() if name not in _Line.__struct_fields__}
    event = Event(
        line.text or "",
        topic=line.topic,
        urgency=line.urgency,
        key=None if line.key is None else str(line.key),
        data=(others or None) if line.data is None else line.data,
        deadline=deadline,
        expires_at=expires_at,
        resolves=line.resolves,
    )
    check_event(event)
    return event
