"""What has been spent, counted as the budgets count it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from typing import Any

from reactor.model.budget import Budget


@dataclass(frozen=True, slots=True)
class Amounts:
    wakes: int = 0
    tokens: int = 0
    cost: float = 0


@dataclass(frozen=True, slots=True)
class Spend:
    today: Amounts
    month: Amounts
    budget_spent: str | None
    """The limit that has been reached, such as "wakes_per_day = 500"."""


def spend(rows: Sequence[Any], today: date, budget: Budget | None) -> Spend:
    """Rows hold an agent, a day and the amounts. Another zone may be a day ahead."""
    last = (today + timedelta(days=1)).isoformat()
    day, month = (
        _sum(row[2:] for row in rows if first.isoformat() <= row[1] <= last)
        for first in (today, today.replace(day=1))
    )
    reached = budget._spent({"day": asdict(day), "month": asdict(month)}) if budget else None
    return Spend(day, month, reached and "{}_per_{} = {:.12g}".format(*reached))


def _sum(rows: Iterable[Sequence[Any]]) -> Amounts:
    wakes, tokens, cost = map(sum, zip((0, 0, 0), *rows, strict=True))
    return Amounts(int(wakes), int(tokens), float(cost))
