"""What the policy remembers about one person."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import msgspec

from reactor.store.rows import NudgeRow
from reactor.text import one_line

ALARMS_BEFORE_MERGING = 3
_REMEMBERED = 12
_DAYS_REMEMBERED = 8


class Said(msgspec.Struct, array_like=True):
    at: float
    topic: str | None
    text: str


class Attention(msgspec.Struct, omit_defaults=True):
    day: str = ""
    sent: int = 0
    """Messages that count against the quota, on `day`."""
    last_sent_at: float | None = None
    alarms: list[float] = []
    """When the last few alarms came in."""
    last_alarm_sent_at: float | None = None
    snoozed_until: float | None = None
    muted: dict[str, float | None] = {}
    """Topics, each with the end of its muting."""
    said: list[Said] = []
    days: dict[str, int] = {}
    """The last few days' counts, for a clock that leaps away and comes back."""

    def sent_today(self, now: float, zone: ZoneInfo) -> int:
        today = datetime.fromtimestamp(now, zone).date()
        return max(self._running_count(today), self.days.get(today.isoformat(), 0))

    def _running_count(self, today: date) -> int:
        # A clock set back over midnight must not open a new quota.
        counted = self.day and 0 <= (datetime.fromisoformat(self.day).date() - today).days <= 1
        return self.sent if counted else 0

    def count_message(self, now: float, zone: ZoneInfo, *, alarm: bool) -> None:
        today = datetime.fromtimestamp(now, zone).date()
        day = today.isoformat()
        if not (sent := self._running_count(today)):
            self.day = day
        others = [each for each in self.days.items() if each[0] != day]
        self.days = dict([*others, (day, self.days.get(day, 0) + 1)][-_DAYS_REMEMBERED:])
        self.sent, self.last_sent_at = sent + 1, now
        if alarm:
            self.last_alarm_sent_at = now

    def count_alarm(self, now: float) -> None:
        self.alarms = [*self.alarms, now][-ALARMS_BEFORE_MERGING:]

    def remember(self, nudge: NudgeRow) -> None:
        said = Said(nudge.at, nudge.topic, one_line(nudge.text, 140))
        self.said = [*(old for old in self.said if old.text != said.text), said][-_REMEMBERED:]


def read_attention(stored: str) -> Attention:
    return msgspec.json.decode(stored, type=Attention)
