"""What an agent may call during a wake."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints
from zoneinfo import ZoneInfo

import msgspec

from reactor.errors import ConfigError
from reactor.kernel import Writer
from reactor.model.records import ActionClass, Guarded, Sender, action_class
from reactor.system import user_code
from reactor.tools.schemas import with_items

F = TypeVar("F", bound=Callable[..., Any])


def tool(*, action: ActionClass | str) -> Callable[[F], F]:
    """Declare a function's class. One that declares none counts as IRREVERSIBLE."""

    def declare(function: F) -> F:
        function.__dict__["action"] = action_class(action)
        return function

    return declare


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    action: ActionClass
    signature: inspect.Signature
    schema: dict[str, Any]
    check: Callable[[dict[str, Any]], dict[str, Any]]
    """From arguments as a model gives them to what `run` takes. Raises ValueError."""
    run: Callable[..., Awaitable[Any]]


@dataclass(slots=True)
class Binding:
    """What tools are bound to: one wake, or one call from outside."""

    agent: str
    zone: ZoneInfo
    writer: Writer
    action: ActionClass
    guarded: Guarded
    untrusted: bool = False
    wake_id: str | None = None
    schedule: str | None = None
    """The name of the schedule that the wake came from."""
    follower: bool = False
    by_person: bool = False
    """The person has caused the wake: by their words, an event of their own, or running a schedule."""
    about: str | None = None
    """In a chat, the message that they replied to."""
    sender: Sender | None = None
    ask: Callable[[str, dict[str, Any]], Awaitable[str]] | None = None
    """Asks the person to approve a call."""
    acted: bool = False
    """A tool that reaches outside has been run."""
    over: bool = False


class Toolset:
    """Tools that need the wake, or a connection that lasts as long as it does."""

    def bind(self, binding: Binding) -> AbstractAsyncContextManager[Sequence[Tool]]:
        return asynccontextmanager(self._offer)(binding)

    async def _offer(self, binding: Binding) -> AsyncIterator[Sequence[Tool]]:
        yield self.tools(binding)

    def tools(self, binding: Binding) -> Sequence[Tool]:
        return ()


class Function(Toolset):
    """A Python function, sync or async. Its signature and docstring describe it to the model."""

    def __init__(self, function: Callable[..., Any]) -> None:
        is_function = inspect.isfunction(function) or inspect.ismethod(function)
        if not (is_function and function.__name__.isidentifier()):
            raise ConfigError(f"a tool must be a named function, not {function!r}")
        self._tool = from_function(function)

    def tools(self, binding: Binding) -> Sequence[Tool]:
        return [self._tool]


def from_function(function: Callable[..., Any]) -> Tool:
    plain = getattr(function, "__func__", function)
    if "_described" not in plain.__dict__:  # described once, though a method is bound again for every wake
        plain.__dict__["_described"] = _describe(function)
    signature, arguments, schema = plain.__dict__["_described"]

    async def run(**given: Any) -> Any:
        return await user_code.call(function, **given)

    return Tool(
        name=function.__name__,
        description=inspect.getdoc(function) or "",
        action=getattr(function, "action", ActionClass.IRREVERSIBLE),
        signature=signature,
        schema=schema,
        check=lambda given: msgspec.structs.asdict(_convert(given, arguments)),
        run=run,
    )


def _convert(given: dict[str, Any], arguments: type[msgspec.Struct]) -> msgspec.Struct:
    try:
        return msgspec.convert(given, arguments, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`$.", "`").replace("Object", "The call")) from None


def _describe(function: Callable[..., Any]) -> tuple[inspect.Signature, type[msgspec.Struct], dict[str, Any]]:
    try:
        hints, signature = get_type_hints(function, include_extras=True), inspect.signature(function)
        parameters = [p.replace(annotation=hints.get(p.name, Any)) for p in signature.parameters.values()]
        if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in parameters):
            raise TypeError("every argument needs a name")
        fields: list[Any] = [
            (p.name, p.annotation) if p.default is p.empty else (p.name, p.annotation, p.default)
            for p in parameters
        ]
        arguments = msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)
        definitions = msgspec.json.schema(arguments)["$defs"]
    except (TypeError, NameError) as error:
        raise ConfigError(f"the tool {function.__name__} cannot be described to a model: {error}") from None
    schema = {key: value for key, value in definitions.pop("Arguments").items() if key != "title"}
    signature = signature.replace(parameters=parameters, return_annotation=Any)
    return signature, arguments, with_items(schema | ({"$defs": definitions} if definitions else {}))
