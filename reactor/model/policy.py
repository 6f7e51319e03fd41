"""The settings that guard a person's attention."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

from reactor import cron, values
from reactor.errors import ConfigError
from reactor.model.escalation import Escalation
from reactor.model.host_rules import Rule, checked_rules
from reactor.model.quiet_hours import ByDay, QuietHours, read_quiet_hours
from reactor.values import Duration

_REVIEW = "0 18 * * SUN"


@dataclass(frozen=True, kw_only=True)
class Policy:
    """When one person may be interrupted. None turns a lever off."""

    min_urgency: int | None = 3
    max_per_day: int | None = 4
    quiet_hours: str | Mapping[str, str | None] | None = values.Unchosen("22:00-07:00")
    """One span, or spans by the day on which they end: {"mon-fri": "22:00-07:00", "sat-sun": "23:00-09:00"}."""
    min_gap: Duration | None = timedelta(minutes=45)
    repeat_after: Duration | None = timedelta(hours=20)
    review: str | None = values.Unchosen(_REVIEW)
    overdraft: int | None = 2
    """Messages a day that may pass the levers to meet a deadline. None is the same as 0."""
    escalate: Escalation | None = None
    rules: Sequence[Rule] = ()
    """The host's own, asked in order about each nudge that is about to go."""

    def __post_init__(self) -> None:
        if self.min_urgency is not None:
            values.urgency(self.min_urgency, "min_urgency")
        if self.max_per_day is not None:
            values.whole(self.max_per_day, "max_per_day", 0)
        if self.overdraft is not None:
            values.whole(self.overdraft, "overdraft", 0)
        if isinstance(self.quiet_hours, Mapping):
            object.__setattr__(self, "quiet_hours", ByDay(self.quiet_hours))
        elif self.quiet_hours is not None:
            read_quiet_hours(str(self.quiet_hours))
        # The default policy is built on import, which should not have to load croniter.
        if self.review is not None and self.review != _REVIEW:
            cron.check(self.review)
        if not isinstance(self.escalate, Escalation | None):
            raise ConfigError(f'escalate must be an Escalation(every="10m", times=6), not {self.escalate!r}')
        object.__setattr__(self, "rules", checked_rules(self.rules))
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
    given = policy.quiet_hours
    if isinstance(given, ByDay):
        return given.hours
    text = agents_own if agents_own and isinstance(given, values.Unchosen) else given
    return read_quiet_hours(str(text)) if text else None
