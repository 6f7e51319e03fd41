"""The one table of commands. Python, the socket, the dashboard, buttons and MCP all go through it.

A new command is a function with `@command` in this package, a line in `app.py`, and a function in `cli/`.
"""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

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

    def __call__(self, instance: Instance, /, *args: P.args, **kwargs: P.kwargs) -> Awaitable[R]:
        self.check_asker(asker.get())
        return self.run(instance, *args, **kwargs)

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


COMMANDS: dict[str, Command[..., Any]] = {}


def command(
    *,
    name: str | None = None,
    says: Wording | None = None,
    briefly: Wording | None = None,
    only_a_person: str | None = None,
    sends: bool = False,
    route: str | None = None,
) -> Callable[[Callable[Concatenate[Instance, P], Awaitable[R]]], Command[P, R]]:
    """Enter a function in the table, by default under its own name."""

    def enter(run: Callable[Concatenate[Instance, P], Awaitable[R]]) -> Command[P, R]:
        made = Command(run, name or run.__name__, says, briefly, only_a_person, sends, route)
        COMMANDS[made.name] = made
        return made

    return enter
