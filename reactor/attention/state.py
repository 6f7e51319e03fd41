"""What the policy remembers about one person."""

from datetime import datetime
from zoneinfo import ZoneInfo

import msgspec

from reactor import values
from reactor.rows import NudgeRow

ALARMS_BEFORE_MERGING = 3
_REMEMBERED = 12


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

    def sent_today(self, now: float, zone: ZoneInfo) -> int:
        today = datetime.fromtimestamp(now, zone).date()
        # A clock set back over midnight must not open a new quota.
        counted = self.day and 0 <= (datetime.fromisoformat(self.day).date() - today).days <= 1
        return self.sent if counted else 0

    def count_message(self, now: float, zone: ZoneInfo, *, alarm: bool) -> None:
        if not (sent := self.sent_today(now, zone)):
            self.day = datetime.fromtimestamp(now, zone).date().isoformat()
        self.sent, self.last_sent_at = sent + 1, now
        if alarm:
            self.last_alarm_sent_at = now

    def count_alarm(self, now: float) -> None:
        self.alarms = [*self.alarms, now][-ALARMS_BEFORE_MERGING:]

    def remember(self, nudge: NudgeRow) -> None:
        said = Said(nudge.at, nudge.topic, values.one_line(nudge.text, 140))
        self.said = [*(old for old in self.said if old.text != said.text), said][-_REMEMBERED:]


def read_attention(stored: str) -> Attention:
    return msgspec.json.decode(stored, type=Attention)
