"""Merges the events of a source that flaps on one topic more and more widely."""

from collections import OrderedDict
from functools import partial
from typing import NamedTuple

from reactor.kernel import Turn, kv
from reactor.model.ids import joined

LONGEST_WAIT = 55 * 60

_AT_ONCE = 10
_FIRST_GAP = 120
_CALM = 900
_FORGOTTEN_AFTER = 86400
_MOST_LANES = 10_000
_OWNER = joined("", "pacing")


class _Streak(NamedTuple):
    wakes: int
    """How many have followed each other closely."""
    due_at: float
    """When the last of them starts."""
    urgency: int
    """The highest among their events."""


class Pacing:
    """Counts in memory, since most topics never flap. A streak that makes wakes wait is stored too."""

    def __init__(self) -> None:
        self._streaks: OrderedDict[str, _Streak] = OrderedDict()
        """The oldest first. A plain dict is slow to give its first key after many have been deleted."""
        self._loaded = False

    async def load(self, turn: Turn) -> None:
        """Take up the stored streaks, once."""
        if not self._loaded:
            stored = {lane: _Streak(*each) for lane, each in (await kv.recall(turn, _OWNER)).items()}
            over = [lane for lane, each in stored.items() if turn.now - each.due_at > _FORGOTTEN_AFTER]
            kv.remember(turn, _OWNER, dict.fromkeys(over))
            self._streaks = OrderedDict(stored)  # harmless if the turn is run again
            turn.then(partial(setattr, self, "_loaded", True))

    def begin(self, turn: Turn, lane: str, urgency: int, longest: float) -> float:
        """Return when a new wake of a lane may start."""
        wakes, last, highest = self._streaks.get(lane, (0, turn.now, urgency))
        pause = turn.now - last
        if pause >= max(_CALM, _gap(wakes)):  # the longer the calm, the more is forgotten
            wakes = int(wakes // (1 + pause / _CALM))
        due_at = turn.now if urgency > highest else min(max(turn.now, last + _gap(wakes)), turn.now + longest)
        self._keep(turn, lane, _Streak(wakes + 1, due_at, max(urgency, highest) if wakes else urgency))
        return due_at

    def join(self, turn: Turn, lane: str, urgency: int) -> float:
        """Return when the wake that a lane has begun may start. An event more urgent than any before ends the wait."""
        if not (streak := self._streaks.get(lane)):
            return turn.now
        if urgency > streak.urgency:
            self._keep(turn, lane, streak := _Streak(streak.wakes, turn.now, urgency))
        return min(streak.due_at, turn.now + LONGEST_WAIT)

    def forget(self, turn: Turn, lane: str) -> None:
        if lane in self._streaks:
            self._keep(turn, lane, _Streak(0, turn.now, 0))

    def _keep(self, turn: Turn, lane: str, streak: _Streak) -> None:
        if _gap(streak.wakes):
            kv.remember(turn, _OWNER, {lane: streak})
        elif lane in self._streaks and _gap(self._streaks[lane].wakes):
            kv.remember(turn, _OWNER, {lane: None})
        turn.then(partial(self._remember, lane, streak))

    def _remember(self, lane: str, streak: _Streak) -> None:
        self._streaks[lane] = streak
        self._streaks.move_to_end(lane)
        for _ in range(2):  # more go than come, so none stays for long
            oldest = next(iter(self._streaks.values()))
            if streak.due_at - oldest.due_at <= _FORGOTTEN_AFTER and len(self._streaks) <= _MOST_LANES:
                break
            self._streaks.popitem(last=False)


def _gap(wakes: int) -> float:
    return 0 if wakes < _AT_ONCE else min(_FIRST_GAP * 2.0 ** min(wakes - _AT_ONCE, 10), LONGEST_WAIT)
