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
from reactor.tools import tool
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
    "ConfigError",
    "Cron",
    "EngineError",
    "Event",
    "Every",
    "JournalLine",
    "Message",
    "NotFound",
    "Policy",
    "Reactor",
    "ReactorError",
    "Recipient",
    "Reply",
    "Retry",
    "Schedule",
    "SinkError",
    "StoreError",
    "TickReport",
    "Wake",
    "read_reply",
    "tool",
]
