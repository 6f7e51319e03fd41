"""Reads what an engine has returned."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from reactor.errors import ConfigError, EngineError
from reactor.model import records
from reactor.model.records import Reading, Reply, Wake
from reactor.model.when import END_OF_DAY, MORNING, read_when
from reactor.silence.tool_markup import without_tool_calls
from reactor.text import clip, storable
from reactor.waking.nudges import Answer

_SILENCE = Answer(Reading("silent"))


def read(reply: object, reader: Callable[[str], Reading], wake: Wake) -> Answer:
    if reply is None:
        return _SILENCE
    if isinstance(reply, str):
        reply = Reply(reply)
    if not isinstance(reply, Reply):
        raise EngineError(f"an engine returns a Reply, a string or None, not {type(reply).__name__}")
    raw = storable(reply.text)
    reading, now = _without_tool_calls(reader(raw), reader, wake), wake.now
    reading = replace(
        reading,
        text=storable(reading.text),
        urgency=reply.urgency or reading.urgency,
        same_as=reply.same_as or reading.same_as,
        notes=reading.notes if reply.notes is None else reply.notes,
    )
    return Answer(
        reading,
        clip(raw, records.LONGEST_TEXT),
        reply.topic,
        expires_at=reply.expires_at or _written_time(reading.expires_at, now, END_OF_DAY),
        deadline=reply.deadline or _written_time(reading.deadline, now, MORNING),
    )


def _without_tool_calls(reading: Reading, reader: Callable[[str], Reading], wake: Wake) -> Reading:
    """Take printed tool calls out of a reply. If it says nothing else, the task was not done, and the wake fails."""
    if reading.kind == "silent":
        return reading
    if (words := without_tool_calls(reading.text, [tool.__name__ for tool in wake.tools])) == reading.text:
        return reading
    if (rest := reader(words)).kind == "silent":
        raise EngineError("the model printed a tool call as text; its server may not know this model's calls")
    given = {name: value for name, value in asdict(rest).items() if value is not None}
    return replace(reading, **given)


def _written_time(text: str | None, now: datetime, usual: timedelta) -> datetime | None:
    """Read a time that a model gave. One that is unclear or past is a slip, which must not cost the message."""
    with suppress(ConfigError):
        if text and (found := read_when(text, now, "", usual=usual)) > now:
            return found
    return None
