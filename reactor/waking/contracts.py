"""How the rest of the reactor takes part in a wake's life, without the stages importing it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from reactor.agents.registry import HostedAgent
from reactor.attention.state import Attention
from reactor.kernel import Turn
from reactor.store.rows import EventRow, NudgeRow, NudgeState, SwitchRow
from reactor.store.wake import Refusal, WakeRow
from reactor.tools.base import Binding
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


class Results(NamedTuple):
    nudges: list[NudgeRow]
    endings: list[Ending]


Gate = Callable[[Turn, Sequence[WakeRow]], Awaitable[dict[str, Refusal]]]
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
