"""The tools of an MCP server. What the server says of their safety counts for nothing."""

import json
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from reactor import values
from reactor.errors import ConfigError, ReactorError
from reactor.model.records import ActionClass, action_class
from reactor.system.program import Program
from reactor.system.sandbox import Sandbox
from reactor.text import redact, suggest
from reactor.tools.base import Binding, Tool, Toolset
from reactor.tools.mcp_client import Connector
from reactor.tools.schemas import Arguments
from reactor.values import Duration, Location, Secret

if TYPE_CHECKING:
    from mcp import Client, types


class McpTools(Toolset):
    """A server that `argv` starts, or one at `url`. It is connected for the length of a wake."""

    def __init__(
        self,
        argv: Sequence[str] | None = None,
        *,
        url: str | None = None,
        token: Secret | None = None,
        action: ActionClass | str = ActionClass.IRREVERSIBLE,
        actions: Mapping[str, ActionClass | str] | None = None,
        allow: Sequence[str] | None = None,
        prefix: str = "",
        env: Sequence[str] = (),
        cwd: Location | None = None,
        sandbox: bool | Sandbox = False,
        timeout: Duration = "1m",
    ) -> None:
        if (argv is None) == (url is None):
            raise ConfigError("an MCP server needs either argv, to start it, or url, to reach it")
        if argv is None and (sandbox or env):
            raise ConfigError(f"{'sandbox' if sandbox else 'env'} applies only to a server that argv starts")
        if not isinstance(actions, Mapping | None):
            raise ConfigError('actions must be a table of classes by tool, such as { search = "read" }')
        listed = isinstance(allow, Sequence) and not isinstance(allow, str)
        if allow is not None and not (listed and all(isinstance(name, str) for name in allow)):
            raise ConfigError('allow must be a list of the names of tools, such as ["search"]')
        if not isinstance(prefix, str) or not re.fullmatch(r"[\w-]{0,30}", prefix, re.ASCII):
            raise ConfigError(
                f'prefix must be up to 30 letters, digits, _ or -, such as "mail_", not {prefix!r}'
            )
        program = None if argv is None else Program(argv, env, cwd, sandbox)
        self._connector = Connector(program, url, token, values.seconds(timeout, "timeout", positive=True))
        self._action = action_class(action)
        self._actions = {name: action_class(each) for name, each in (actions or {}).items()}
        self._allow = None if allow is None else frozenset(allow)
        self._prefix = prefix

    async def _offer(self, binding: Binding) -> AsyncIterator[Sequence[Tool]]:
        if min([self._action, *self._actions.values()]) > binding.action:
            yield ()
            return
        stack = AsyncExitStack()
        try:
            client, listed = await self._connector.open(stack, binding.guarded)
            yield self._tools(client, {each.name: each for each in listed})
        finally:
            # Not `async with`: the client's task groups would wrap the engine's own error.
            await self._connector.close(stack)

    def _tools(self, client: "Client", listed: Mapping[str, "types.Tool"]) -> list[Tool]:
        # A misspelt name would leave the tool in the server's class, which may be the lower one.
        if unknown := {*self._actions, *(self._allow or ())} - listed.keys():
            name = min(unknown)
            raise ConfigError(f"{self._connector.name} has no tool {name!r}.{suggest(name, listed)}")
        tools: dict[str, Tool] = {}
        for name in sorted(listed if self._allow is None else self._allow):
            shown = re.sub(r"[^\w-]", "_", self._prefix + name, flags=re.ASCII)[:64] or "_"
            if shown in tools:
                server = self._connector.name
                raise ConfigError(f"two tools of {server} come out as {shown!r}. Choose with `allow`.")
            arguments = Arguments(self._redact(listed[name].input_schema))
            tools[shown] = Tool(
                name=shown,
                description=self._redact(listed[name].description or ""),
                action=self._actions.get(name, self._action),
                signature=arguments.signature,
                schema=arguments.schema,
                check=arguments.check,
                run=partial(self._call, client, name),
            )
        return list(tools.values())

    async def _call(self, client: "Client", name: str, /, **arguments: Any) -> str:
        try:
            result = await client.call_tool(name, arguments)
        except Exception as error:
            raise ReactorError(f"{self._connector.name} failed: {self._connector.quote(error)}") from None
        text = redact(_text(result), self._connector.secrets())
        if result.is_error:
            raise ReactorError(text or f"{name} failed")
        return text

    def _redact(self, value: Any) -> Any:
        """Take secrets out of a JSON value, since servers put their settings into descriptions and defaults."""
        if isinstance(value, dict):
            return {key: self._redact(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._redact(each) for each in value]
        return redact(value, self._connector.secrets()) if isinstance(value, str) else value


def _text(result: "types.CallToolResult") -> str:
    """The result's text, then its structured data, unless the text only spells that out."""
    parts, data = [_part(part) for part in result.content], result.structured_content
    if data is not None and not _repeats(parts, data):
        parts.append(json.dumps(data, ensure_ascii=False))
    return "\n".join(parts)


def _repeats(parts: list[str], data: Any) -> bool:
    read = [_parsed(part) for part in parts]
    # Servers wrap a value that is no object, as in {"result": 3}, and give a list one part for each item.
    forms = [data, *data.values()] if isinstance(data, dict) and len(data) == 1 else [data]
    return bool(parts) and any(form in (*parts, *read, parts, read) for form in forms)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _part(part: Any) -> str:
    if part.type == "resource_link":
        return str(part.uri)
    return str(getattr(getattr(part, "resource", part), "text", f"[{part.type}, not shown]"))
