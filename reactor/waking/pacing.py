"""Merges the events of a source that flaps on one topic more and more widely.

What it counts is in memory. After a restart, a source that still flaps has a few quick wakes again.
"""

from functools import partial
from typing import NamedTuple

from reactor.kernel import Turn

LONGEST_WAIT = 55 * 60

_AT_ONCE = 10
_FIRST_GAP = 120
_CALM = 900
_MOST_LANES = 10_000


class _Streak(NamedTuple):
    wakes: int
    """How many have followed each other closely."""
    due_at: float
    """When the last of them starts."""


class Pacing:
    def __init__(self) -> None:
        self._streaks: dict[str, _Streak] = {}

    def begin(self, turn: Turn, lane: str, longest: float) -> float:
        """Return when a new wake of a lane may start."""
        wakes, last = self._streaks.get(lane, (0, turn.now))
        pause = turn.now - last
        if pause >= max(_CALM, _gap(wakes)):  # the longer it has been calm, the more is forgotten
            wakes = int(wakes // (1 + pause / _CALM))
        due_at = min(max(turn.now, last + _gap(wakes)), turn.now + longest)
        turn.then(partial(self._remember, lane, _Streak(wakes + 1, due_at)))
        return due_at

    def earliest(self, lane: str, now: float) -> float:
        """Return when the wake that a lane has begun may start."""
        return min(self._streaks[lane].due_at, now + LONGEST_WAIT) if lane in self._streaks else now

    def forget(self, turn: Turn, lane: str) -> None:
        turn.then(partial(self._streaks.pop, lane, None))

    def _remember(self, lane: str, streak: _Streak) -> None:
        self._streaks.pop(lane, None)
        self._streaks[lane] = streak
        if len(self._streaks) > _MOST_LANES:
            del self._streaks[next(iter(self._streaks))]


def _gap(wakes: int) -> float:
    return 0 if wakes < _AT_ONCE else min(_FIRST_GAP * 2.0 ** min(wakes - _AT_ONCE, 10), LONGEST_WAIT)
