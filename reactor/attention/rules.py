"""The policy: one pure function from a nudge to a decision and its reason."""

import math
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from reactor.attention.state import ALARMS_BEFORE_MERGING, Attention
from reactor.model.policy import Policy, gap_of, quiet_hours_for, repeat_window_of
from reactor.model.records import ALARM
from reactor.store.rows import RESOLUTION, Kind, NudgeRow
from reactor.values import roughly, spell_duration

NOTICES = (Kind.NOTICE, Kind.APPROVAL)
ALL_CLEAR = "all_clear"

_ALARM_REPEAT = 3600
_AWAKE_AFTER_ALARM = 1800
_STORM_WINDOW = 600
_STORM_GAP = 300

_FOR_REVIEW = {
    Kind.UNSURE: "it is unclear whether the agent meant to stay silent",
    Kind.UNHANDLED: "the agent failed to handle this",
    Kind.OVERTAKEN: "the matter was raised again before this could be told",
}


@dataclass(frozen=True, slots=True)
class Decision:
    action: Literal["send", "hold", "review", "repeat"]
    rule: str
    reason: str
    until: float | None = None


def decide(
    nudge: NudgeRow,
    last_sent: NudgeRow | None,
    state: Attention,
    policy: Policy,
    zone: ZoneInfo,
    now: float,
    alarm_at: float | None = None,
) -> Decision:
    """Decide on a nudge.

    `last_sent` is the last one on the same matter that went out, and `alarm_at` when an alarm went that it ends.
    """
    if nudge.kind == Kind.DIGEST:
        return Decision("send", "always", "this task always reports")
    if nudge.kind in NOTICES:
        hold = _quiet(nudge, policy, zone, now) or _snoozed(state, now)
        return hold or Decision("send", "notice", "it is the reactor's own notice")
    if nudge.kind in _FOR_REVIEW:
        return Decision("review", nudge.kind, _FOR_REVIEW[nudge.kind])
    if alarm_at is not None:
        return _alarm(nudge, state, now) or _all_clear(nudge, alarm_at, state, policy, zone, now)
    return (
        _repeat(nudge, last_sent, policy, now)
        or _alarm(nudge, state, now)
        or _unwanted(nudge, state, policy, now)
        or _over_quota(nudge, state, policy, zone, now)
        or _quiet(nudge, policy, zone, now)
        or _snoozed(state, now)
        or _too_soon(state, policy, now)
        or Decision("send", "allowed", f"urgency {nudge.urgency}, and no lever stands against it")
    )


def _repeat(nudge: NudgeRow, last: NudgeRow | None, policy: Policy, now: float) -> Decision | None:
    if last is None or nudge.urgency > last.urgency or nudge.rule == "alarm_storm":
        return None
    has_ended = nudge.resolves == RESOLUTION and last.resolves != RESOLUTION
    has_begun_again = nudge.resolves != RESOLUTION and last.resolves
    if has_ended or has_begun_again:
        return None
    window = min(repeat_window_of(policy), _ALARM_REPEAT if nudge.urgency == ALARM else math.inf)
    if abs(ago := now - last.decided_at) >= window:
        return None
    return Decision("repeat", "repeat_after", f"the same matter was sent {roughly(ago)} ago")


def _alarm(nudge: NudgeRow, state: Attention, now: float) -> Decision | None:
    if nudge.urgency < ALARM:
        return None
    storm = sum(0 <= now - at < _STORM_WINDOW for at in state.alarms) >= ALARMS_BEFORE_MERGING
    last = state.last_alarm_sent_at
    if (storm or nudge.rule == "alarm_storm") and last is not None and last <= now < last + _STORM_GAP:
        reason = "more than three alarms in ten minutes are merged into one message every five"
        return Decision("hold", "alarm_storm", reason, last + _STORM_GAP)
    return Decision("send", "alarm", "urgency 5 passes every lever")


def _all_clear(
    nudge: NudgeRow, alarm_at: float, state: Attention, policy: Policy, zone: ZoneInfo, now: float
) -> Decision:
    """Send the end of an alarm. It wakes nobody, but someone whom the alarm has just woken wants to know."""
    just_told = now - alarm_at < _AWAKE_AFTER_ALARM
    hold = None if just_told else _quiet(nudge, policy, zone, now) or _snoozed(state, now)
    return hold or Decision("send", ALL_CLEAR, "it ends an alarm that the person was told of")


def _unwanted(nudge: NudgeRow, state: Attention, policy: Policy, now: float) -> Decision | None:
    if policy.min_urgency and nudge.urgency < policy.min_urgency:
        reason = f"urgency {nudge.urgency} is below the minimum of {policy.min_urgency}"
        return Decision("review", "min_urgency", reason)
    until = state.muted.get((nudge.topic or "").casefold(), now)
    if until is None or until > now:
        return Decision("review", "muted", f"the topic {nudge.topic!r} is muted")
    if nudge.expires_at is not None and nudge.expires_at <= now:
        return Decision("review", "expired", "it expired before it could be sent")
    return None


def _over_quota(
    nudge: NudgeRow, state: Attention, policy: Policy, zone: ZoneInfo, now: float
) -> Decision | None:
    if policy.max_per_day is None or state.sent_today(now, zone) < policy.max_per_day:
        return None
    reason = f"today's limit of {policy.max_per_day} is reached"
    if nudge.urgency < 4 or not policy.max_per_day:
        return Decision("review", "max_per_day", reason)
    tomorrow = datetime.combine(datetime.fromtimestamp(now, zone).date() + timedelta(days=1), time(), zone)
    return Decision("hold", "max_per_day", f"{reason}; it waits for tomorrow", tomorrow.timestamp())


def _quiet(nudge: NudgeRow, policy: Policy, zone: ZoneInfo, now: float) -> Decision | None:
    hours = quiet_hours_for(policy, nudge.quiet)
    if hours and (end := hours.end_after(now, zone)):
        return Decision("hold", "quiet_hours", f"quiet hours are {hours.start:%H:%M}-{hours.end:%H:%M}", end)
    return None


def _snoozed(state: Attention, now: float) -> Decision | None:
    if state.snoozed_until and state.snoozed_until > now:
        return Decision("hold", "snoozed", "messages are snoozed", state.snoozed_until)
    return None


def _too_soon(state: Attention, policy: Policy, now: float) -> Decision | None:
    gap = gap_of(policy)
    # By distance, so that a message sent under a clock far ahead does not block until that date.
    if state.last_sent_at is not None and abs(ago := now - state.last_sent_at) < gap:
        reason = f"the last message went {roughly(ago)} ago, and the gap is {spell_duration(gap)}"
        return Decision("hold", "min_gap", reason, state.last_sent_at + gap)
    return None
