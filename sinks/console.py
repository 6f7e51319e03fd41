"""Prints messages."""

from reactor import values
from reactor.records import Message
from reactor.sinks.options import Routed


class Console(Routed):
    async def send(self, message: Message) -> None:
        head = f"[{message.at:%a %H:%M}] {message.agent or 'reactor'} (urgency {message.urgency})"
        print(values.printable(f"{head}: {message.text}").replace("\n", "\n    "), flush=True)
