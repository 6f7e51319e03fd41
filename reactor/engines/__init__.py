"""Engines that ship with the reactor."""

from reactor.engines.chat import Chat
from reactor.engines.command import Command

__all__ = ["Chat", "Command"]
