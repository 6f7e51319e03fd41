"""Tells a simulation: its totals, and what happened with each decision's reason."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.attention.rules import NOTICES
from reactor.kernel import JournalKind
from reactor.model.records import JournalLine
from reactor.reports.figures import Report
from reactor.reports.narrate import sentence, when
from reactor.simulation.scenario import Scenario
from reactor.store.rows import Kind, MessageRow, NudgeRow
from reactor.text import counted, plain

# The line that follows each of these says all that it does.
_IMPLIED = (
    JournalKind.SCHEDULE_FIRED,
    JournalKind.WAKE_STARTED,
    JournalKind.SCHEDULE_ERROR,
    JournalKind.MESSAGE_QUEUED,
)
# Nothing can look these up once the scratch store is gone.
_IDS = ("event", "nudge", "merged_into")
_DECISIONS = {
    "send": "send {}",
    "hold": "hold {}",
    "review": "keep {} for the review",
    "repeat": "do not repeat {}",
}
_MESSAGES = {Kind.REVIEW: "the weekly review", Kind.NOTICE: "a notice", Kind.APPROVAL: "a request"}
_QUOTED = 90
_REVIEW_LINES = 15


@dataclass(frozen=True)
class Recording:
    lines: Sequence[JournalLine]
    nudges: Mapping[str, NudgeRow]
    messages: Mapping[str, MessageRow]


@dataclass(frozen=True, kw_only=True)
class Totals:
    wakes: int
    silences: int
    messages: int
    held: int
    reviewed: int
    repeats: int
    failures: int
    missed: int
    undelivered: int


@dataclass(frozen=True)
class TimelineEntry:
    at: datetime
    agent: str | None
    kind: str
    text: str
    detail: dict[str, Any] = field(default_factory=dict)


def totals(recording: Recording, report: Report) -> Totals:
    details = [line.detail for line in recording.lines if line.kind == JournalKind.NUDGE_DECIDED]
    decided = {(detail["decision"], detail["nudge"]) for detail in details}
    decisions = Counter(decision for decision, id in decided if recording.nudges[id].kind not in NOTICES)
    messages = {id for id, row in recording.messages.items() if row.kind not in (*NOTICES, Kind.REVIEW)}
    delivered = {line.subject for line in recording.lines if line.kind == JournalKind.MESSAGE_DELIVERED}
    return Totals(
        wakes=report.total.wakes,
        silences=report.total.silences,
        messages=len(messages),
        held=decisions["hold"],
        reviewed=decisions["review"],
        repeats=decisions["repeat"],
        failures=report.total.failures,
        missed=sum(line.kind == JournalKind.SCHEDULE_MISSED for line in recording.lines),
        undelivered=len(messages - delivered),
    )


def totals_in_words(totals: Totals) -> str:
    undelivered = f" ({totals.undelivered} undelivered)" if totals.undelivered else ""
    parts = [
        counted(totals.wakes, "wake"),
        counted(totals.silences, "silence"),
        counted(totals.messages, "message") + undelivered,
        f"{totals.held} held",
        f"{totals.reviewed} kept for the review",
    ]
    more = {"repeat": totals.repeats, "failure": totals.failures, "missed slot": totals.missed}
    return ", ".join(parts + [counted(count, thing) for thing, count in more.items() if count]) + "."


def entries(recording: Recording, scenario: Scenario) -> list[TimelineEntry]:
    zone = scenario.period.zone
    starts = [line for line in recording.lines if line.kind == JournalKind.WAKE_STARTED]
    tasks = {line.subject: line.detail["name"] for line in starts}
    told = (_entry(line, recording, tasks.get(line.subject), zone) for line in recording.lines)
    return sorted([*_outages(scenario), *filter(None, told)], key=lambda entry: entry.at.timestamp())


def _outages(scenario: Scenario) -> Iterator[TimelineEntry]:
    for outage in scenario.outages:
        whose = f"of {outage.owner}" if outage.owner else None
        what = " ".join(filter(None, ["the", outage.down, outage.sink, whose]))
        changes = [(outage.at, "outage_began", "down"), (outage.until, "outage_ended", "back")]
        for time, kind, state in changes:
            if time < scenario.period.end:
                at, text = datetime.fromtimestamp(time, scenario.period.zone), f"{what} is {state}"
                yield TimelineEntry(at, agent=None, kind=kind, text=text, detail={"down": outage.down})


def _entry(line: JournalLine, recording: Recording, task: str | None, zone: ZoneInfo) -> TimelineEntry | None:
    kind, at = line.kind, line.at.astimezone(zone)
    detail = {key: value for key, value in line.detail.items() if key not in _IDS}
    detail |= {"task": task} if task else {}
    if kind == JournalKind.WAKE_COMPLETED and detail["outcome"] == "silent":
        kind, text = "silence", f"silent: {task}"
    elif kind in _IMPLIED or (kind == JournalKind.WAKE_COMPLETED and "report" not in detail):
        return None
    elif kind == JournalKind.NUDGE_DECIDED:
        detail["text"] = recording.nudges[line.detail["nudge"]].text
        text = _decision(detail, at)
    elif kind == JournalKind.NUDGE_UPDATED:
        detail = {"text": recording.nudges[line.detail["nudge"]].text}
        text = f'a newer nudge takes the place of "{plain(detail["text"], _QUOTED)}"'
    elif kind == JournalKind.MESSAGE_DELIVERED:
        message = recording.messages[line.subject or ""]
        detail |= {"recipient": message.recipient, "message": message.kind, "text": message.text}
        whom = "" if message.recipient == DEFAULT_RECIPIENT else f" to {message.recipient}"
        what = _MESSAGES.get(message.kind) or f'"{plain(message.text, _QUOTED)}"'
        merged = ", merged with others that waited" if "merged_into" in line.detail else ""
        text = f"DELIVERED{whom} by {detail['sink']}{merged}: {what}"
    else:
        text = f"{task}: {sentence(line, zone)}" if kind == JournalKind.WAKE_FAILED else sentence(line, zone)
    return TimelineEntry(at, agent=line.agent, kind=kind, text=plain(text, 1000), detail=detail)


def _decision(detail: Mapping[str, Any], at: datetime) -> str:
    end = detail["until"]
    until = f" until {when(datetime.fromtimestamp(end, at.tzinfo), at)}" if end else ""
    words = f'"{plain(detail["text"], _QUOTED)}" (urgency {detail["urgency"]})'
    return f"{_DECISIONS[detail['decision']].format(words)}{until}: {detail['reason']}"


def as_text(timeline: Sequence[TimelineEntry]) -> Iterator[str]:
    """Tell the timeline by day. Within a stretch in which nothing new is decided, what recurs takes one line."""
    width = min(20, max((len(entry.agent or "-") for entry in timeline), default=0))
    for day, of_day in groupby(timeline, lambda entry: entry.at.date()):
        yield f"\n{day:%A %Y-%m-%d}"
        for run in _runs(list(of_day)):
            first, last = f"{run[0].at:%H:%M}", f"{run[-1].at:%H:%M}"
            time = first if first == last else f"{first}-{last}"
            yield f"  {time:11}  {plain(run[0].agent or '-', 100):{width}}  {_words(run)}"
            if run[0].detail.get("message") == "review":
                lines = list(filter(None, run[0].detail["text"].splitlines()))
                shown = [*lines[:_REVIEW_LINES], "…"] if len(lines) > _REVIEW_LINES else lines
                yield from (f"{'':{width + 17}}| {plain(line, 160)}" for line in shown)


def _runs(day: Sequence[TimelineEntry]) -> list[list[TimelineEntry]]:
    runs: list[list[TimelineEntry]] = []
    open_runs: dict[object, list[TimelineEntry]] = {}
    for entry in day:
        if (likeness := _likeness(entry)) is None:
            open_runs.clear()
            runs.append([entry])
        elif run := open_runs.get((entry.agent, entry.kind, likeness)):
            run.append(entry)
        else:
            if entry.kind != "silence":  # or silences after it would be told before it
                open_runs = {key: run for key, run in open_runs.items() if run[0].kind != "silence"}
            runs.append(open_runs.setdefault((entry.agent, entry.kind, likeness), [entry]))
    return runs


def _likeness(entry: TimelineEntry) -> object:
    """Return what entries must share to be folded into one line, or None for one that ends a stretch."""
    if entry.detail.get("decision") == "repeat":
        return entry.detail["text"]
    keys = {
        "silence": (),
        JournalKind.EVENT_ACCEPTED: ("trigger", "text"),
        JournalKind.URGENCY_CAPPED: ("claimed", "to"),
        JournalKind.SCHEDULE_MISSED: ("schedule", "reason"),
        JournalKind.WAKE_FAILED: ("task", "error"),
        JournalKind.WAKE_WAITING: ("reason",),
        JournalKind.DELIVERY_FAILED: ("sink", "error"),
    }.get(entry.kind)
    return None if keys is None else tuple(entry.detail.get(key) for key in keys)


def _words(run: Sequence[TimelineEntry]) -> str:
    if len(run) == 1:
        return run[0].text
    if run[0].kind != "silence":
        return f"{len(run)} times, the first: {run[0].text}"
    tasks = Counter(entry.detail["task"] for entry in run)
    return plain(f"{len(run)} silences: {', '.join(tasks)}", 200)
