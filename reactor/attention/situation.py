"""What a rule of the policy is given, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from zoneinfo import ZoneInfo

from reactor.attention.series import Series
from reactor.attention.state import Attention
from reactor.model.policy import Policy
from reactor.store.rows import NudgeRow


@dataclass(frozen=True, slots=True)
class Situation:
    """All that bears on one nudge."""

    state: Attention
    policy: Policy
    zone: ZoneInfo
    now: float
    last_sent: NudgeRow | None = None
    """The last nudge on the same matter that went out."""
    alarm_at: float | None = None
    """When an alarm went out that this nudge ends."""
    series: Sequence[Series] = ()
    """The series of alarms of which this nudge is the latest word."""
    done: NudgeRow | None = None
    """A nudge on the same matter that the person has marked as done."""


@dataclass(frozen=True, slots=True)
class Decision:
    action: Literal["send", "hold", "review", "repeat", "ask", "wait"]
    """The last two hold a nudge for the moment that a host's rules take. The journal has no line for them."""
    rule: str
    reason: str
    until: float | None = None

    @property
    def awaits_rules(self) -> bool:
        return self.action in ("ask", "wait")
