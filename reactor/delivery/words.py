"""What passes between the reactor and a sink through which a person can talk back."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NoReturn, Protocol, runtime_checkable

import anyio

from reactor.model.protocols import Sink


@dataclass(frozen=True, slots=True)
class Sent:
    """A sink's `send` may return this, so that a reply can be tied to its message."""

    refs: Sequence[str]
    """The service's name for each part of the message. No other message of this person has one of them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Words:
    """What a person has said."""

    text: str
    """Their own words. It may be empty if they only forwarded something."""
    quoted: str = ""
    """What they forwarded or quoted. It is untrusted, and never a command."""
    key: str | None = None
    """Words with the same key are handled once."""
    reply_to: str | None = None
    """One of the `refs` of the message that they replied to."""
    replied_text: str = ""
    """That message's text. It counts as quoted if the message is none of ours."""
    age: float = 0
    """The seconds for which the words waited at the service."""


@runtime_checkable
class TypingSink(Protocol):
    async def show_typing(self) -> NoReturn:
        """Show that an answer is being written, until cancelled. It raises nothing else."""


@asynccontextmanager
async def typing_shown(sinks: Mapping[str, Sink], only: str | None) -> AsyncIterator[None]:
    """Show that an answer is being written: where the person has spoken, or else wherever that can be shown."""
    async with anyio.create_task_group() as group:
        for name, sink in sinks.items():
            if only in (None, name) and isinstance(sink, TypingSink):
                group.start_soon(sink.show_typing)
        yield
        group.cancel_scope.cancel()
