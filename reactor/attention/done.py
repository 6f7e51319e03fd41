"""Whether a nudge only says again what the person has marked as done."""

from collections.abc import Iterable

from reactor.attention.matters import family_of, gist
from reactor.attention.rewording import rewording
from reactor.attention.situation import Decision, Situation
from reactor.attention.state import DONE_FOR
from reactor.model.records import ALARM
from reactor.store.rows import RESOLVED_SINCE, NudgeRow
from reactor.values import roughly

_ENGINE_ALARM_DONE_FOR = 3600


def done_before(nudge: NudgeRow, done: Iterable[NudgeRow], now: float) -> NudgeRow | None:
    """Return the done nudge whose matter this one is about. One that was resolved since does not count."""
    standing = (row for row in done if row.matter and row.resolves != RESOLVED_SINCE)
    found = [row for row in standing if abs(now - (row.done_at or 0)) < DONE_FOR and _same(row, nudge)]
    return max(found, key=lambda row: row.done_at or 0, default=None)


def _same(done: NudgeRow, nudge: NudgeRow) -> bool:
    if not nudge.matter or not done.matter:
        return False
    if nudge.same_as == done.id or nudge.matter == done.matter:
        return True
    if nudge.occasion and family_of(nudge.matter) != family_of(done.matter):  # its sender tells them apart
        return False
    return gist(done.text) == gist(nudge.text) or bool(rewording(done.text, nudge.text))


def said_again(nudge: NudgeRow, case: Situation) -> Decision | None:
    """Keep back what is done, unless it has become an alarm or its sender raises it anew."""
    if (done := case.done) is None:
        return None
    ago = case.now - (done.done_at or 0)
    if nudge.urgency == ALARM:  # an engine that has just raised it may not have seen the change yet
        passes = not (nudge.by_engine and done.urgency == ALARM and ago < _ENGINE_ALARM_DONE_FOR)
    else:
        passes = nudge.occasion not in (None, done.occasion) and nudge.same_as != done.id
    return None if passes else Decision("repeat", "done", f"the person marked it as done {roughly(ago)} ago")
