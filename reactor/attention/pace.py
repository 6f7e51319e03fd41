"""Back-off: messages of one sort go at once at first, and then with ever longer waits."""

from typing import NamedTuple

import msgspec

_DAY = 86400
_LONGEST_DOUBLING = 20


class BackOff(NamedTuple):
    free: int
    """So many messages in 24 hours go at once."""
    first_wait: float
    """The wait before the next one. It doubles with each further message."""


ALARMS = BackOff(free=5, first_wait=600)
"""The waits before a thirteenth message add up to more than a day."""
NOTICES = BackOff(free=3, first_wait=1800)


class Pace(msgspec.Struct, omit_defaults=True):
    """The last day's messages of one sort."""

    sent: list[float] = []
    wait_from: float = 0

    def recent(self, now: float) -> list[float]:
        return [at for at in self.sent if 0 <= now - at < _DAY]

    def count(self, now: float) -> None:
        self.sent, self.wait_from = [*self.recent(now), now], now

    def held_until(self, back_off: BackOff, now: float) -> float | None:
        """Return when the next message may go, or None if it may go now. The wait shrinks as old ones pass."""
        sent, start, ends = self.recent(now), min(self.wait_from, now), []
        for passed in range(len(sent) + 1):
            over = min(len(sent) - passed - back_off.free, _LONGEST_DOUBLING)
            wait = back_off.first_wait * 2**over if over >= 0 else 0
            ends.append(max(start + wait, sent[passed - 1] + _DAY if passed else start))
        return min(ends) if min(ends) > now else None
