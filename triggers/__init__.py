"""Sources of events."""

from reactor.triggers.agents import Subscribe
from reactor.triggers.calendar.declaring import Calendar
from reactor.triggers.calendar.entries import After, At, BusinessDays, Cron, Every, Retry
from reactor.triggers.files.trigger import Files
from reactor.triggers.heartbeat.trigger import Heartbeat
from reactor.triggers.stream import Stream
from reactor.triggers.threshold.trigger import Threshold
from reactor.triggers.webhook.trigger import Webhook

__all__ = [
    "After",
    "At",
    "BusinessDays",
    "Calendar",
    "Cron",
    "Every",
    "Files",
    "Heartbeat",
    "Retry",
    "Stream",
    "Subscribe",
    "Threshold",
    "Webhook",
]
