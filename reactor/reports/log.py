"""Reads the journal from its end, and on from there."""

from collections.abc import Sequence
from dataclasses import dataclass

from reactor.kernel import read_line
from reactor.model.records import JournalLine
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import AgentRow, JournalRow

_PAGE = 1000


@dataclass(frozen=True, slots=True)
class Page:
    lines: list[JournalLine]
    """Oldest first."""
    end: int
    """Where to read on from."""
    more: bool = False


async def known_agents(tx: Transaction) -> list[str]:
    return [row.id for row in await tx.fetch(AgentRow, Q.ALL_AGENTS)]


async def last_lines(
    tx: Transaction, count: int, *, agent: str | None = None, kinds: Sequence[str] = ()
) -> Page:
    end = await tx.value(Q.LAST_LINE)
    return Page(await _between(tx, 0, end, count, agent, kinds), end)


async def lines_after(
    tx: Transaction, after: int, *, agent: str | None = None, kinds: Sequence[str] = ()
) -> Page:
    last = await tx.value(Q.LAST_LINE)
    after = after if after <= last else 0  # an emptied journal is numbered from the start again
    end = min(last, after + _PAGE)
    return Page(await _between(tx, after, end, _PAGE, agent, kinds), end, end < last)


async def _between(
    tx: Transaction, after: int, until: int, most: int, agent: str | None, kinds: Sequence[str]
) -> list[JournalLine]:
    rows = await tx.fetch(
        JournalRow,
        Q.LAST_LINES,
        after=after,
        until=until,
        most=most,
        agent=f", {agent}, " if agent else "",
        every_kind=int(not kinds),
        kinds=list(kinds) or [""],
    )
    return [read_line(row) for row in reversed(rows)]
