"""What has been spent. The budgets' gate and the reports both count it here, so they cannot disagree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from reactor.model.budget import Budget, Limit, limits_of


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
    budget_period: str | None = None
    """The period of that limit: "day" or "month"."""


@dataclass
class Account:
    """The spend of one agent, or of all together, beside its budget."""

    budget: Budget | None
    today: date
    days: Sequence[Any]
    """Rows of an agent, a day, and that day's wakes, tokens and cost, and the most tokens and cost of one wake."""
    uncounted_wakes: int = 0
    """Wakes that are starting, and are in no row yet."""
    running: int = 0
    """Wakes whose tokens and cost are not known yet. They include the uncounted ones."""

    @cached_property
    def _stored(self) -> dict[str, Amounts]:
        return {"day": self._since(self.today), "month": self._since(self.today.replace(day=1))}

    def _since(self, first: date) -> Amounts:
        # Another zone may be a day ahead. Figures from further ahead were written under a wrong clock.
        last = self.today + timedelta(days=1)
        rows = [row[2:5] for row in self.days if first.isoformat() <= row[1] <= last.isoformat()]
        wakes, tokens, cost = map(sum, zip((0, 0, 0), *rows, strict=True))
        return Amounts(int(wakes), int(tokens), float(cost))

    def reached(self, share: float = 1) -> Limit | None:
        """Return a limit of which that share is spent. A month's comes first, since it lasts longer."""
        limits = limits_of(self.budget) if self.budget else ()
        reached = [limit for limit in limits if self._used(limit) >= limit.amount * share]
        return max(reached, key=lambda limit: limit.period == "month", default=None)

    def start(self) -> None:
        self.uncounted_wakes += 1
        self.running += 1

    def is_reserved(self) -> bool:
        """Whether the running wakes may spend all that is left. Each counts as the dearest of this month."""
        if not self.running:
            return False
        for limit in limits_of(self.budget) if self.budget else ():
            if column := {"tokens": 5, "cost": 6}.get(limit.figure):
                dearest = max((float(row[column]) for row in self.days), default=0)
                estimate = max(dearest, self._usual(limit)) if self._finished > 0 else limit.amount
                if self._used(limit) + self.running * estimate >= limit.amount:
                    return True
        return False

    def room(self, limit: Limit) -> tuple[float, float]:
        """Return how many usual wakes a limit is enough for: in all, and from now on."""
        if not (usual := self._usual(limit)):
            return math.inf, math.inf
        pending = 0 if limit.figure == "wakes" else self.running
        return limit.amount / usual, (limit.amount - self._used(limit)) / usual - pending

    def _usual(self, limit: Limit) -> float:
        """Return what a wake spends on average."""
        spent: float = getattr(self._stored["month"], limit.figure)
        return 1 if limit.figure == "wakes" else spent / max(1, self._finished)

    @property
    def _finished(self) -> int:
        return self._stored["month"].wakes + self.uncounted_wakes - self.running

    def _used(self, limit: Limit) -> float:
        stored: float = getattr(self._stored[limit.period], limit.figure)
        return stored + self.uncounted_wakes if limit.figure == "wakes" else stored

    def spend(self) -> Spend:
        today, month = self._stored["day"], self._stored["month"]
        limit = self.reached()
        return Spend(today, month, str(limit), limit.period) if limit else Spend(today, month, None)


def until_when(period: str | None) -> str:
    """Say how long a spent budget stays spent."""
    return "tomorrow" if period == "day" else "next month"
