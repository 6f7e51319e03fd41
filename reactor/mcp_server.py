"""The MCP server. It holds nothing itself: each call goes to the daemon, or to the store if none runs."""

import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Any

from anyio import to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from reactor import values
from reactor.app import instance_of
from reactor.commands import events, schedules
from reactor.daemon.client import Client
from reactor.errors import ReactorError
from reactor.model.records import ActionClass
from reactor.tools.base import from_function
from reactor.workspace.builder import NoSecret

_NO_DAEMON = (
    " No daemon is running, so nothing that is due later happens until the person starts `reactor run`."
)


class Tools:
    def __init__(self, client: Client, agent: str, max_urgency: int) -> None:
        self._client, self._agent, self._max_urgency = client, agent, max_urgency
        try:
            client.workspace.real_sinks()
            self._sends = True
        except NoSecret:
            self._sends = False
        hosted = instance_of(client.workspace.reactor(live=False)).registry.agent(agent)
        self._notify = from_function(self.notify)
        self.offered = [*schedules.calendar_tools(hosted).described(), self._notify]

    async def notify(
        self,
        text: str,
        urgency: int = 3,
        topic: str | None = None,
        deadline: str | None = None,
        expires_at: str | None = None,
    ) -> str:
        """Tell the person something, if their policy lets it through; do not send it again if it is held.

        Urgency 5: a loss unless they know within the hour. 4: they should know today. 3: this week.
        2: a curiosity for the weekly review. 1: not worth telling.
        They must know by `deadline`, and after `expires_at` it is of no use. Both are like "2027-01-04 09:30".
        """
        allowed = min(values.urgency(urgency), self._max_urgency)
        command = events.notify_as_model if self._sends else events.notify_unsent
        ask = partial(
            self._client.ask,
            command,
            self._agent,
            text,
            urgency=allowed,
            topic=topic,
            deadline=deadline,
            expires_at=expires_at,
        )
        told = await to_thread.run_sync(ask)
        capped = f" Its urgency was capped at {allowed}." if allowed < urgency else ""
        late = "" if told.running or (self._sends and told.result.decision == "send") else _NO_DAEMON
        return f"{told.text}{capped}{late} Its id is {told.result.id}."

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        try:
            if name == self._notify.name:
                return str(await self._notify.run(**self._notify.check(arguments)))
            ask = partial(self._client.ask, schedules.use_calendar_tool, self._agent, name, arguments)
            used = await to_thread.run_sync(ask)
        except (ReactorError, ValueError) as error:
            return f"Error: {error}"
        return used.text + _NO_DAEMON if used.text.startswith("Added") and not used.running else used.text


async def serve(tools: Tools) -> None:
    async def list_tools(context: object, request: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=tool.schema,
                    annotations=types.ToolAnnotations(read_only_hint=tool.action == ActionClass.READ),
                )
                for tool in tools.offered
            ]
        )

    async def call_tool(context: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        answer = await tools.call(request.name, request.arguments or {})
        content = types.TextContent(text=answer)
        return types.CallToolResult(content=[content], is_error=answer.startswith("Error:"))

    server = Server("agent-reactor", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        with redirect_stdout(sys.stderr):  # a console sink must not write into the protocol
            await server.run(incoming, outgoing, server.create_initialization_options())
