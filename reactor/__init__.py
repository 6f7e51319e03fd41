"""Let an AI agent wake itself up, and make it earn every interruption."""

from typing import TYPE_CHECKING

from reactor import lazy
from reactor.agent import Agent, Recipient
from reactor.api.lifecycle import TickReport
from reactor.app import Reactor
from reactor.budget import Budget
from reactor.errors import (
    BacklogFull,
    ConfigError,
    EngineError,
    NotFound,
    ReactorError,
    SinkError,
    StoreError,
)
from reactor.levers import Policy
from reactor.records import ActionClass, Event, JournalLine, Message, Reply, Wake
from reactor.replies.reading import read_reply
from reactor.tools import tool
from reactor.triggers import After, At, BusinessDays, Calendar, Cron, Every, Retry
from reactor.triggers.agents import AgentTools
from reactor.triggers.calendar.operating import Schedule
from reactor.triggers.calendar.tools import CalendarTools

if TYPE_CHECKING:
    from reactor.sandbox import Sandbox
    from reactor.toolsets import CommandTool, McpTools
else:
    __getattr__ = lazy.exports(
        __name__, {"CommandTool": "toolsets", "McpTools": "toolsets", "Sandbox": "sandbox"}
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
