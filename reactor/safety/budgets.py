"""Checks budgets before an engine is called."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.agents.registry import Registry
from reactor.attention import decisions
from reactor.kernel import kv
from reactor.kernel.turn import Turn
from reactor.model.budget import Budget
from reactor.model.ids import joined
from reactor.store.rows import NudgeRow, WakeRow

Spend = dict[str, dict[str, float]]
"""By period, then by figure."""

# Or what waited from earlier days would spend each day's budget at midnight.
_BACKLOGS_SHARE = 0.9
_FIGURES = ("wakes", "tokens", "cost")


class Budgets:
    def __init__(
        self, registry: Registry, decider: decisions.Decider, overall: Budget | None, zone: ZoneInfo
    ) -> None:
        self._registry = registry
        self._decider = decider
        self._overall = overall
        self._zone = zone

    async def gate(self, turn: Turn, wakes: Sequence[WakeRow]) -> dict[str, str]:
        agents = {wake.agent: self._registry.agents[wake.agent] for wake in wakes}
        limits = {
            name: (agent.config.budget, agent.zone) for name, agent in agents.items() if agent.config.budget
        }
        if self._overall:
            limits[""] = (self._overall, self._zone)
        if not limits:
            return {}
        spend = await self._spend(turn, {name: zone for name, (_, zone) in limits.items()})
        refused, reached = {}, {}
        for wake in wakes:
            scopes = [scope for scope in (wake.agent, "") if scope in limits]
            if spent := {
                scope: limit for scope in scopes if (limit := limits[scope][0]._spent(spend[scope]))
            }:
                refused[wake.id] = "budget_exceeded"
                reached.update(spent)
            elif spared := [
                s
                for s in scopes
                if _is_backlog(turn, wake, limits[s][1]) and limits[s][0]._spent(spend[s], _BACKLOGS_SHARE)
            ]:
                refused[wake.id] = "budget_exceeded"
                _look_again_tomorrow(turn, limits[spared[0]][1])
            else:
                for figures in (period for scope in scopes for period in spend[scope].values()):
                    figures["wakes"] += 1
        for scope, limit in reached.items():
            await self._stop(turn, scope, limits[scope][1], *limit)
        return refused

    async def _spend(self, turn: Turn, zones: dict[str, ZoneInfo]) -> dict[str, Spend]:
        """By agent, and under "" for all of them."""
        names, today = (
            [name for name in zones if name],
            {name: turn.day(zone) for name, zone in zones.items()},
        )
        since = min(today.values())[:8] + "01"
        turn.write_figures()
        await turn.tx.rows("lock_agents", ids=names)
        rows = await turn.tx.rows("spend_of", agents=names, since=since)
        if "" in zones:
            rows += await turn.tx.rows("spend_of_all", since=since)
        spend = {
            name: {period: dict.fromkeys(_FIGURES, 0.0) for period in ("day", "month")} for name in zones
        }
        for name, day, *amounts in rows:
            for period, start in (("day", today[name]), ("month", today[name][:8])):
                if start <= day <= _day_after(today[name]):
                    for figure, amount in zip(_FIGURES, amounts, strict=True):
                        spend[name][period][figure] += float(amount)
        for (agent,) in await turn.tx.rows("wakes_being_checked"):
            for figures in (period for name in {agent, ""} & spend.keys() for period in spend[name].values()):
                figures["wakes"] += 1
        return spend

    async def _stop(
        self, turn: Turn, scope: str, zone: ZoneInfo, figure: str, period: str, limit: float
    ) -> None:
        today = turn.day(zone)
        _look_again_tomorrow(turn, zone)
        name = f"{figure}_per_{period}"
        mark = [name, limit, today if period == "day" else today[:7]]
        if not await kv.is_news(turn, joined(scope, ""), "budget", mark):
            return
        turn.note("budget_reached", scope or None, None, budget=name, limit=limit)
        text = (
            f"{scope or 'All agents together'}: the budget {name} = {limit:.12g} is spent. Until "
            f"{'tomorrow' if period == 'day' else 'next month'}, slots are missed and events wait. "
            "Alarms still reach you."
        )
        notice = NudgeRow(turn.new_id("n"), None, "", "", DEFAULT_RECIPIENT, turn.now, text, 4, "notice")
        await self._decider.consider(
            turn, [decisions.notice(turn, self._registry.agents[scope], text) if scope else notice]
        )


def _is_backlog(turn: Turn, wake: WakeRow, zone: ZoneInfo) -> bool:
    return not wake.schedule and datetime.fromtimestamp(wake.created_at, zone).date().isoformat() < turn.day(
        zone
    )


def _look_again_tomorrow(turn: Turn, zone: ZoneInfo) -> None:
    turn.poke(
        "unpark", datetime.combine(date.fromisoformat(_day_after(turn.day(zone))), time(), zone).timestamp()
    )


def _day_after(day: str) -> str:
    """Another zone may be there already. Figures from further ahead were written under a wrong clock."""
    return (date.fromisoformat(day) + timedelta(days=1)).isoformat()
