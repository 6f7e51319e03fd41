"""The buttons under a message, for any sink that can show them. `Reactor.press` acts on their data."""

from collections.abc import Callable
from dataclasses import dataclass

from reactor.model.records import Message
from reactor.store.rows import Kind


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    row: int
    suits: Callable[[str, str | None], bool]
    """By a message's kind and topic."""


def _can_be_rated(kind: str, topic: str | None) -> bool:
    return kind in (Kind.NUDGE, Kind.DIGEST)


# A digest and a notice pass a snooze and a mute, so those buttons would promise too much there.
BUTTONS = {
    "useful": Button("Useful", 0, _can_be_rated),
    "noise": Button("Noise", 0, _can_be_rated),
    "late": Button("Too late", 0, _can_be_rated),
    "snooze": Button("Snooze 1h", 1, lambda kind, topic: kind == Kind.NUDGE),
    "mute": Button("Mute topic", 1, lambda kind, topic: kind == Kind.NUDGE and bool(topic)),
    "approve": Button("Approve", 0, lambda kind, topic: kind == Kind.APPROVAL),
    "reject": Button("Reject", 0, lambda kind, topic: kind == Kind.APPROVAL),
}
LONGEST_DATA = 64


def buttons_for(message: Message) -> list[list[tuple[str, str]]]:
    """Rows of label and callback data. The data names only the message, since a topic would not fit."""
    rows: dict[int, list[tuple[str, str]]] = {}
    for action, button in BUTTONS.items():
        data = f"{action}:{message.id}"
        if button.suits(message.kind, message.topic) and len(data.encode()) <= LONGEST_DATA:
            rows.setdefault(button.row, []).append((button.label, data))
    return [rows[number] for number in sorted(rows)]


def read_press(data: object) -> tuple[str, str] | None:
    """The action and the message's id, if the data could be one of ours."""
    if not (isinstance(data, str) and len(data) <= LONGEST_DATA and data.isascii()):
        return None
    action, _, message = data.partition(":")
    return (action, message) if action in BUTTONS and message.isalnum() else None
