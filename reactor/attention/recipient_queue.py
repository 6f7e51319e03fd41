"""Applies the policy to one person's nudges and keeps count. No I/O, so a replay can use it too."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from reactor.attention.matters import gist
from reactor.attention.rules import Decision, decide
from reactor.attention.state import Attention
from reactor.model.policy import Policy
from reactor.model.records import ALARM
from reactor.store.rows import RESOLUTION, Kind, NudgeRow, NudgeState

_SINCE = "\nSince then: "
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
        if merged := sorted((n for n in going if n.kind == Kind.NUDGE), key=lambda nudge: -nudge.urgency):
            self.messages.append(merged)
            self.state.count_message(now, self.zone, alarm=merged[0].urgency == ALARM)

    def take(self, nudge: NudgeRow, now: float) -> None:
        if older := self.waiting.pop(nudge.matter or "", None):
            self._replace(older, nudge)
        self.release(now, nudge)
        if nudge.kind == Kind.NUDGE and nudge.state != NudgeState.REPEAT:
            self.state.remember(nudge)
            if nudge.urgency == ALARM:
                self.state.count_alarm(now)

    def _replace(self, older: NudgeRow, nudge: NudgeRow) -> None:
        same = gist(older.text) == gist(nudge.text)
        if self.held.pop(older.id, None):  # newer words must not cost a matter its place
            if not same and (nudge.urgency < older.urgency or nudge.resolves == RESOLUTION):
                # Nor may lesser news stand in for what the person has yet to hear.
                first, _, between = older.text.partition(_SINCE)
                nudge.text, older.text, same = f"{first}{_SINCE}{nudge.text}", between or first, not between
                nudge.expires_at = older.expires_at
            nudge.urgency = max(nudge.urgency, older.urgency)
            nudge.rule = older.rule if older.rule == "alarm_storm" else nudge.rule
        older.state, older.matter = NudgeState.UPDATED, None
        older.rule = "same_text" if same else "newer_text"
        self.changed.append(older)
        self.updates.append((older, nudge))

    def _decide(self, nudge: NudgeRow, now: float) -> bool:
        last = self.sent.get(nudge.matter or "") if nudge.state == NudgeState.NEW else None
        decision = decide(nudge, last, self.state, self.policy, self.zone, now)
        if decision.until is not None:
            self.release_at = min(self.release_at or decision.until, decision.until)
        if (nudge.state, nudge.rule) != (NudgeState.HELD, decision.rule):
            self._record(nudge, decision, now)
            if last and nudge.state == NudgeState.REPEAT and gist(last.text) == gist(nudge.text):
                nudge.rule = "same_text"
        return decision.action == "send"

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
