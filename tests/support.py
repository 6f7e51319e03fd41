"""Small stand-ins for people and engines. Everything else in the tests is real."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from reactor import Policy
from reactor.testing import RecordingSink

ROME = ZoneInfo("Europe/Rome")
NO_LEVERS = Policy(
    min_urgency=None, max_per_day=None, quiet_hours=None, min_gap=None, repeat_after=None, review=None
)
SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=n) for n in (1, 60, 3600, 86400))


def at(text):
    """A time in Rome. "07:00" is on Monday 4 January 2027."""
    return datetime.fromisoformat(text if len(text) > 8 else f"2027-01-04 {text}").replace(tzinfo=ROME)


def undated(text):
    """A message's text without the marks that say when its late parts are from."""
    return re.sub(r" \(from \w{3} [\w :]+\)", "", text)


class Inbox(RecordingSink):
    def __init__(self, *faults, name="inbox"):
        super().__init__(*faults, name=name)


class Brain:
    """An engine that gives its replies in turn, and then the last one again. An exception is raised."""

    def __init__(self, *replies, takes=None, clock=None):
        self.replies, self.wakes, self.takes, self.clock = list(replies) or [None], [], takes, clock

    async def __call__(self, wake):
        self.wakes.append(wake)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if self.takes:
            await self.clock.sleep(self.takes)
        if isinstance(reply, BaseException):
            raise reply
        return reply

    @property
    def times(self):
        return [f"{wake.now:%a %H:%M}" for wake in self.wakes]


async def lines(subscription, *kinds):
    """What a journal subscription has seen so far."""
    subscription.close()
    return [line async for line in subscription if not kinds or line.kind in kinds]


class Judge:
    """Gives one verdict on every unsure reply, or raises it."""

    def __init__(self, verdict):
        self.verdict = verdict

    async def judge(self, text, wake):
        if isinstance(self.verdict, Exception):
            raise self.verdict
        return self.verdict
