"""Hears what comes back from people through their sinks: pressed buttons, and words."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn, Protocol, TypeGuard, runtime_checkable

import anyio
import anyio.lowlevel

from reactor.agents.registry import HostedRecipient
from reactor.attention import problems
from reactor.delivery import buttons
from reactor.delivery.receipts import another_works
from reactor.delivery.words import Words
from reactor.errors import ConfigError, NoAnswer, SinkError, describe, log_failure
from reactor.kernel import Turn, Writer, asker
from reactor.model.protocols import Clock
from reactor.store.rows import Actor, ProblemKind, ProblemRow
from reactor.system import logs, user_code
from reactor.text import clip

# Telegram keeps a press for only 150 seconds.
_SLOWEST_RESTART = 60

log = logging.getLogger("reactor")


class Conflict(SinkError):
    """Another program takes what comes on this channel. Only the person can mend that, so they are told at once."""


@runtime_checkable
class ListeningSink(Protocol):
    """A sink that hears presses, and perhaps words. Of those on one channel, the first listens for all."""

    channel: str
    poll: bool

    def attach(self, seats: Sequence["Seat"]) -> None:
        """Who is on its channel. The sequence grows as recipients are added."""

    async def listen(self) -> None:
        """Wait for some presses or words, and hand each to its seat. It is called again and again."""


def _listens(sink: object) -> TypeGuard[ListeningSink]:
    return hasattr(sink, "channel") and isinstance(sink, ListeningSink)  # the second alone is slow


class Ears(Protocol):
    """What acts on presses and words. When a method returns, all is stored; if it raises, nothing is."""

    async def press(self, data: str, recipient: str, key: str | None = None) -> str | None:
        """Return the answer to show, or None if the button is not theirs. Presses with one key count once."""

    async def hear(self, words: Words, seats: Sequence["Seat"]) -> None:
        """Take words from whichever of these got the message replied to, else the first. An answer is queued."""

    def menu(self) -> list[tuple[str, str]]:
        """Return each command that can be typed, without its slash, and what it does."""


@dataclass(frozen=True)
class Seat:
    """One recipient's place on a channel."""

    sink: ListeningSink
    name: str
    """The sink's."""
    person: HostedRecipient
    ears: Ears


async def press_among(seats: Sequence[Seat], data: str, key: str | None = None) -> str:
    """Press a button for whoever got its message, since recipients may share a chat."""
    for seat in seats:
        if answer := await seat.ears.press(data, seat.person.name, key):
            return answer
    return buttons.UNKNOWN


@dataclass(eq=False)
class Channel:
    name: str
    """The same in every process, and without a secret."""
    clock: Clock
    listener: ListeningSink
    seats: list[Seat] = field(default_factory=list)
    listening: anyio.CancelScope | None = None
    """While this process listens, or waits for its turn to."""
    _problem: str | None = None

    def close(self) -> None:
        if self.listening:
            self.listening.cancel()

    async def run(self, writer: Writer) -> NoReturn:
        """Listen until cancelled. Waiting for a press is no activity, so the reactor can still be idle."""
        asker.set(Actor.PERSON)  # even if a wake added this channel
        logs.subject.set(logs.concerning(None, None))
        failed, first = partial(self._failed, writer), True
        while True:
            await user_code.keep_trying(self.listener.listen, self.clock, _SLOWEST_RESTART, failed)
            if first or self._problem:  # an earlier run may have left a problem
                writer.post(self._record, None)
            first, self._problem = False, None
            await anyio.lowlevel.checkpoint()

    def _failed(self, writer: Writer, error: Exception) -> None:
        if describe(error) != self._problem:
            self._problem = describe(error)
            people = {seat.person.name for seat in self.seats}
            with logs.about(logs.concerning(None, people.pop() if len(people) == 1 else None)):
                if not log.hasHandlers():  # a terminal gets this line, and a host the exception
                    log.warning("nothing is heard on %s: %s", self.name, self._problem)
                log_failure(error, f"listening on {self.name}")
        writer.post(self._record, error)

    async def _record(self, turn: Turn, errors: Sequence[Exception | None]) -> None:
        """Keep each seat's problem. With no network the sink is down too, so only another sink can tell of that."""
        rows = [problems.of_recipient(ProblemKind.POLLER, seat.person.name, seat.name) for seat in self.seats]
        if not (error := errors[-1]):
            await problems.clear(turn, *rows)
            return
        for seat, row in zip(self.seats, rows, strict=True):
            text = f"The sink {seat.name!r} does not hear buttons or replies: {clip(describe(error), 300)}"
            if isinstance(error, Conflict):
                await _tell_now(turn, row, text)
                continue
            problem = await problems.report(turn, row, text)
            if problems.has_lasted(problem) and (
                not isinstance(error, NoAnswer) or await another_works(turn, seat.person, seat.name)
            ):
                problems.tell(turn, problem)


async def _tell_now(turn: Turn, row: ProblemRow, text: str) -> None:
    """Tell a problem once, even if the sink already has one that was told with another cause."""
    await problems.clear(turn, *(old for old in await problems.stored(turn, [row]) if old.text != text))
    problems.tell(turn, await problems.report(turn, row, text))


class Inbound:
    """The channels of all recipients. It outlasts the runs of a reactor."""

    def __init__(self, clock: Clock, ears: Ears) -> None:
        self._clock = clock
        self._ears = ears
        self._channels: dict[str, Channel] = {}
        self._changed: set[Channel] = set()

    def check(self, sinks: Iterable[object], recipient: str) -> None:
        """Refuse sinks that could not join their channels in the place of those that a recipient has."""
        polled: dict[str, bool] = {}
        for sink in (each for each in sinks if _listens(each)):
            channel = self._channels.get(sink.channel)
            if channel and any(seat.person.name != recipient for seat in channel.seats):
                polled.setdefault(sink.channel, channel.listener.poll)
            if polled.setdefault(sink.channel, sink.poll) != sink.poll:
                raise ConfigError("sinks that share a bot must agree on poll: turn it off in all, or in none")

    def add(self, person: HostedRecipient) -> None:
        for name, sink in person.sinks.items():
            if _listens(sink):
                channel = self._channels.setdefault(sink.channel, Channel(sink.channel, self._clock, sink))
                channel.seats.append(Seat(sink, name, person, self._ears))
                sink.attach(channel.seats)
                self._changed.add(channel)

    def remove(self, person: HostedRecipient) -> None:
        """Take a person off their channels. One that nobody is on any more is closed."""
        for sink in person.sinks.values():
            if _listens(sink) and (channel := self._channels.get(sink.channel)):
                channel.seats[:] = [seat for seat in channel.seats if seat.person is not person]
                if not channel.seats:
                    self._changed.discard(self._channels.pop(channel.name))
                    channel.close()

    def unheard(self, *, afresh: bool) -> list[Channel]:
        """Return the channels to poll that have gained a seat since the last call, or `afresh` all of them."""
        channels, self._changed = self._channels.values() if afresh else self._changed, set()
        return [channel for channel in channels if channel.listener.poll and not channel.listening]
