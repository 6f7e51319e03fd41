"""An alarm that comes again and again, together with its all-clears. The policy backs off on such a series."""

import re
from collections import Counter
from collections.abc import Container

import msgspec

from reactor.attention import pace
from reactor.attention.matters import has_topic, tells_of_recovery
from reactor.attention.pace import Pace
from reactor.attention.rewording import rewording
from reactor.attention.vocabulary import FILLER
from reactor.model.records import ALARM
from reactor.store.rows import RESOLUTION, NudgeRow

_REMEMBERED, _REMEMBERED_FOR = 40, 48 * 3600
_LONGEST_TEXT = 300
_CALM = 90 * 60
"""A sender that raises an alarm more often than this is only saying that it goes on."""
_READINGS = (
    r"\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+",
    r"\d\d?(?::\d\d){1,2}",
    r"-?\d+[.,]\d+(?![\w:]|\.\d)",
    r"-?\d+(?:[.,]\d+)?(?= ?(?:[%°]|(?:ms|s|[kKMGT]i?B)\b))",
    r"(?:\d+[dhms]){1,4}\b",
    r"(?i:depth|load|count|level|size|length|temperature|latency|rate|usage|value)(?: is| at|:)? -?\d+(?:[.,]\d+)?",
)
_MEASURED = re.compile(rf"(?<![\w.:-])(?:{'|'.join(_READINGS)})")
_WORD = re.compile(r"\w+(?:[.-]\w+)*")
_ANY_NUMBER = re.compile(r"(?<![\w.-])-?\d+(?:[.,:]\d+)?(?!\w|\.\d)")


class Series(msgspec.Struct, omit_defaults=True):
    agent: str
    source: str
    topic: str | None
    by_engine: bool
    began_at: float
    id: str = ""
    """That of its first nudge."""
    matter: str = ""
    text: str = ""
    """These two are those of its latest alarm."""
    last: str = ""
    """The id of its latest nudge, which tells how things stand."""
    seen_at: float = 0
    raised: int = 0
    over: bool = False
    goes_on: bool = False
    """It has been sent, and has not ended, been done or paused since. So it is not escalated anew."""
    pace: Pace = msgspec.field(default_factory=Pace)

    @property
    def told(self) -> bool:
        return bool(self.pace.sent)

    def is_flapping(self, now: float) -> bool:
        """Whether messages about it are backing off, or will after the next."""
        return len(self.pace.recent(now)) >= pace.ALARMS.free - 1

    def add(self, nudge: NudgeRow, now: float) -> None:
        """Make a nudge the latest. A change during a wait starts that again, so that only what lasts is told."""
        over = not _raises(nudge)
        if over != self.over and self.pace.held_until(pace.ALARMS, now):
            self.pace.wait_from = now
        if abs(now - self.seen_at) > _CALM or (over and not self.is_flapping(now)):
            self.goes_on = False
        self.id = self.id or nudge.id
        self.last, self.seen_at, self.over = nudge.id, now, over
        if not over:
            self.matter, self.text, self.raised = nudge.matter or "", _own_words(nudge), self.raised + 1


def series_for(nudge: NudgeRow, known: list[Series], held: Container[str], now: float) -> list[Series]:
    """Return the series that a nudge goes on with or ends. An alarm that is new begins one, in `known`."""
    if not _raises(nudge):
        related = [each for each in known if _ends(nudge, each)]
        found = [each for each in _named(nudge, related) or related if not each.over or each.last in held]
        return found if nudge.topic else found[-1:]
    found = [each for each in known if _continues(nudge, each)][-1:]
    series = found[0] if found else Series(nudge.agent, nudge.source, nudge.topic, bool(nudge.by_engine), now)
    others = [each for each in known if each is not series and abs(now - each.seen_at) < _REMEMBERED_FOR]
    known[:] = [*others, series][-_REMEMBERED:]
    return [series]


def _named(nudge: NudgeRow, related: list[Series]) -> list[Series]:
    """Return those of several series that a nudge names by a word of their own, as "beta is up" does."""
    words = [set(_WORD.findall(each.text.casefold())) for each in related]
    counts = Counter(word for each in words for word in each)
    said = {word for word in _WORD.findall(_own_words(nudge).casefold()) if counts[word] == 1} - FILLER
    return [series for series, own in zip(related, words, strict=True) if own & said]


def _raises(nudge: NudgeRow) -> bool:
    return nudge.urgency == ALARM and nudge.resolves != RESOLUTION


def _own_words(nudge: NudgeRow) -> str:
    """Return the start of an alarm's text, without what an engine has added below it."""
    return nudge.text.partition("\n\n")[0][:_LONGEST_TEXT]


def _continues(alarm: NudgeRow, series: Series) -> bool:
    if bool(alarm.by_engine) != series.by_engine:
        return False
    if alarm.matter == series.matter:
        return True
    text = _own_words(alarm)
    if not series.by_engine and (alarm.topic != series.topic or len(text) == _LONGEST_TEXT):
        return False
    # A sensor gives its reading each time. A bare number may name another thing, unless the topic was all clear.
    numbers = _ANY_NUMBER if series.over and series.topic else _MEASURED
    same_but_for_readings = numbers.sub("#", text) == numbers.sub("#", series.text)
    return bool(text != series.text or series.by_engine) and bool(
        same_but_for_readings or rewording(series.text, text)
    )


def _ends(nudge: NudgeRow, series: Series) -> bool:
    if nudge.resolves == RESOLUTION:
        return nudge.topic == series.topic and bool(nudge.topic or nudge.agent == series.agent)
    related = nudge.topic == series.topic or not has_topic(nudge.matter or "")
    return related and tells_of_recovery(_own_words(nudge), series.text)
