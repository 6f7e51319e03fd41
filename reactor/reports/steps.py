"""What the status and the story have in common."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from reactor.kernel.journal import read_line
from reactor.kernel.journal_kinds import JournalKind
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


def step(line: JournalLine, zone: tzinfo) -> Step:
    at = line.at.astimezone(zone)
    return Step(at, line.kind, line.agent, line.subject, line.detail, sentence(line, zone))


async def steps_about(
    tx: Transaction, subjects: list[str], zone: tzinfo
) -> defaultdict[str | None, list[Step]]:
    """By subject. A `lines_left_out` step stands for the middle of a long run of one kind."""
    steps: defaultdict[str | None, list[Step]] = defaultdict(list)
    for *columns, total in await tx.rows(Q.LINES_ABOUT, subjects=subjects, few=_FEW):
        line = read_line(JournalRow(*columns))
        told = steps[line.subject]
        told.append(step(line, zone))
        if total > 2 * _FEW and sum(each.kind == line.kind for each in told) == _FEW:
            detail = {"count": total - 2 * _FEW, "of": line.kind}
            told.append(
                step(
                    JournalLine(line.at, str(JournalKind.LINES_LEFT_OUT), line.agent, line.subject, detail),
                    zone,
                )
            )
    return steps
