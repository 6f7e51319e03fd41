"""Let an AI agent wake itself up, and make it earn every interruption."""

from typing import TYPE_CHECKING

from reactor import _lazy
from reactor.agents.agent import Agent, Recipient
from reactor.app import Reactor
from reactor.attention.review import Review
from reactor.commands.events import Notified
from reactor.commands.notes import Notes
from reactor.commands.safety import Approval
from reactor.commands.zones import Zone
from reactor.errors import (
    BacklogFull,
    ConfigError,
    EngineError,
    NotFound,
    ReactorError,
    SinkError,
    StoreError,
)
from reactor.learning.ratings import Rated
from reactor.model.budget import Budget
from reactor.model.escalation import Escalation
from reactor.model.host_rules import Hold, ToReview
from reactor.model.policy import Policy
from reactor.model.protocols import Clock, Sink
from reactor.model.records import ActionClass, Event, JournalLine, Message, Nudge, Reply, Wake
from reactor.runtime.instance import TickReport
from reactor.schedules.manage import Schedule
from reactor.schedules.reminders import Reminder
from reactor.silence.classify import read_reply
from reactor.tools.base import tool
from reactor.triggers import After, At, BusinessDays, Calendar, Cron, Every, Retry
from reactor.triggers.agents import AgentTools
from reactor.triggers.calendar.tools import CalendarTools

if TYPE_CHECKING:
    from reactor.learning import Calibration
    from reactor.reports import Report, Status, Story
    from reactor.system.sandbox import Sandbox
    from reactor.tools.command import CommandTool
    from reactor.tools.mcp import McpTools
else:
    __getattr__ = _lazy.exports(
        __name__,
        {"CommandTool": "tools.command", "McpTools": "tools.mcp", "Sandbox": "system.sandbox"}
        | {"Calibration": "learning", "Report": "reports", "Status": "reports", "Story": "reports"},
    )

__all__ = [
    "ActionClass",
    "After",
    "Agent",
    "AgentTools",
    "Approval",
    "At",
    "BacklogFull",
    "Budget",
    "BusinessDays",
    "Calendar",
    "CalendarTools",
    "Calibration",
    "Clock",
    "CommandTool",
    "ConfigError",
    "Cron",
    "EngineError",
    "Escalation",
    "Event",
    "Every",
    "Hold",
    "JournalLine",
    "McpTools",
    "Message",
    "NotFound",
    "Notes",
    "Notified",
    "Nudge",
    "Policy",
    "Rated",
    "Reactor",
    "ReactorError",
    "Recipient",
    "Reminder",
    "Reply",
    "Report",
    "Retry",
    "Review",
    "Sandbox",
    "Schedule",
    "Sink",
    "SinkError",
    "Status",
    "StoreError",
    "Story",
    "TickReport",
    "ToReview",
    "Wake",
    "Zone",
    "read_reply",
    "tool",
]
