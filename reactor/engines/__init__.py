"""Engines that ship with the reactor."""

from reactor.engines.chat import Chat
from reactor.engines.claude_code import ClaudeCode
from reactor.engines.codex import Codex
from reactor.engines.command import Command
from reactor.engines.gemini_cli import GeminiCli

__all__ = ["Chat", "ClaudeCode", "Codex", "Command", "GeminiCli"]
