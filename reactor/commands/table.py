"""The one table of commands. Python, the socket, the dashboard, buttons and MCP all go through it.

A new command is a function with `@command` in this package, a line in `app.py`, and a function in `cli/`.
"""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.errors import ReactorError
from reactor.kernel import asker
from reactor.runtime.instance import Instance
from reactor.store.rows import Actor

P = ParamSpec("P")
R = TypeVar("R")

Wording = Callable[[Any, Mapping[str, Any]], str]
"""Puts a command's result in words, given that result and the command's arguments."""


@dataclass(frozen=True)
class Command(Generic[P, R]):
    """The signature of `run` gives the arguments and the type of the result."""

    run: Callable[Concatenate[Instance, P], Awaitable[R]]
    name: str
    """On the socket."""
    says: Wording | None
    briefly: Wording | None
    """The answer to a button, if `says` does not suit one."""
    only_a_person: str | None
    """If no agent may ask it, the words that complete "only a person can"."""
    sends: bool
    """Whether it needs the sinks, and so their secrets."""
    route: str | None
    """The dashboard takes it as a POST to this name."""
    loads: bool
    """Its `agent` and `recipient` are loaded before it runs."""

    def __call__(self, instance: Instance, /, *args: P.args, **kwargs: P.kwargs) -> Awaitable[R]:
        self.check_asker(asker.get())
        if not self.loads:
            return self.run(instance, *args, **kwargs)
        agent, recipient = (_argument(place, name, args, kwargs) for name, place in self._places)
        if agent is None and recipient is None and self._is_about_a_person:
            recipient = DEFAULT_RECIPIENT
        if instance.has_at_hand(agent, recipient):
            return self.run(instance, *args, **kwargs)

        async def when_loaded() -> R:
            async with instance.using(agent, recipient):
                return await self.run(instance, *args, **kwargs)

        return when_loaded()

    @cached_property
    def _places(self) -> list[tuple[str, int | None]]:
        """Say where the arguments `agent` and `recipient` stand, if they can be given by position."""
        names = [name for name, each in self.signature.parameters.items() if each.kind != each.KEYWORD_ONLY]
        return [(name, names.index(name) if name in names else None) for name in ("agent", "recipient")]

    @cached_property
    def _is_about_a_person(self) -> bool:
        return "recipient" in self.signature.parameters

    def check_asker(self, who: Actor) -> None:
        if self.only_a_person and who != Actor.PERSON:
            raise ReactorError(f"only a person can {self.only_a_person}, and this was asked by an agent")

    @property
    def signature(self) -> inspect.Signature:
        """As a caller sees it, without the instance."""
        whole = inspect.signature(self.run)
        return whole.replace(parameters=list(whole.parameters.values())[1:])

    def in_words(self, result: R, given: Mapping[str, Any], *, brief: bool = False) -> str:
        arguments = self.signature.bind(**given)
        arguments.apply_defaults()
        wording = self.briefly if brief and self.briefly else self.says
        return wording(result, arguments.arguments) if wording else "Done."


def _argument(place: int | None, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    return args[place] if place is not None and place < len(args) else kwargs.get(name)


COMMANDS: dict[str, Command[..., Any]] = {}


def command(
    *,
    name: str | None = None,
    says: Wording | None = None,
    briefly: Wording | None = None,
    only_a_person: str | None = None,
    sends: bool = False,
    route: str | None = None,
    loads: bool = True,
) -> Callable[[Callable[Concatenate[Instance, P], Awaitable[R]]], Command[P, R]]:
    """Enter a function in the table, by default under its own name."""

    def enter(run: Callable[Concatenate[Instance, P], Awaitable[R]]) -> Command[P, R]:
        made = Command(run, name or run.__name__, says, briefly, only_a_person, sends, route, loads)
        COMMANDS[made.name] = made
        return made

    return enter
