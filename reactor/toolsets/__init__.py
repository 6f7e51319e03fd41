"""Tools that are other programs."""

from reactor.toolsets.command import CommandTool
from reactor.toolsets.mcp import McpTools

__all__ = ["CommandTool", "McpTools"]
