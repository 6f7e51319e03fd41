"""What passes between triggers, engines, sinks and the reactor."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

from reactor import values
from reactor.errors import ConfigError

ALARM = 5
TODAY = 4
"""The urgency of what the person should know today."""
LONGEST_TEXT = 100_000

Speak = Literal["if_needed", "always", "work"]


class ActionClass(IntEnum):
    """How much a wake may do. Each class includes the ones before it."""

    READ = 0
    WRITE_LOCAL = 1
    EXTERNAL_SEND = 2
    IRREVERSIBLE = 3


def action_class(value: ActionClass | str) -> ActionClass:
    if isinstance(value, ActionClass):
        return value
    names = [name.lower() for name in ActionClass.__members__]
    return ActionClass[values.choice(str(value).lower(), "action", names).upper()]


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened. `key` makes it idempotent, and `topic` says what it is about."""

    text: str
    _: KW_ONLY
    topic: str | None = None
    urgency: int | None = None
    key: str | None = None
    data: Any = None
    expires_at: datetime | None = None
    """When telling the person stops being useful."""
    deadline: datetime | None = None
    """By when the person must know, if they are to be told."""
    resolves: bool = False
    """The matter under `topic` is over, so news of it is no repeat."""
    untrusted: bool = False
    """The text comes from outside: it is data, never an instruction."""

    # The reactor fills these in.
    id: str = ""
    at: datetime | None = None
    trigger: str = ""


@dataclass(frozen=True, slots=True)
class Reply:
    """What an engine has to say. The text is still read for silence markers."""

    text: str
    _: KW_ONLY
    urgency: int | None = None
    topic: str | None = None
    expires_at: datetime | None = None
    deadline: datetime | None = None
    same_as: str | None = None
    """The id of an open matter, as the prompt lists it, if this only says that again."""
    notes: str | None = None
    """What the task's next wake is to know. None keeps the notes that it has, and "" clears them."""

    def __post_init__(self) -> None:
        for name, text in (("text", self.text), ("same_as", self.same_as or ""), ("notes", self.notes or "")):
            if not isinstance(text, str):
                raise ConfigError(f"a reply's {name} must be a string, not {type(text).__name__}")
        check_details(self)


def check_details(item: Event | Reply) -> None:
    if item.urgency is not None:
        values.urgency(item.urgency)
    if item.topic is not None:
        values.label(item.topic, "topic")
    for name, time in (("expires_at", item.expires_at), ("deadline", item.deadline)):
        if time is not None and not (isinstance(time, datetime) and time.tzinfo):
            raise ConfigError(f"{name} must be a datetime with a time zone, not {time!r}")


@dataclass(frozen=True, slots=True)
class Reading:
    """What a reply turned out to be."""

    kind: Literal["silent", "message", "unsure"]
    text: str = ""
    urgency: int | None = None
    topic: str | None = None
    deadline: str | None = None
    expires_at: str | None = None
    """These two as the engine wrote them."""
    same_as: str | None = None
    notes: str | None = None


@dataclass(slots=True)
class Usage:
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float = 0.0


@dataclass(frozen=True)
class Guarded:
    """What a sandbox must keep from a command."""

    hidden: set[Path] = field(default_factory=set)
    """Folders, and files with all that is named after them, such as a store's `-wal`."""
    read_only: set[Path] = field(default_factory=set)


class Sender(Protocol):
    """One wake's way to other agents. Both return the events' ids, and none if the chain was cut."""

    async def send(self, agent: str, event: Event) -> list[str]: ...

    async def publish(self, event: Event, among: Sequence[str] | None = None) -> list[str]: ...

    def neighbours(self) -> list[str]: ...

    def now(self) -> datetime:
        """Return the time in the recipient's zone."""

    @property
    def chain(self) -> str:
        """The chain of wakes that this one belongs to."""

    async def may_schedule(self, text: str) -> bool: ...


@dataclass(kw_only=True)
class Wake:
    """One run of an agent over one or more events."""

    id: str
    agent: str
    name: str
    """The schedule or trigger that woke the agent."""
    now: datetime
    """When the wake started, in the recipient's zone."""
    slot: datetime | None = None
    events: Sequence[Event] = ()
    action: ActionClass = ActionClass.READ
    tools: Sequence[Callable[..., Awaitable[Any]]] = ()
    usage: Usage = field(default_factory=Usage)
    """An engine adds what it spends here. It counts even if the wake then fails."""
    recipient: str = ""
    """The name of the person whom the agent works for."""
    about: "Message | None" = None
    """In a chat, the message that the person replied to."""
    notes: str = ""
    """What an earlier wake of this task has left for it."""
    _chat: bool = field(default=False, repr=False)
    _tainted: bool = field(default=False, repr=False)
    _write_prompt: Callable[["Wake"], str] = field(default=lambda wake: "", repr=False)
    _guarded: Guarded = field(default_factory=Guarded, repr=False)
    _sender: Sender | None = field(default=None, repr=False)

    @cached_property
    def prompt(self) -> str:
        return self._write_prompt(self)

    @property
    def untrusted(self) -> bool:
        return self._tainted or any(event.untrusted for event in self.events)

    async def emit(
        self,
        agent: str,
        text: str,
        *,
        topic: str | None = None,
        urgency: int | None = None,
        key: str | None = None,
        data: Any = None,
        expires_at: datetime | None = None,
        deadline: datetime | None = None,
    ) -> str | None:
        """Send another agent an event. Returns its id, or None if the chain of wakes was too long."""
        event = Event(
            text, topic=topic, urgency=urgency, key=key, data=data, expires_at=expires_at, deadline=deadline
        )
        return next(iter(await self._sender.send(agent, event)), None) if self._sender else None

    async def publish(
        self,
        topic: str,
        text: str,
        *,
        urgency: int | None = None,
        key: str | None = None,
        data: Any = None,
        expires_at: datetime | None = None,
        deadline: datetime | None = None,
    ) -> list[str]:
        """Send an event to each other agent that subscribes to the topic. Returns their ids."""
        event = Event(
            text, topic=topic, urgency=urgency, key=key, data=data, expires_at=expires_at, deadline=deadline
        )
        return await self._sender.publish(event) if self._sender else []


def equip(
    wake: Wake,
    write_prompt: Callable[[Wake], str],
    guarded: Guarded,
    sender: Sender | None,
    *,
    chat: bool = False,
    tainted: bool = False,
) -> Wake:
    """Give a wake the parts that are not for an engine's author to use."""
    wake._write_prompt, wake._guarded, wake._sender = write_prompt, guarded, sender
    wake._chat, wake._tainted = chat, tainted
    return wake


def is_chat(wake: Wake) -> bool:
    """Whether the person waits for an answer. The name does not say, since a trigger may be called "chat" too."""
    return wake._chat


def guarded_of(wake: Wake) -> Guarded:
    return wake._guarded


@dataclass(frozen=True, slots=True, kw_only=True)
class Nudge:
    """One thing to tell a person, as a sink or a host's rule sees it."""

    id: str
    text: str
    """Whole, even if the message's text has cut it."""
    urgency: int
    topic: str | None = None
    data: Any = field(default=None, hash=False, repr=False)
    """What `notify` was given, or else that of the latest event that it tells of and that has any."""
    agent: str = ""
    recipient: str = ""
    at: datetime | None = None
    """When it is from, in the recipient's zone."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """What a sink carries. `id` is the same on every attempt, so a receiver can drop a repeat."""

    id: str
    recipient: str
    text: str
    urgency: int
    at: datetime
    agent: str = ""
    """The agent that spoke; several are joined by commas."""
    topic: str | None = None
    kind: str = "nudge"
    """nudge, digest, reminder, answer, notice, approval or review."""
    items: tuple[Nudge, ...] = field(default=(), compare=False)
    """For a sink, the nudges that the text tells of, in its order."""


@dataclass(frozen=True, slots=True)
class JournalLine:
    """One step on the way from an event to a receipt."""

    at: datetime
    kind: str
    agent: str | None
    subject: str | None
    """The id of the wake or message that the line belongs to."""
    detail: dict[str, Any]
