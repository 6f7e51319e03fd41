"""Makes cases of what a person has rated, and keeps each case from seeing its own answer."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from reactor import values
from reactor.attention.matters import gist
from reactor.evaluation.cases import Case, Seen, Want, append_lines, as_line, read_cases
from reactor.learning.rated_wakes import RatedWake, Ratings
from reactor.model.records import ALARM
from reactor.store.rows import EventRow
from reactor.text import one_line
from reactor.waking.examples import Example

_ROOM = 1_000_000  # a larger file would not be read


class Made(NamedTuple):
    rating: str
    verdict: str
    text: str
    case: Case | str
    """Or why there is none."""


@dataclass(frozen=True, kw_only=True)
class Skipped:
    rating: str
    verdict: str
    text: str
    reason: str


@dataclass(kw_only=True)
class Added:
    file: str
    added: int = 0
    known: int = 0
    """Ratings whose case the file has already."""
    skipped: list[Skipped] = field(default_factory=list)


def made_of(ratings: Ratings, agent: str | None = None) -> Iterator[Made]:
    """Make a case of each rating, or of those that concern one agent."""
    for each in (each for each in ratings.wakes if agent in (None, each.nudge.agent)):
        yield Made(each.nudge.id, each.verdict, each.nudge.text, _obstacle(each) or _case(each))
    for miss in (each for each in ratings.misses if not agent or each.agent in (None, agent)):
        # What the agent saw is unknown, so the person's words stand for it.
        id = "miss-" + hashlib.blake2s(miss.text.encode(), digest_size=6).hexdigest()
        case = Case(want="tell", events=(Seen(miss.text),), agent=miss.agent, rating=id, note="a miss")
        yield Made(id, "miss", miss.text, case)


def add_cases(path: Path, made: list[Made]) -> Added:
    """Append the cases that the file lacks. Of several ratings of one situation, the newest counts."""
    present = read_cases(path) if path.exists() else []
    wants = {key: case.want for case in present for key in _keys(case)}
    result, lines = Added(file=str(path)), list[bytes]()
    room = _ROOM - (path.stat().st_size if path.exists() else 0)
    for rating, verdict, text, case in reversed(made):
        keys = [rating] if isinstance(case, str) else _keys(case)
        if want := next((wants[key] for key in keys if key in wants), None):
            if (want == "silent") == (verdict == "noise"):
                result.known += 1
                continue
            reason = f'the file has this case with "want": "{want}"; change that if it is wrong'
        elif isinstance(case, str):
            reason = case
        elif len(line := as_line(case)) > room:
            reason = "the file would grow past 1 MB; name another"
        else:
            lines.append(line)
            room -= len(line)
            wants |= dict.fromkeys(keys, case.want)
            continue
        result.skipped.append(Skipped(rating=rating, verdict=verdict, text=text, reason=reason))
    if lines:
        append_lines(path, lines[::-1])
    result.added = len(lines)
    return result


class Examples:
    """The ratings that a case may be shown: all but its own, and those of the same situation."""

    def __init__(self, ratings: Ratings) -> None:
        self._recent = ratings.recent
        self._answers: dict[str, list[str]] = {}
        for rating, _, text, case in made_of(ratings):
            for key in [rating] if isinstance(case, str) else [rating, case.situation]:
                self._answers.setdefault(key, []).append(text)

    def for_case(self, case: Case) -> list[Example]:
        own = {text for key in (case.rating or "", case.situation) for text in self._answers.get(key, ())}
        # An example holds only the start of its text.
        return [
            each
            for each in self._recent
            if not any(gist(text[: len(each.text)]) == gist(each.text) for text in own)
        ]


def _keys(case: Case) -> list[str]:
    return [*filter(None, [case.rating]), f"{case.agent} {case.situation}"]


def _obstacle(rated: RatedWake) -> str | None:
    wake, events = rated.wake, rated.events
    if wake is None or wake.options.own_words:
        return "it was a reminder or was handed over as it is, so no engine decided it"
    if not events:
        return "its events are no longer stored"
    if wake.options.speak == "always":
        return "its task always reports, so there was nothing to decide"
    if wake.schedule:
        return 'what its task saw is not stored; write the case yourself, with this id as its "rating"'
    if any(event.urgency == ALARM for event in events):
        return "its sender made it an alarm, which no engine can silence"
    if any(event.resolves for event in events):
        return "it ended an earlier matter, of which a case knows nothing"
    return None


def _case(rated: RatedWake) -> Case:
    nudge, hides_data = rated.nudge, bool(rated.wake and rated.wake.options.hides_data)
    want: Want = "silent" if rated.verdict == "noise" else "alarm" if nudge.urgency == ALARM else "tell"
    return Case(
        want=want,
        events=tuple(_seen(event, hides_data) for event in rated.events),
        agent=nudge.agent,
        source=nudge.source,
        at=datetime.fromtimestamp(int(nudge.at), UTC),
        rating=nudge.id,
        note=f"rated {rated.verdict}: {one_line(nudge.text, 200)}",
    )


def _seen(event: EventRow, hides_data: bool) -> Seen:
    return Seen(
        event.text,
        topic=event.topic,
        urgency=event.urgency,
        data=None if hides_data or event.data is None else json.loads(event.data),
        deadline=values.moment(event.deadline, UTC),
        untrusted=bool(event.untrusted),
    )
