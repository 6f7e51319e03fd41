"""Checks budgets before an engine is called. A scope is an agent's name, or "" for all agents together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from operator import itemgetter
from zoneinfo import ZoneInfo

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.agents.registry import Registry
from reactor.attention import decisions
from reactor.kernel import JournalKind, Turn, kv
from reactor.model.budget import Budget, Limit
from reactor.model.ids import joined
from reactor.model.stage import Stage
from reactor.safety.spend import Account, until_when
from reactor.store.query_names import Q
from reactor.store.rows import grouped
from reactor.store.wake import Refusal, WakeRow

_BACKLOGS_SHARE = 0.9
"""What waited from earlier days may spend this much of a budget, and so leaves some for today's news."""


@dataclass(eq=False)
class Budgets:
    registry: Registry
    decider: decisions.Decider
    overall: Budget | None
    zone: ZoneInfo

    async def gate(self, turn: Turn, wakes: Sequence[WakeRow]) -> dict[str, Refusal]:
        wakes = [wake for wake in wakes if self.registry.agents[wake.agent].config.engine]
        if not wakes:
            return {}
        accounts = await self._accounts(turn, {wake.agent for wake in wakes})
        if not accounts:
            return {}
        refused, reached = {}, {}
        for wake in wakes:
            own = {scope: accounts[scope] for scope in (wake.agent, "") if scope in accounts}
            spent = {scope: limit for scope, account in own.items() if (limit := account.reached())}
            stopping = list(spent) or [
                scope
                for scope, account in own.items()
                if _is_backlog(turn, wake, self._zone_of(scope)) and account.reached(_BACKLOGS_SHARE)
            ]
            reached.update(spent)
            for scope in stopping:
                refused[wake.id] = Refusal.BUDGET_EXCEEDED
                tomorrow = accounts[scope].today + timedelta(days=1)
                turn.poke(Stage.UNPARK, datetime.combine(tomorrow, time(), self._zone_of(scope)).timestamp())
            if not stopping:
                for account in own.values():
                    account.uncounted_wakes += 1
        for scope, limit in reached.items():
            await self._tell_once(turn, scope, limit)
        return refused

    def _zone_of(self, scope: str) -> ZoneInfo:
        return self.registry.agents[scope].zone if scope else self.zone

    async def _accounts(self, turn: Turn, agents: set[str]) -> dict[str, Account]:
        """Read the account of each scope that has a budget."""
        budgets = {name: self.registry.agents[name].config.budget for name in agents} | {"": self.overall}
        scopes = [scope for scope, budget in budgets.items() if budget]
        today = {scope: date.fromisoformat(turn.day(self._zone_of(scope))) for scope in scopes}
        if not today:
            return {}
        names, since = [scope for scope in today if scope], min(today.values()).replace(day=1).isoformat()
        turn.tallies.write()
        await turn.tx.lock(Q.LOCK_AGENTS, ids=names)
        rows = await turn.tx.rows(Q.SPEND_OF, agents=names, since=since)
        if self.overall:
            rows += await turn.tx.rows(Q.SPEND_OF_ALL, since=since)
        days = grouped(rows, itemgetter(0))
        checking = Counter(agent for (agent,) in await turn.tx.rows(Q.WAKES_BEING_CHECKED))
        checking[""] = checking.total()
        return {scope: Account(budgets[scope], today[scope], days[scope], checking[scope]) for scope in today}

    async def _tell_once(self, turn: Turn, scope: str, limit: Limit) -> None:
        today = turn.day(self._zone_of(scope))
        mark = [limit.name, limit.amount, today if limit.period == "day" else today[:7]]
        if not await kv.is_news(turn, joined(scope, ""), "budget", mark):
            return
        turn.note(JournalKind.BUDGET_REACHED, scope, None, budget=limit.name, limit=limit.amount)
        text = (
            f"{scope or 'All agents together'}: the budget {limit} is spent. Until "
            f"{until_when(limit.period)}, slots are missed and events wait. Alarms still reach you."
        )
        if scope:
            notice = decisions.notice(turn, self.registry.agents[scope], text)
        else:
            notice = decisions.general_notice(turn, DEFAULT_RECIPIENT, text)
        await self.decider.consider(turn, [notice])


def _is_backlog(turn: Turn, wake: WakeRow, zone: ZoneInfo) -> bool:
    created = datetime.fromtimestamp(wake.created_at, zone).date()
    return not wake.schedule and created.isoformat() < turn.day(zone)
