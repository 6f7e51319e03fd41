"""Reads the journal's lines about a wake, nudge or message, for the status and the story."""

from collections import defaultdict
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
    steps: defaultdict[str | None, list[Step]] = defaultdict(list)
    for *columns, total in await tx.rows(Q.LINES_ABOUT, subjects=subjects, few=_FEW):
        line = read_line(JournalRow(*columns))
        told = steps[line.subject]
        told.append(_step(line, zone))
        if total > 2 * _FEW and sum(each.kind == line.kind for each in told) == _FEW:
            detail = {"count": total - 2 * _FEW, "of": line.kind}
            told.append(_step(replace(line, kind=str(JournalKind.LINES_LEFT_OUT), detail=detail), zone))
    return steps
