"""Fits events and context into the room that a prompt has for them, an agent's `prompt_chars`."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reactor.store.rows import EventRow

_DATA_SHARE = 6
"""An event's text is always read whole. Its data is sure of this fraction of the room, and gets what is left over."""
_AROUND_TEXT, _AROUND_DATA = 40, 45
_LEAST_TEXT = 500


class Excerpt(NamedTuple):
    """Lines of one item of a task's context."""

    name: str
    lines: list[str]
    trusted: bool = False


@dataclass(frozen=True)
class Part:
    """As much of a task's context as one prompt holds."""

    excerpts: Sequence[Excerpt] = ()
    number: int = 1
    of: int = 1


NO_CONTEXT = Part()


def quoted(text: str) -> str:
    """A JSON string. With no raw `<` or line break in it, it cannot close a fence or start a section."""
    string = json.dumps(text, ensure_ascii=False)
    return re.sub("[<\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", string)


def _length(text: str, *, trusted: bool) -> int:
    return len(text if trusted else quoted(text))


def fitting(text: str, room: int, *, trusted: bool) -> str:
    """Return the start of a text that takes at most that room in a prompt. It ends between words if it can."""
    start = text[:room]
    while (length := _length(start, trusted=trusted)) > room and start:
        start = start[: len(start) * room // length]
    gap = max(start.rfind(" "), start.rfind("\n"))
    return start[: gap + 1] if len(start) < len(text) and gap > len(start) / 2 else start


def _around(event: EventRow) -> int:
    marks = _length(f"{event.source}{event.topic or ''}", trusted=not event.untrusted)
    return marks + _AROUND_TEXT + (_AROUND_DATA if event.data else 0)


def shown_text(event: EventRow, room: int) -> str:
    """Return what a prompt holds of an event's text. That is all of it, unless it is too long even alone."""
    return fitting(event.text, max(_LEAST_TEXT, room - _around(event)), trusted=not event.untrusted)


def most_data(room: int) -> int:
    """Return how much of an event's data counts towards its size."""
    return room // _DATA_SHARE


def data_size(event: EventRow, room: int) -> int:
    share = most_data(room)
    return min(share, _length(event.data[:share], trusted=not event.untrusted)) if event.data else 0


def size(event: EventRow, room: int) -> int:
    """Return the room that an event needs."""
    return _around(event) + _length(event.text, trusted=not event.untrusted) + data_size(event, room)


def in_parts(context: Sequence[Excerpt], room: int, most: int) -> tuple[list[Part], bool]:
    """Divide a task's context among at most so many prompts. Also says whether some of it is left over."""
    parts: list[list[Excerpt]] = [[]]
    free = room
    for name, lines, trusted in context:
        parts[-1].append(Excerpt(name, [], trusted))
        for line in lines:
            while True:
                piece = fitting(line, room - 1, trusted=trusted)
                if (needed := _length(piece, trusted=trusted) + 1) > free:
                    if len(parts) == most:
                        return _numbered(parts), True
                    if not parts[-1][-1].lines:
                        parts[-1].pop()
                    parts.append([Excerpt(name, [], trusted)])
                    free = room
                parts[-1][-1].lines.append(piece)
                free -= needed
                if not (line := line[len(piece) :]):
                    break
    return _numbered(parts), False


def _numbered(parts: list[list[Excerpt]]) -> list[Part]:
    return [Part(excerpts, number, len(parts)) for number, excerpts in enumerate(parts, 1)]
