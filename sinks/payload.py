"""How a message looks outside."""

from typing import Any

from reactor.model.records import Message
from reactor.text import one_line, storable


def record(message: Message) -> dict[str, Any]:
    names = ("agent", "text", "urgency", "topic", "kind", "recipient")
    return {"id": message.id, "at": message.at.isoformat(), **{n: getattr(message, n) for n in names}}


def title(message: Message, part: int = 1, parts: int = 1) -> str:
    words = ": ".join(filter(None, [message.agent or "reactor", message.topic]))
    return one_line(storable(words), 100) + (f" ({part}/{parts})" if parts > 1 else "")
