"""Reads the journal's lines about a wake, nudge or message, for the status and the story."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any

from reactor.kernel import JournalKind, read_line
from reactor.model.records import JournalLine
from reactor.reports.narrate import sentence
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import JournalRow

_FEW = 5


@dataclass(frozen=True, slots=True)
class Step:
    """A journal line, with its words."""

    at: datetime
    kind: str
    agent: str | None
    subject: str | None
    detail: dict[str, Any]
    says: str


def _step(line: JournalLine, zone: tzinfo) -> Step:
    at, says = line.at.astimezone(zone), sentence(line, zone)
    return Step(at=at, kind=line.kind, agent=line.agent, subject=line.subject, detail=line.detail, says=says)


async def steps_about(
    tx: Transaction, subjects: list[str], zone: tzinfo
) -> defaultdict[str | None, list[Step]]:
    """Return the steps by subject. A `lines_left_out` step stands for the middle of a long run of one kind."""
    rows = await tx.rows(Q.LINES_ABOUT, subjects=subjects, few=_FEW)
    return _steps(((JournalRow(*columns), total) for *columns, total in rows), zone)


def steps_of(lines: Sequence[JournalRow], zone: tzinfo) -> list[Step]:
    """Return the steps of a packed wake, from all its lines. It leaves out the same ones as `steps_about`."""
    totals, seen, kept = Counter(line.kind for line in lines), Counter[str](), []
    for line in lines:
        seen[line.kind] += 1
        if not _FEW < seen[line.kind] <= totals[line.kind] - _FEW:
            kept.append((line, totals[line.kind]))
    return [step for steps in _steps(kept, zone).values() for step in steps]


def _steps(rows: Iterable[tuple[JournalRow, int]], zone: tzinfo) -> defaultdict[str | None, list[Step]]:
    """Word lines, each of which comes with the number of its subject's lines of that kind."""
    steps: defaultdict[str | None, list[Step]] = defaultdict(list)
    for row, total in rows:
        line = read_line(row)
        told = steps[line.subject]
        told.append(_step(line, zone))
        if total > 2 * _FEW and sum(each.kind == line.kind for each in told) == _FEW:
            detail = {"count": total - 2 * _FEW, "of": line.kind}
            told.append(_step(replace(line, kind=str(JournalKind.LINES_LEFT_OUT), detail=detail), zone))
    return steps
