"""The settings that guard a person's attention."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from reactor import cron, values
from reactor.errors import ConfigError
from reactor.model.escalation import Escalation
from reactor.values import Duration

_REVIEW = "0 18 * * SUN"
_TIME = r"(\d{1,2})(?:[:.](\d\d))?"
_WINDOW = re.compile(rf"{_TIME} ?(?:[-–—]|to) ?{_TIME}(?: ([A-Za-z][\w/+-]*))?")


@dataclass(frozen=True)
class QuietHours:
    start: time
    end: time
    zone: ZoneInfo | None

    def end_after(self, now: float, zone: ZoneInfo) -> float | None:
        """When these hours end, if `now` lies within them."""
        local = datetime.fromtimestamp(now, self.zone or zone)
        begun, ends_today = local.time() >= self.start, local.time() < self.end
        if not (begun and ends_today if self.start < self.end else begun or ends_today):
            return None
        end = datetime.combine(local.date() + timedelta(days=0 if ends_today else 1), self.end, local.tzinfo)
        return end.timestamp() if end.timestamp() > now else end.replace(fold=1).timestamp()

    def in_words(self, now: float, zone: ZoneInfo) -> str:
        """Name the window that is in force at `now`: "22:00-07:00"."""
        return f"{self.start:%H:%M}-{self.end:%H:%M}"


@lru_cache(256)
def read_quiet_hours(text: str) -> QuietHours:
    """From "22:00-07:00", which a zone may follow."""
    if found := _WINDOW.fullmatch(" ".join(text.split())):
        start, end = (int(found[n]) * 60 + int(found[n + 1] or 0) for n in (1, 3))
        if max(start, end) <= 1440 and (start - end) % 1440 and max(found[2] or "", found[4] or "") < "60":
            times = [time(*divmod(minutes % 1440, 60)) for minutes in (start, end)]
            return QuietHours(times[0], times[1], values.zone(found[5]) if found[5] else None)
    raise ConfigError(f'quiet_hours must be two different times, such as "22:00-07:00", not {text!r}')


@dataclass(frozen=True, kw_only=True)
class Policy:
    """When one person may be interrupted. None turns a lever off."""

    min_urgency: int | None = 3
    max_per_day: int | None = 4
    quiet_hours: str | None = values.Unchosen("22:00-07:00")
    min_gap: Duration | None = timedelta(minutes=45)
    repeat_after: Duration | None = timedelta(hours=20)
    review: str | None = _REVIEW
    overdraft: int | None = 2
    """Messages a day that may pass the levers to meet a deadline. None is the same as 0."""
    escalate: Escalation | None = None

    def __post_init__(self) -> None:
        if self.min_urgency is not None:
            values.urgency(self.min_urgency, "min_urgency")
        if self.max_per_day is not None:
            values.whole(self.max_per_day, "max_per_day", 0)
        if self.overdraft is not None:
            values.whole(self.overdraft, "overdraft", 0)
        if self.quiet_hours is not None:
            read_quiet_hours(str(self.quiet_hours))
        # The default policy is built on import, which should not have to load croniter.
        if self.review is not None and self.review != _REVIEW:
            cron.check(self.review)
        if not isinstance(self.escalate, Escalation | None):
            raise ConfigError(f'escalate must be an Escalation(every="10m", times=6), not {self.escalate!r}')
        gap_of(self)
        repeat_window_of(self)


def gap_of(policy: Policy) -> float:
    return values.seconds(policy.min_gap or 0, "min_gap")


def repeat_window_of(policy: Policy) -> float:
    return values.seconds(policy.repeat_after or 0, "repeat_after")


def next_review(policy: Policy, zone: ZoneInfo, now: float) -> float | None:
    return cron.next_slot((cron.check(policy.review),), zone, now) if policy.review else None


def quiet_hours_for(policy: Policy, agents_own: str | None) -> QuietHours | None:
    """Return the quiet hours that apply. An agent's HEARTBEAT.md may replace those that nobody chose."""
    text = (
        agents_own if agents_own and isinstance(policy.quiet_hours, values.Unchosen) else policy.quiet_hours
    )
    return read_quiet_hours(text) if text else None
