"""How the rest of the reactor takes part in a wake's life, without the stages importing it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from reactor.agents.registry import HostedAgent
from reactor.attention.state import Attention
from reactor.kernel import Turn
from reactor.store.rows import EventRow, NotesRow, NudgeRow, NudgeState, SwitchRow
from reactor.store.wake import Refusal, WakeRow, is_untrusted
from reactor.tools.base import Binding
from reactor.waking.chat import Talk
from reactor.waking.examples import Example
from reactor.waking.prompt_room import NO_CONTEXT, Part


@dataclass(slots=True)
class Claim:
    """A wake that this process has taken, with all that its run needs from the store."""

    agent: HostedAgent
    wake: WakeRow
    events: Sequence[EventRow]
    attention: Attention
    nudge_states: Mapping[str, NudgeState]
    """By id, of the nudges that `attention` recalls."""
    notes: NotesRow | None = None
    rated: Sequence[Example] = ()
    """What the person has rated lately. A prompt shows a few of these."""
    talk: Talk | None = None
    """For a chat."""
    new_notes: str | None = None
    """To be stored if the wake completes."""
    context: Sequence[tuple[str, str]] = ()
    binding: Binding | None = None
    digest: str | None = None
    """Of the context, to be remembered if the wake completes."""
    part: Part = NO_CONTEXT
    """What the next prompt holds of the context."""
    prompted: bool = False
    """The engine has read a prompt. One that reads only `wake.events` has all of them without one."""
    sent: bool = False
    """It has sent another agent an event."""
    asked: bool = False
    """It has wanted a call that needs the person's approval."""
    engine_began: bool = False
    """The latest attempt has got as far as its engine."""

    @property
    def untrusted(self) -> bool:
        return is_untrusted(self.wake.options, self.events)

    @property
    def current_notes(self) -> str:
        """With what it has written after an earlier part of its context."""
        stored = self.notes.text if self.notes else ""
        return stored if self.new_notes is None else self.new_notes

    @property
    def acted(self) -> bool:
        """Whether it has run a tool that reaches outside."""
        return bool(self.binding and self.binding.acted)


@dataclass(slots=True)
class Ending:
    """A wake that has ended for good."""

    agent: HostedAgent
    wake: WakeRow
    events: Sequence[EventRow]
    output: str = ""
    error: str | None = None
    passing: bool = False
    """The error is a passing fault, which says nothing about the task."""
    stopped: bool = False
    """The gate has stopped it, which says nothing about the engine."""


class Results(NamedTuple):
    nudges: list[NudgeRow]
    endings: list[Ending]


Admission = Callable[[Turn, Sequence[WakeRow]], Awaitable[dict[str, Refusal]]]
"""Says which wakes may not start now, by id, and why."""

Listener = Callable[[Turn, Sequence[Ending]], Awaitable[None]]


class Slots(Protocol):
    """The calendar's side of a wake that came from a schedule."""

    def fired(self, turn: Turn, wake: WakeRow) -> None: ...

    async def missed(self, turn: Turn, wake: WakeRow, reason: str | None) -> None:
        """Without a reason, the wake could not start by its `start_by`."""

    async def condition_holds(self, wake: WakeRow) -> bool: ...

    async def stopped(self, turn: Turn, switch: SwitchRow) -> None:
        """The breaker has turned a switch off."""

    async def restarted(self, turn: Turn, switch: SwitchRow) -> None:
        """The breaker has put a switch on trial."""
