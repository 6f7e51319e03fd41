"""The report: each day's figures, from the tallies and the ratings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from reactor import values
from reactor.errors import NotFound
from reactor.kernel import FIGURES
from reactor.reports import savings
from reactor.reports.savings import Saving
from reactor.store.people import is_one_person
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import AgentRow
from reactor.text import suggest

MOST_DAYS = 3660


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    day: date | None = None
    """None for the total."""
    wakes: int = 0
    silences: int = 0
    stopped: int = 0
    """By a gate. They are among the silences."""
    unsure: int = 0
    failures: int = 0
    messages: int = 0
    useful: int = 0
    noise: int = 0
    late: int = 0
    misses: int = 0
    """Those recorded, and review items that were worth it."""
    tokens: int = 0
    cost: float = 0.0
    missed: list[str] = field(default_factory=list)
    """The words of those recorded."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    agent: str | None
    days: list[Figures]
    total: Figures
    precision: float | None
    recall: float | None
    silence_ratio: float | None
    """Each is None where nothing was there to count."""
    gate: Saving | None = None


async def read_report(
    tx: Transaction, now: datetime, *, agent: str | None = None, days: int = 14, also: Sequence[str] = ()
) -> Report:
    """Read the last days' figures of one agent, or of all. `also` names agents that the store may not have met yet."""
    values.whole(days, "days", 1, MOST_DAYS)
    zones = {row.id: row.zone for row in await tx.fetch(AgentRow, Q.ALL_AGENTS)}
    if agent is not None and agent not in (*zones, *also):
        hint = suggest(str(agent), list(zones)[:200]) if await is_one_person(tx) else ""
        raise NotFound(f"there is no agent {agent!r}.{hint}")
    agents = list(zones) if agent is None else [agent]
    # Days are each recipient's own, so the last is that of whoever is furthest ahead.
    theirs = {zones[name] for name in agents if name in zones}
    today = max((now.astimezone(ZoneInfo(zone)).date() for zone in theirs), default=now.date())
    dates = [today - timedelta(days=ago) for ago in reversed(range(days))]
    since = dates[0].isoformat()
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    missed: defaultdict[str, list[str]] = defaultdict(list)
    for _, day, *amounts in await tx.rows(Q.TALLIES_SINCE, agents=agents, since=since):
        counts[day].update(dict(zip(FIGURES, amounts, strict=True)))
    for day, whose, verdict, sent, text in await tx.rows(Q.RATINGS_SINCE, since=since):
        # Noise that was kept for the review interrupted nobody.
        if agent in (None, whose) and (sent or verdict != "noise"):
            counts[day][verdict if sent else "misses"] += 1
            missed[day] += [text] if text else []
    saving, stops = await savings.of_days(tx, agents, dates[0])
    for day, stopped in stops.items():
        counts[day]["stopped"] = stopped
    figures = [Figures(day=day, missed=missed[str(day)], **counts[str(day)]) for day in dates]
    return replace(summed(agent, figures), gate=saving)


def summed(agent: str | None, days: list[Figures]) -> Report:
    names = (*FIGURES, "stopped", "useful", "noise", "late", "misses")
    sums: dict[str, Any] = {name: sum(getattr(day, name) for day in days) for name in names}
    total = Figures(missed=[text for day in days for text in day.missed], **sums)
    rated = total.useful + total.noise + total.late
    return Report(
        agent=agent,
        days=days,
        total=total,
        precision=_share(total.useful, rated),
        recall=_share(total.useful, total.useful + total.late + total.misses) if rated else None,
        silence_ratio=_share(total.silences, total.wakes),
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
