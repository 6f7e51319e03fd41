"""Applies the policy to one person's nudges and keeps count. No I/O, so a replay can use it too."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from zoneinfo import ZoneInfo

from reactor.attention.matters import ends, family_of, gist, has_topic, same_subject
from reactor.attention.rules import ALL_CLEAR, Decision, decide
from reactor.attention.state import Attention
from reactor.model.policy import Policy
from reactor.model.records import ALARM
from reactor.store.rows import RESOLUTION, RESOLVED_SINCE, Kind, NudgeRow, NudgeState

SINCE = "\nSince then: "
_STATES = {
    "send": NudgeState.SENT,
    "hold": NudgeState.HELD,
    "review": NudgeState.REVIEW,
    "repeat": NudgeState.REPEAT,
}


@dataclass
class RecipientQueue:
    state: Attention
    policy: Policy
    zone: ZoneInfo
    release_at: float | None = None
    """When what is held is decided again."""

    held: dict[str, NudgeRow] = field(default_factory=dict)
    """By id. It must be complete whenever `release_at` has come."""
    sent: dict[str, NudgeRow] = field(default_factory=dict)
    waiting: dict[str, NudgeRow] = field(default_factory=dict)
    """These two by matter."""

    changed: list[NudgeRow] = field(default_factory=list)
    decisions: list[tuple[NudgeRow, Decision]] = field(default_factory=list)
    updates: list[tuple[NudgeRow, NudgeRow]] = field(default_factory=list)
    messages: list[list[NudgeRow]] = field(default_factory=list)

    def recall(self, nudges: Iterable[NudgeRow]) -> None:
        for nudge in nudges:
            if nudge.state == NudgeState.HELD:
                self.held[nudge.id] = nudge
            if nudge.matter:
                self._index(nudge, nudge.matter)

    def release(self, now: float, new: NudgeRow | None = None) -> None:
        """Decide again all that is held, if its time has come. What may go, goes as one message."""
        candidates = [new] if new else []
        if self.release_at is not None and self.release_at <= now:
            candidates, self.release_at = [*self.held.values(), *candidates], None
        going = [nudge for nudge in candidates if self._decide(nudge, now)]
        self.messages += [[nudge] for nudge in going if nudge.kind != Kind.NUDGE]
        if all_clears := [nudge for nudge in going if nudge.rule == ALL_CLEAR]:
            self.messages.append(all_clears)
        counted = [nudge for nudge in going if nudge.kind == Kind.NUDGE and nudge.rule != ALL_CLEAR]
        if merged := sorted(counted, key=lambda nudge: -nudge.urgency):
            self.messages.append(merged)
            self.state.count_message(now, self.zone, alarm=merged[0].urgency == ALARM)

    def take(self, nudge: NudgeRow, now: float) -> None:
        if nudge.matter:
            self._notice_return(nudge, nudge.matter)
            self._take_places(nudge, nudge.matter)
        self.release(now, nudge)
        if nudge.kind == Kind.NUDGE and nudge.rule != "same_text":
            self.state.remember(nudge)
            if nudge.urgency == ALARM and nudge.state != NudgeState.REPEAT:
                self.state.count_alarm(now)

    def _notice_return(self, nudge: NudgeRow, matter: str) -> None:
        """After "down" and "up", take "down" for news, and let no "up" that is still held be the last word."""
        for earlier in filter(None, (self.sent.get(matter), self.waiting.get(matter))):
            same = matter != family_of(matter) or gist(earlier.text) == gist(nudge.text)
            for said in self.state.changes_since(earlier) if same else ():
                if earlier.state == NudgeState.SENT and not earlier.resolves:
                    earlier.resolves = RESOLVED_SINCE
                    self.changed.append(earlier)
                held = self.held.get(said.nudge)
                if held and held.urgency < nudge.urgency and not has_topic(held.matter or ""):
                    held.text = held.text.partition(SINCE)[0] + SINCE + nudge.text
                    self.changed.append(held)

    def _take_places(self, nudge: NudgeRow, matter: str) -> None:
        """Replace what waits on the same matter. A resolution, or lesser news, joins an alarm that is still held."""
        lesser = self.waiting.get(family_of(matter))
        if lesser and lesser.matter != matter and lesser.urgency < ALARM:
            self._replace(self.waiting.pop(family_of(matter)), nudge)
        if older := self.waiting.pop(matter, None):
            self._replace(older, nudge)
        if alarms := self._alarms_ended_by(nudge, self.waiting) or self._alarms_above(nudge, self.waiting):
            nudge.matter = alarms[-1].matter
            self._replace(self.waiting.pop(nudge.matter or ""), nudge)

    def _alarms_above(self, nudge: NudgeRow, among: dict[str, NudgeRow]) -> list[NudgeRow]:
        """Return the recent alarms on the topic of a lesser nudge, the oldest first."""
        if nudge.urgency == ALARM or not (ids := self.state.alarms_on(nudge.topic)):
            return []
        rows = [row for matter, row in among.items() if row.id in ids and family_of(matter) == nudge.matter]
        return sorted(rows, key=attrgetter("id"))

    def _last_sent(self, nudge: NudgeRow) -> NudgeRow | None:
        """Return what a new nudge may be a repeat of. A change in what an alarm told of is no repeat."""
        own = self.sent.get(nudge.matter or "")
        for alarm in self._alarms_above(nudge, self.sent)[-1:]:
            if not own or own.id < alarm.id:
                return None if same_subject(alarm.text, nudge.text) else alarm
        return own

    def _alarms_ended_by(self, nudge: NudgeRow, among: dict[str, NudgeRow]) -> list[NudgeRow]:
        """Return the alarms that a nudge ends, the oldest first. With no topic it ends only the last."""
        if nudge.resolves != RESOLUTION:
            return []
        alarms = sorted((alarm for alarm in among.values() if ends(nudge, alarm)), key=attrgetter("id"))
        return alarms if has_topic(nudge.matter or "") else alarms[-1:]

    def _replace(self, older: NudgeRow, nudge: NudgeRow) -> None:
        same = gist(older.text) == gist(nudge.text)
        if self.held.pop(older.id, None):  # newer words must not cost a matter its place
            if not same and (nudge.urgency < older.urgency or nudge.resolves == RESOLUTION):
                # Nor may lesser news stand in for what the person has yet to hear.
                first, _, between = older.text.partition(SINCE)
                nudge.text, older.text, same = f"{first}{SINCE}{nudge.text}", between or first, not between
                nudge.expires_at = older.expires_at
            nudge.urgency = max(nudge.urgency, older.urgency)
            nudge.rule = older.rule if older.rule == "alarm_storm" else nudge.rule
        older.state, older.matter = NudgeState.UPDATED, None
        older.rule = "same_text" if same else "newer_text"
        self.changed.append(older)
        self.updates.append((older, nudge))

    def _decide(self, nudge: NudgeRow, now: float) -> bool:
        last = self._last_sent(nudge) if nudge.state == NudgeState.NEW else None
        ended = self._alarms_ended_by(nudge, self.sent)
        alarm_at = ended[-1].decided_at if ended else self._calmed_alarm_at(nudge)
        decision = decide(nudge, last, self.state, self.policy, self.zone, now, alarm_at)
        for alarm in ended if decision.action == "send" else ():
            del self.sent[alarm.matter or ""]
            alarm.matter = None
            self.changed.append(alarm)
        if decision.until is not None:
            self.release_at = min(self.release_at or decision.until, decision.until)
        if (nudge.state, nudge.rule) != (NudgeState.HELD, decision.rule):
            self._record(nudge, decision, now)
            if last and nudge.state == NudgeState.REPEAT and gist(last.text) == gist(nudge.text):
                nudge.rule = "same_text"
        return decision.action == "send"

    def _calmed_alarm_at(self, nudge: NudgeRow) -> float | None:
        """Return when the alarm was sent whose end a nudge seems to tell. It stays open, as words can mislead."""
        alarm = self.state.alarm_calmed_by(nudge) if nudge.urgency < ALARM and nudge.matter else None
        return alarm.at if alarm and alarm.nudge not in self.held else None

    def _record(self, nudge: NudgeRow, decision: Decision, now: float) -> None:
        nudge.state, nudge.rule, nudge.decided_at = _STATES[decision.action], decision.rule, now
        self.held.pop(nudge.id, None)
        self.waiting.pop(nudge.matter or "", None)
        if nudge.state == NudgeState.REPEAT:
            nudge.matter = None
        self.recall([nudge])
        self.changed.append(nudge)
        self.decisions.append((nudge, decision))

    def _index(self, nudge: NudgeRow, matter: str) -> None:
        index = self.sent if nudge.state == NudgeState.SENT else self.waiting
        if (older := index.get(matter)) and older is not nudge:
            older.matter = None
            self.changed.append(older)
        index[matter] = nudge
