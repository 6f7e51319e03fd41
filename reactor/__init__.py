"""Let an AI agent wake itself up, and make it earn every interruption."""

from typing import TYPE_CHECKING

from reactor import _lazy
from reactor.agents.agent import Agent, Recipient
from reactor.app import Reactor
from reactor.commands.lifecycle import TickReport
from reactor.errors import (
    BacklogFull,
    ConfigError,
    EngineError,
    NotFound,
    ReactorError,
    SinkError,
    StoreError,
)
from reactor.model.budget import Budget
from reactor.model.policy import Policy
from reactor.model.records import ActionClass, Event, JournalLine, Message, Reply, Wake
from reactor.schedules.manage import Schedule
from reactor.silence.classify import read_reply
from reactor.tools.base import tool
from reactor.triggers import After, At, BusinessDays, Calendar, Cron, Every, Retry
from reactor.triggers.agents import AgentTools
from reactor.triggers.calendar.tools import CalendarTools

if TYPE_CHECKING:
    from reactor.system.sandbox import Sandbox
    from reactor.tools.command import CommandTool
    from reactor.tools.mcp import McpTools
else:
    __getattr__ = _lazy.exports(
        __name__, {"CommandTool": "tools.command", "McpTools": "tools.mcp", "Sandbox": "system.sandbox"}
    )

__all__ = [
    "ActionClass",
    "After",
    "Agent",
    "AgentTools",
    "At",
    "BacklogFull",
    "Budget",
    "BusinessDays",
    "Calendar",
    "CalendarTools",
    "CommandTool",
    "ConfigError",
    "Cron",
    "EngineError",
    "Event",
    "Every",
    "JournalLine",
    "McpTools",
    "Message",
    "NotFound",
    "Policy",
    "Reactor",
    "ReactorError",
    "Recipient",
    "Reply",
    "Retry",
    "Sandbox",
    "Schedule",
    "SinkError",
    "StoreError",
    "TickReport",
    "Wake",
    "read_reply",
    "tool",
]
