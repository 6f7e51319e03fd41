"""Gives a wake the tools that its class allows, and no others."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from inspect import Parameter
from typing import Any

import msgspec

from reactor.errors import ConfigError, NotFound, ReactorError, describe, log_failure
from reactor.kernel import JournalKind, Turn, asker
from reactor.model.records import ActionClass
from reactor.store.rows import Actor
from reactor.system.passing import is_passing
from reactor.text import storable
from reactor.tools.base import Binding, Tool, Toolset

Offered = Callable[..., Awaitable[Any]]

FAILED = "Error: the tool failed."


def needs_approval(tool: Tool, binding: Binding) -> bool:
    return tool.action >= (ActionClass.EXTERNAL_SEND if binding.untrusted else ActionClass.IRREVERSIBLE)


@asynccontextmanager
async def allowed(toolsets: Sequence[Toolset], binding: Binding) -> AsyncIterator[dict[str, Tool]]:
    """Give the tools that a wake may call. They stop working when the block ends, so none can be kept for later."""
    async with AsyncExitStack() as stack:
        tools: dict[str, Tool] = {}
        for toolset in toolsets:
            for tool in await stack.enter_async_context(toolset.bind(binding)):
                if tools.setdefault(tool.name, tool) is not tool:
                    raise ConfigError(f"the agent has two tools named {tool.name!r}")
        try:
            yield {name: tool for name, tool in tools.items() if tool.action <= binding.action}
        finally:
            binding.over = True


async def run_approved(
    toolsets: Sequence[Toolset], binding: Binding, name: str, arguments: dict[str, Any]
) -> Any:
    asker.set(Actor.AGENT)
    async with allowed(toolsets, binding) as tools:
        if name not in tools:
            raise ReactorError(f"the agent no longer has the tool {name!r}")
        return await tools[name].run(**tools[name].check(arguments))


def as_text(result: object) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=_plain)


def _plain(value: object) -> Any:
    return msgspec.to_builtins(value, enc_hook=str)


def offer(tool: Tool, binding: Binding, *, hides_faults: bool = False) -> Offered:
    """A typed async function, which any framework can take. It also has `name`, `description` and `schema`.

    With `hides_faults`, the model reads only those errors that say how to correct its call.
    """

    async def call(*args: Any, **named: Any) -> Any:
        names = list(tool.signature.parameters)
        try:
            if len(args) > len(names):
                raise ValueError("Too many arguments")
            arguments = tool.check(dict(zip(names, args, strict=False)) | named)
        except ValueError as error:
            form = ", ".join(map(_spelled, tool.signature.parameters.values()))
            return f"Error: {error}. Call it as {tool.name}({form})."
        try:
            return await _use(tool, binding, arguments)
        except ReactorError as error:
            is_hidden = hides_faults and not isinstance(error, ConfigError | NotFound)
            return FAILED if is_hidden else f"Error: {error}"

    hints = {name: parameter.annotation for name, parameter in tool.signature.parameters.items()}
    call.__name__ = call.__qualname__ = tool.name
    call.__doc__, call.__annotations__ = tool.description, hints | {"return": Any}
    call.__dict__.update(
        __signature__=tool.signature,
        name=tool.name,
        description=tool.description,
        schema=tool.schema,
        action=tool.action,
        hides_faults=hides_faults,
    )
    return call


async def _use(tool: Tool, binding: Binding, arguments: dict[str, Any]) -> Any:
    if binding.over:
        raise ReactorError("the wake that had this tool is over.")
    if needs_approval(tool, binding):
        if binding.ask is None:
            raise ReactorError(f"{tool.name} needs a person's approval, which only a wake can ask for.")
        return await binding.ask(tool.name, arguments)
    binding.acted |= tool.action >= ActionClass.EXTERNAL_SEND
    detail = {"tool": tool.name, "arguments": storable(as_text(arguments)[:2000])}
    try:
        return await tool.run(**arguments)
    except Exception as error:
        detail["error"] = describe(error)
        if not isinstance(error, ConfigError | NotFound):  # those tell the model how to correct its call
            log_failure(error, f"the tool {tool.name}", expected=is_passing(error))
        raise
    finally:
        binding.writer.post(_note_calls, (binding, detail))


async def _note_calls(turn: Turn, calls: list[tuple[Binding, dict[str, str]]]) -> None:
    for binding, detail in calls:
        turn.note(JournalKind.TOOL_CALLED, binding.agent, binding.wake_id, **detail)


def _spelled(parameter: Parameter) -> str:
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    return parameter.name + default
