"""A case, and the file that holds one on each line."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec

from reactor import values
from reactor.errors import ConfigError
from reactor.model.records import LONGEST_TEXT, Event
from reactor.system import text_file
from reactor.text import storable, suggest
from reactor.waking.intake import check_event

OWN = "cases.jsonl"
STARTER = Path(__file__).with_name("starter.jsonl")
EXAMPLE = '{"task": "Is the freezer cold?", "seen": "freezer: -2 C", "want": "tell", "says": ["-2"]}'

Want = Literal["silent", "tell", "alarm"]

# Blank lines and comments, and the brackets and commas of a file that was saved as one JSON list.
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff]|(?:#|//).*)*")
_SLIPS = (
    (r"[{,:]\s*[“”„‘’']", 'Use straight double quotes (").'),
    (r",\s*[}\]]", "Remove the comma before the closing bracket."),
    (r'\\[^"\\/bfnrtu]', r"Write a backslash as \\."),
)


class Seen(msgspec.Struct, frozen=True, omit_defaults=True):
    """An event of a case."""

    text: str
    topic: str | None = None
    urgency: int | None = None
    data: Any = None
    deadline: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    untrusted: bool = False

    def as_event(self) -> Event:
        return Event(**msgspec.structs.asdict(self))


class Case(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A task and what it has seen, or events; and what should come of that."""

    want: Want
    task: str = ""
    seen: str | None = None
    events: tuple[Seen, ...] = ()
    never: tuple[str, ...] = ()
    says: tuple[str, ...] = ()
    """A message names the finding if it has one of these."""
    agent: str | None = None
    source: str | None = None
    """The task or trigger whose settings apply."""
    at: datetime | None = None
    rating: str | None = None
    """The id of the rating that gives its answer, and that its prompt must not show."""
    note: str = ""
    line: int = 0

    @property
    def situation(self) -> str:
        """What the engine has before it. Two cases with the same are duplicates."""
        return json.dumps([self.task, self.seen, [(each.text, each.data) for each in self.events]])

    @property
    def summary(self) -> str:
        return " | ".join(filter(None, [self.task, self.seen, *(each.text for each in self.events)]))


def read_cases(path: Path) -> list[Case]:
    advice = f"Write a case on each line of it, such as {EXAMPLE}"
    text = text_file.read(path, if_large="Split it, and name one part at a time.", if_missing=advice)
    cases = []
    for line, fields in _objects(path, re.sub(r"\r\n?", "\n", text)):
        try:
            cases.append(_case(fields, line))
        except (ConfigError, msgspec.ValidationError) as error:
            raise ConfigError(f"{path}, line {line}: {str(error).replace('`$.', '`')}") from None
    return cases


def as_line(case: Case) -> bytes:
    """Write a case for people to read. What would end a line in an editor, or steer a terminal, is escaped."""
    text = json.dumps(msgspec.to_builtins(case), ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text).encode() + b"\n"


def append_lines(path: Path, lines: Sequence[bytes]) -> None:
    """Add to a file of cases. A new one is private, since events may hold mail."""
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.seek(max(0, file.tell() - 1))
            gap = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(gap + b"".join(lines))
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}. Name another file.") from None


def _objects(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Give each JSON value with the line on which it starts. One may take several lines."""
    decoder, start, end, line = json.JSONDecoder(strict=False, object_pairs_hook=_each_key_once), 0, 0, 1
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            fields, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            near = text[start : error.pos + 2]
            fix = next((fix for sign, fix in _SLIPS if re.search(sign, near[-12:])), f"A case is: {EXAMPLE}")
            where = f"column {error.colno}" + (f" of line {error.lineno}" if error.lineno > line else "")
            problem = f"not JSON ({error.msg.removesuffix(' at')} at {where})"
            raise ConfigError(f"{path}, line {line}: {problem}. {fix}") from None
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{path}, line {line}: {error}") from None
        yield line, fields


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ConfigError(f"the key {key[:40]!r} is given twice. Keep one.")
        found[key] = value
    return found


def _case(given: object, line: int) -> Case:
    fields = _known(given, [name for name in Case.__struct_fields__ if name != "line"])
    want = str(fields.get("want", "")).strip().lower()
    if want not in get_args(Want):
        raise ConfigError(f'"want" must be "silent", "tell" or "alarm", not {want[:40]!r}')
    for key in ("never", "says"):
        fields[key] = [each for each in _listed(fields.get(key, [])) if str(each).strip()]
    events = [{"text": each} if isinstance(each, str) else each for each in _listed(fields.get("events", []))]
    fields["events"] = [_known(each, Seen.__struct_fields__) for each in events]
    case = msgspec.convert(fields | {"want": want, "line": line}, Case)
    _check(case)
    return case


def _known(given: object, keys: Sequence[str]) -> dict[str, Any]:
    """Return an object's fields, without those that are null."""
    if not isinstance(given, dict):
        raise ConfigError(f"expected an object in braces, such as {EXAMPLE}")
    fields = _each_key_once([(key.strip().lower(), value) for key, value in given.items()])
    for key in fields:
        if key not in keys:
            fix = suggest(key, keys) or f" There are: {', '.join(keys)}."
            raise ConfigError(f"unknown key {key[:40]!r}.{fix}")
    return {key: _storable(value) for key, value in fields.items() if value is not None}


def _storable(value: Any) -> Any:
    return storable(value) if isinstance(value, str) else value


def _listed(value: Any) -> list[Any]:
    return list(map(_storable, value)) if isinstance(value, list) else [value]


def _check(case: Case) -> None:
    if case.events and case.seen is not None:
        raise ConfigError('a case has "seen" or "events", not both')
    if not case.events and (case.seen is None or not case.task.strip()):
        raise ConfigError(f'a case needs "task" and "seen", or "events". For example: {EXAMPLE}')
    if len(case.task) > LONGEST_TEXT:
        raise ConfigError(f'"task" may have at most {LONGEST_TEXT} characters')
    if case.at and not 1971 <= case.at.year <= 9000:
        raise ConfigError(f'the year of "at" is out of range: {case.at.year}')
    if case.source is not None:
        values.label(case.source, '"source"', 100)
    for each in case.events:
        check_event(each.as_event())
