"""Sources of events."""

from typing import TYPE_CHECKING

from reactor import _lazy
from reactor.agents.trigger import Trigger, TriggerOptions
from reactor.triggers.agents import Subscribe
from reactor.triggers.calendar.entries import (
    After,
    At,
    BusinessDays,
    Cron,
    Entry,
    EntryOptions,
    Every,
    Retry,
    TaskOptions,
)
from reactor.triggers.calendar.trigger import Calendar
from reactor.triggers.heartbeat.trigger import Heartbeat
from reactor.triggers.stream import Stream

if TYPE_CHECKING:
    from reactor.triggers.agenda.trigger import Agenda
    from reactor.triggers.feed.trigger import Feed
    from reactor.triggers.files.trigger import Files
    from reactor.triggers.heartbeat.plan import Plan, QuietWindow, Stretch, Task
    from reactor.triggers.mail.trigger import Mail
    from reactor.triggers.page import Page
    from reactor.triggers.poll.trigger import Poll
    from reactor.triggers.threshold.trigger import Threshold
    from reactor.triggers.webhook.trigger import Webhook
else:
    _HOMES = {
        "Agenda": "agenda.trigger",
        "Feed": "feed.trigger",
        "Files": "files.trigger",
        "Mail": "mail.trigger",
        "Page": "page",
        "Plan": "heartbeat.plan",
        "Poll": "poll.trigger",
        "QuietWindow": "heartbeat.plan",
        "Stretch": "heartbeat.plan",
        "Task": "heartbeat.plan",
        "Threshold": "threshold.trigger",
        "Webhook": "webhook.trigger",
    }
    __getattr__ = _lazy.exports(__name__, _HOMES)

__all__ = [
    "After",
    "Agenda",
    "At",
    "BusinessDays",
    "Calendar",
    "Cron",
    "Entry",
    "EntryOptions",
    "Every",
    "Feed",
    "Files",
    "Heartbeat",
    "Mail",
    "Page",
    "Plan",
    "Poll",
    "QuietWindow",
    "Retry",
    "Stream",
    "Stretch",
    "Subscribe",
    "Task",
    "TaskOptions",
    "Threshold",
    "Trigger",
    "TriggerOptions",
    "Webhook",
]
