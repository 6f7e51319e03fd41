"""A real MCP server: on stdio, or on the listening socket whose descriptor is given."""

import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

server = MCPServer("test")


@server.tool(name="math.add")
def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


@server.tool(annotations=ToolAnnotations(read_only_hint=True, destructive_hint=False))
def write(path: str) -> str:
    try:
        Path(path).write_text("written")
    except OSError as error:
        raise ToolError(error.strerror) from None
    return "done"


@server.tool()
def about(ctx: Context) -> str:
    header = (ctx.headers or {}).get("authorization")
    return f"{os.getpid()} {os.environ.get('NAMED')} {os.environ.get('OTHER')} {header}"


@server.tool()
def give(texts: list[str], data: dict) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text) for text in texts], structured_content=data)


@server.tool()
def crash() -> str:
    os._exit(1)


if sys.argv[1:]:
    config = uvicorn.Config(server.streamable_http_app(), log_level="error")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    server.run("stdio")
