"""Tries other settings on the rated history, one lever at a time, and weighs what each would change."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from reactor import values
from reactor.learning.replay import History, replay
from reactor.model.policy import Policy, gap_of, quiet_hours_for, repeat_window_of
from reactor.model.quiet_hours import WEEK, QuietHours, Window
from reactor.model.records import ALARM
from reactor.store.rows import NudgeRow, NudgeState

FEWEST_RATINGS = 10

# A useless interruption weighs twice what a useful message left for the review does. What nobody rated
# weighs a little against any change, so that a few ratings cannot loosen or tighten the levers for the rest.
_GAINS = {
    "noise_removed": 2,
    "noise_added": -2,
    "useful_added": 1,
    "useful_to_review": -1,
    "late_sooner": 0.5,
    "useful_later": -0.5,
    "unrated_removed": -0.25,
    "unrated_added": -0.25,
}
_LEAST_GAIN = 2
_FEWEST_HELPED = 3
_NOTICEABLE = 600


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    """One change, and how many nudges it would have treated differently."""

    setting: str
    old: int | str | None
    new: int | str | None
    gain: float
    noisy: int
    """Noise that the present setting sends."""
    noise_removed: int = 0
    noise_added: int = 0
    useful_added: int = 0
    useful_to_review: int = 0
    late_sooner: int = 0
    useful_later: int = 0
    unrated_removed: int = 0
    unrated_added: int = 0


def propose(
    history: History, before: dict[str, NudgeRow], policy: Policy, zone: ZoneInfo, least_urgency: int
) -> list[Proposal]:
    """The best value of each lever that is worth moving, the best first. `before` is the replay of `policy`."""
    rated_noise = [before[id] for id, verdict in history.verdicts.items() if verdict == "noise"]
    noisy = sum(nudge.state == NudgeState.SENT for nudge in rated_noise)
    best: dict[str, Proposal] = {}
    for setting, old, new in _changes(policy, least_urgency):
        after = replay(history, replace(policy, **{setting: new}), zone)
        if any(_costs_an_alarm(nudge, after[id]) for id, nudge in before.items()):
            continue
        effects = Counter(_effect(nudge, after[id], history.verdicts.get(id)) for id, nudge in before.items())
        counts = {effect: effects[effect] for effect in _GAINS}
        gain = sum(_GAINS[effect] * count for effect, count in counts.items())
        helped = sum(count for effect, count in counts.items() if _GAINS[effect] > 0)
        beats = setting not in best or gain > best[setting].gain
        if gain >= _LEAST_GAIN and helped >= _FEWEST_HELPED and beats:
            best[setting] = Proposal(setting=setting, old=old, new=new, gain=gain, noisy=noisy, **counts)
    return sorted(best.values(), key=lambda proposal: -proposal.gain)


def _changes(policy: Policy, least_urgency: int) -> Iterator[tuple[str, Any, Any]]:
    """Of each lever the smallest change first, since the first wins a tie."""
    for urgency in _nearest(policy.min_urgency or 1, *range(least_urgency, ALARM + 1)):
        yield "min_urgency", policy.min_urgency, urgency
    for most in _nearest(99 if policy.max_per_day is None else policy.max_per_day, 1, 2, 3, 4, 6, 8, 12):
        yield "max_per_day", policy.max_per_day, most
    for gap in _nearest(gap_of(policy), 0, 900, 2700, 7200):
        yield "min_gap", _spelled(gap_of(policy)), _spelled(gap)
    for window in _nearest(repeat_window_of(policy), *(3600 * hours for hours in (6, 20, 72, 168))):
        yield "repeat_after", _spelled(repeat_window_of(policy)), _spelled(window)
    if hours := quiet_hours_for(policy, None):
        old = policy.quiet_hours if isinstance(policy.quiet_hours, str) else hours
        for shorter in _shorter_nights(hours):
            yield "quiet_hours", str(old), str(shorter)


def _nearest(present: float, *others: int) -> list[int]:
    return sorted((other for other in others if other != present), key=lambda other: abs(other - present))


def _spelled(seconds: float) -> str | None:
    return values.spell_duration(seconds) if seconds else None


def _shorter_nights(hours: QuietHours) -> Iterator[QuietHours]:
    """Take an hour off either end of one window at a time."""
    for window in hours.windows:
        for shorter in _shortened(window):
            yield QuietHours(tuple(shorter if each is window else each for each in hours.windows))


def _shortened(window: Window) -> list[Window]:
    hour = timedelta(hours=1)
    start, end = (datetime.combine(date(2000, 1, 2), each) for each in (window.start, window.end))
    if 0 < (end - start).seconds <= hour.seconds:
        return []
    changes_day = window.days != WEEK and time() < window.end <= time(1)  # it would end on the day before
    earlier, later = replace(window, end=(end - hour).time()), replace(window, start=(start + hour).time())
    return [later] if changes_day else [earlier, later]


def _costs_an_alarm(before: NudgeRow, after: NudgeRow) -> bool:
    worse = after.state != NudgeState.SENT or after.decided_at > before.decided_at
    return before.urgency == ALARM and before.state == NudgeState.SENT and worse


def _effect(before: NudgeRow, after: NudgeRow, verdict: str | None) -> str | None:
    was, now = before.state == NudgeState.SENT, after.state == NudgeState.SENT
    if was != now:
        if verdict in ("useful", "late"):
            return "useful_added" if now else "useful_to_review"
        return f"{verdict or 'unrated'}_{'added' if now else 'removed'}"
    delay = after.decided_at - before.decided_at if was else 0
    if verdict in ("useful", "late") and delay >= _NOTICEABLE:
        return "useful_later"
    return "late_sooner" if verdict == "late" and delay <= -_NOTICEABLE else None
