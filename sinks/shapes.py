"""How a message looks outside."""

from typing import Any

from reactor import values
from reactor.records import Message


def record(message: Message) -> dict[str, Any]:
    names = ("agent", "text", "urgency", "topic", "kind", "recipient")
    return {"id": message.id, "at": message.at.isoformat(), **{n: getattr(message, n) for n in names}}


def title(message: Message) -> str:
    words = ": ".join(filter(None, [message.agent or "reactor", message.topic]))
    return values.one_line(values.storable(words), 100)
