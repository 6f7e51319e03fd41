"""Pacing remembers a bounded number of lanes."""

import pytest

from reactor.kernel import Turn
from reactor.model.ids import Ids
from reactor.waking import pacing

DAY = 86400


def begin(paced, lane, now):
    turn = Turn(None, now, "node", Ids(), {})  # a lane that does not flap stores nothing
    paced.begin(turn, lane, 3, pacing.LONGEST_WAIT)
    for effect in turn.effects:
        effect()


def test_the_lane_that_was_used_longest_ago_makes_room(monkeypatch):
    monkeypatch.setattr(pacing, "_MOST_LANES", 3)
    paced = pacing.Pacing()
    for lane in "abcad":
        begin(paced, lane, 0)
    assert list(paced._streaks) == ["c", "a", "d"]


@pytest.mark.parametrize(("pause", "kept"), [(DAY, "abcd"), (DAY + 1, "cd")])
def test_a_new_wake_drops_two_lanes_that_were_calm_for_over_a_day(pause, kept):
    paced = pacing.Pacing()
    for lane in "abc":
        begin(paced, lane, 0)
    begin(paced, "d", pause)
    assert list(paced._streaks) == list(kept)
