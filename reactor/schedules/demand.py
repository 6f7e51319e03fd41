"""Counts the wakes that the person's own tasks still need, so that a budget can keep them."""

import math
from datetime import date, datetime, time, timedelta
from functools import lru_cache, partial
from itertools import pairwise
from zoneinfo import ZoneInfo

from reactor import cron
from reactor.agents.registry import Registry
from reactor.kernel import Turn
from reactor.safety.budgets import Need
from reactor.schedules.spec import Spec, is_agents_own, read_spec
from reactor.store.query_names import Q
from reactor.store.rows import ScheduleRow

_DAY = 86400
_KEPT_FOR = 60
"""The count for all agents together reads every schedule, so it is used again for so long."""


class Demand:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._overall: dict[float, tuple[float, Need]] = {}
        """By the end of its period, when it was counted and the count."""

    async def wakes(self, turn: Turn, agent: str, zone: ZoneInfo, period: str) -> Need:
        """Count them until this day or month ends, for an agent or with "" for all."""
        ends = _midnights(date.fromisoformat(turn.day(zone)), zone, period)
        if agent:
            return _count(await turn.tx.fetch(ScheduleRow, Q.SCHEDULES_OF, agents=[agent]), ends)
        at, count = self._overall.get(ends[-1], (-math.inf, Need(0, 0)))
        if abs(turn.now - at) >= _KEPT_FOR:
            rows, agents = (
                await turn.tx.fetch(ScheduleRow, Q.SCHEDULES_DUE_BY, end=ends[-1]),
                self._registry.agents,
            )
            count = _count(
                [row for row in rows if row.agent not in agents or agents[row.agent].config.engine], ends
            )
            turn.then(partial(self._keep, ends[-1], turn.now, count))
        return count

    def _keep(self, end: float, now: float, count: Need) -> None:
        self._overall = {each: kept for each, kept in self._overall.items() if each > now} | {
            end: (now, count)
        }


@lru_cache(256)
def _midnights(today: date, zone: ZoneInfo, period: str) -> list[float]:
    """Return the end of each day that is left of the period."""
    days = (today + timedelta(ahead) for ahead in range(31 if period == "month" else 1))
    left = [day for day in days if day.month == today.month]
    return [datetime.combine(day + timedelta(1), time(), zone).timestamp() for day in left]


def _count(rows: list[ScheduleRow], ends: list[float]) -> Need:
    by_id, left, daily = {row.id: row for row in rows}, 0, 0
    for row in rows:
        if not ((spec := read_spec(row.spec)).reminder or is_agents_own(row, spec)):
            seen = {row.id}
            while row.follows in by_id and row.follows not in seen:  # it runs as often as the one before it
                row = by_id[row.follows]
                seen.add(row.id)
            if row.next_slot is not None and row.due_at is not None and row.next_slot < ends[-1]:
                left += _slots(read_spec(row.spec), row.next_slot, ends)
                daily += _slots(read_spec(row.spec), ends[0] - _DAY, ends[:1])
    return Need(left, daily)


def _slots(spec: Spec, first: float, ends: list[float]) -> int:
    if spec.kind == "at":
        return 1
    if spec.kind == "every":
        slots = math.ceil((ends[-1] - first) / spec.seconds)
    else:
        spans = pairwise([first, *(end for end in ends if end > first)])
        slots = sum(_cron_slots(spec.crons, spec.tz, start, end) for start, end in spans)
    # A task with a condition is mostly skipped, so it counts once an hour at most.
    return min(slots, math.ceil((ends[-1] - first) / 3600)) if spec.terms.conditional else slots


@lru_cache(4096)
def _cron_slots(crons: tuple[str, ...], tz: str, start: float, end: float) -> int:
    count, slot = 0, start - 0.5
    while (slot := cron.next_slot(crons, ZoneInfo(tz), slot)) < end:
        count += 1
    return count
