"""Hears the buttons that people press under their messages."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NoReturn, Protocol, runtime_checkable

import anyio.lowlevel

from reactor.agents.registry import HostedRecipient
from reactor.delivery import buttons
from reactor.errors import ConfigError, describe
from reactor.kernel import asker
from reactor.model.protocols import Clock
from reactor.store.rows import Actor
from reactor.system import user_code

# Telegram keeps a press for only 150 seconds.
_SLOWEST_RESTART = 60

log = logging.getLogger("reactor")


@runtime_checkable
class ListeningSink(Protocol):
    """A sink that hears presses. Of those on one channel, the first listens for all."""

    channel: str
    poll: bool

    def attach(self, seats: Sequence["Seat"]) -> None:
        """Who is on its channel. The sequence grows as recipients are added."""

    async def listen(self) -> None:
        """Wait for some presses, and hand each to its seat. It is called again and again."""


@dataclass(frozen=True)
class Seat:
    """One recipient's place on a channel."""

    sink: ListeningSink
    recipient: str
    press: Callable[[str, str], Awaitable[str | None]]
    """Takes a button's data and the recipient. Gives the answer to show, or None if the button is not theirs."""


async def press_among(seats: Sequence[Seat], data: str) -> str:
    """Press a button for whoever got its message, since recipients may share a chat."""
    for seat in seats:
        if answer := await seat.press(data, seat.recipient):
            return answer
    return buttons.UNKNOWN


@dataclass(eq=False)
class Channel:
    name: str
    """The same in every process, and without a secret."""
    clock: Clock
    listener: ListeningSink
    seats: list[Seat] = field(default_factory=list)
    _problem: str | None = None

    async def run(self) -> NoReturn:
        """Listen until cancelled. Waiting for a press is no activity, so the reactor can still be idle."""
        asker.set(Actor.PERSON)  # even if a wake added this channel
        while True:
            await user_code.keep_trying(self.listener.listen, self.clock, _SLOWEST_RESTART, self._failed)
            self._problem = None
            await anyio.lowlevel.checkpoint()

    def _failed(self, error: Exception) -> None:
        if describe(error) != self._problem:
            self._problem = describe(error)
            log.warning("presses on %s are not heard: %s", self.name, self._problem)


class Inbound:
    """The channels of all recipients. It outlasts the runs of a reactor."""

    def __init__(self, clock: Clock, press: Callable[[str, str], Awaitable[str | None]]) -> None:
        self._clock = clock
        self._press = press
        self._channels: dict[str, Channel] = {}

    def add(self, person: HostedRecipient) -> None:
        sinks = [sink for sink in person.sinks.values() if isinstance(sink, ListeningSink)]
        polled = {name: channel.listener.poll for name, channel in self._channels.items()}
        if any(polled.setdefault(sink.channel, sink.poll) != sink.poll for sink in sinks):
            raise ConfigError("sinks that share a bot must agree on poll: turn it off in all, or in none")
        for sink in sinks:
            channel = self._channels.setdefault(sink.channel, Channel(sink.channel, self._clock, sink))
            channel.seats.append(Seat(sink, person.name, self._press))
            sink.attach(channel.seats)

    def remove(self, recipient: str) -> None:
        for channel in self._channels.values():
            channel.seats[:] = [seat for seat in channel.seats if seat.recipient != recipient]

    def unheard(self, heard: set[str]) -> list[Channel]:
        """The channels to poll that are not yet in `heard`. Their names are added to it."""
        new = [each for each in self._channels.values() if each.listener.poll and each.name not in heard]
        heard.update(channel.name for channel in new)
        return new
