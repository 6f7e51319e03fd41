"""Gives a wake the tools that its class allows, and no others."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from reactor.errors import ConfigError, ReactorError
from reactor.tools import Binding, Tool, Toolset

Offered = Callable[..., Awaitable[Any]]


@asynccontextmanager
async def equipped(toolsets: Sequence[Toolset], binding: Binding) -> AsyncIterator[list[Offered]]:
    """The tools stop working when the block ends, so that none can be kept for later."""
    async with AsyncExitStack() as stack:
        tools: dict[str, Tool] = {}
        for toolset in toolsets:
            for tool in await stack.enter_async_context(toolset.bind(binding)):
                if tools.setdefault(tool.name, tool) is not tool:
                    raise ConfigError(f"the agent has two tools named {tool.name!r}")
        try:
            yield [offer(tool, binding) for tool in tools.values() if tool.action <= binding.action]
        finally:
            binding.over = True


def offer(tool: Tool, binding: Binding) -> Offered:
    """A typed async function, which any framework can take. It also has `name`, `description` and `schema`."""

    async def call(*args: Any, **named: Any) -> Any:
        if binding.over:
            return "Error: the wake that had this tool is over."
        try:
            names = list(tool.signature.parameters)
            if len(args) > len(names):
                raise ValueError("Too many arguments")
            arguments = tool.check(dict(zip(names, args, strict=False)) | named)
        except ValueError as error:
            form = ", ".join(map(_spelled, tool.signature.parameters.values()))
            return f"Error: {error}. Call it as {tool.name}({form})."
        try:
            return await tool.run(**arguments)
        except ReactorError as error:
            return f"Error: {error}"

    call.__name__ = call.__qualname__ = tool.name
    call.__doc__ = tool.description
    call.__annotations__ = {name: p.annotation for name, p in tool.signature.parameters.items()} | {
        "return": Any
    }
    call.__dict__.update(
        __signature__=tool.signature,
        name=tool.name,
        description=tool.description,
        schema=tool.schema,
        action=tool.action,
    )
    return call


def _spelled(parameter: Any) -> str:
    return str(
        parameter.name if parameter.default is parameter.empty else f"{parameter.name}={parameter.default!r}"
    )
