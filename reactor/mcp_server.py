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
from reactor.daemon import control
from reactor.errors import ReactorError
from reactor.model.records import ActionClass
from reactor.tools.base import from_function
from reactor.workspace.workspace import Workspace

_OUTCOMES = {
    "send": "It is being sent",
    "hold": "It is held, and will be sent later",
    "review": "It waits for the weekly review",
    "repeat": "It is not sent",
}
_NO_DAEMON = (
    " No daemon is running, so nothing that is due later happens until the person starts `reactor run`."
)


class Tools:
    def __init__(self, workspace: Workspace, agent: str, max_urgency: int) -> None:
        self._workspace, self._agent, self._max_urgency = workspace, agent, max_urgency
        self._sends = control.can_send(workspace)
        self._notify = from_function(self.notify)
        self.offered = [*workspace.reactor(live=False)._calendar_tools(agent).described(), self._notify]

    async def notify(self, text: str, urgency: int = 3, topic: str | None = None) -> str:
        """Tell the person something, if their policy lets it through; do not send it again if it is held.

        Urgency 5: a loss unless they know within the hour. 4: they should know today. 3: this week.
        2: a curiosity for the weekly review. 1: not worth telling.
        """
        allowed = min(values.urgency(urgency), self._max_urgency)
        told, running = await self._route(
            "notify" if self._sends else "_notify_unsent", text=text, urgency=allowed, topic=topic
        )
        capped = f" Its urgency was capped at {allowed}." * (allowed < urgency)
        late = _NO_DAEMON * (not running and not (self._sends and told["decision"] == "send"))
        return f"{_OUTCOMES[told['decision']]}: {told['reason']}.{capped}{late} Its id is {told['id']}."

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        try:
            if name == self._notify.name:
                return str(await self._notify.run(**self._notify.check(arguments)))
            answer, running = await self._route("_use_calendar_tool", tool=name, arguments=arguments)
        except (ReactorError, ValueError) as error:
            return f"Error: {error}"
        return str(answer) + _NO_DAEMON * (answer.startswith("Added") and not running)

    async def _route(self, method: str, **args: Any) -> tuple[Any, bool]:
        return await to_thread.run_sync(
            partial(control.route, self._workspace, method, agent=self._agent, **args)
        )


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
        return types.CallToolResult(
            content=[types.TextContent(text=answer)], is_error=answer.startswith("Error:")
        )

    server = Server("agent-reactor", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        with redirect_stdout(sys.stderr):  # a console sink must not write into the protocol
            await server.run(incoming, outgoing, server.create_initialization_options())
