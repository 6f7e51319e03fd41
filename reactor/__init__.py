"""Let an AI agent wake itself up, and make it earn every interruption."""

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
from reactor.sandbox import Sandbox
from reactor.tools import tool
from reactor.toolsets import CommandTool, McpTools
from reactor.triggers import After, At, BusinessDays, Calendar, Cron, Every, Retry
from reactor.triggers.agents import AgentTools
from reactor.triggers.calendar.operating import Schedule
from reactor.triggers.calendar.tools import CalendarTools
from reactor.waking.replies import read_reply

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
