"""Sources of events."""

from typing import TYPE_CHECKING

from reactor import _lazy
from reactor.triggers.agents import Subscribe
from reactor.triggers.calendar.entries import After, At, BusinessDays, Cron, Every, Retry
from reactor.triggers.calendar.trigger import Calendar
from reactor.triggers.heartbeat.trigger import Heartbeat
from reactor.triggers.stream import Stream

if TYPE_CHECKING:
    from reactor.triggers.files.trigger import Files
    from reactor.triggers.threshold.trigger import Threshold
    from reactor.triggers.webhook.trigger import Webhook
else:
    _HOMES = {"Files": "files.trigger", "Threshold": "threshold.trigger", "Webhook": "webhook.trigger"}
    __getattr__ = _lazy.exports(__name__, _HOMES)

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
