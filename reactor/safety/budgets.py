"""Checks budgets before an engine is called. A scope is an agent's name, or "" for all agents together."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import partial
from operator import itemgetter
from typing import NamedTuple
from zoneinfo import ZoneInfo

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.agents.registry import HostedAgent, Registry
from reactor.attention import decisions
from reactor.kernel import JournalKind, Turn, kv
from reactor.model.budget import Budget, Limit, limits_of
from reactor.model.ids import joined
from reactor.model.stage import Stage
from reactor.safety.spend import Account, until_when
from reactor.store.query_names import Q
from reactor.store.rows import grouped
from reactor.store.wake import SLOT_RANK, Refusal, WakeRow

_LAST_ONES_SHARE = 0.9
"""What agents caused, or what waited from earlier days, may spend this much, and so leaves some for today's news."""
_LOOK_AGAIN = 60
"""In case the wakes that hold a reservation end on another replica, and that does not see the waiting one."""
_ROUNDING = 1e-6
_KEPT = "is spent but for what your own tasks need"


class Need(NamedTuple):
    """How many wakes the person's own tasks take."""

    left: int
    """From now until the day or the month ends."""
    daily: int
    """In a whole day."""


@dataclass(eq=False)
class Budgets:
    registry: Registry
    decider: decisions.Decider
    overall: Budget | None
    zone: ZoneInfo
    needed: Callable[[Turn, str, ZoneInfo, str], Awaitable[Need]]
    """Counts the wakes that the person's own tasks in a scope still need in this day or month."""

    async def gate(self, turn: Turn, wakes: Sequence[WakeRow]) -> dict[str, Refusal]:
        wakes = [wake for wake in wakes if self.registry.agents[wake.agent].config.engine]
        if not wakes:
            return {}
        accounts = await self._accounts(turn, {wake.agent for wake in wakes})
        if not accounts:
            return {}
        refused: dict[str, Refusal] = {}
        told: set[tuple[str, Limit | None]] = set()
        for wake in wakes:
            own = {scope: accounts[scope] for scope in (wake.agent, "") if scope in accounts}
            for scope, account in own.items():
                zone, spent = self._zone_of(scope), account.reached()
                limit = spent or await _kept_for_tasks(wake, account, partial(self.needed, turn, scope, zone))
                if limit and (scope, limit) not in told:
                    told.add((scope, limit))
                    await self._tell_once(turn, scope, limit, spent=bool(spent))
                if limit or (_comes_last(turn, wake, zone) and account.reached(_LAST_ONES_SHARE)):
                    refused[wake.id] = Refusal.BUDGET_EXCEEDED
                    tomorrow = datetime.combine(account.today + timedelta(days=1), time(), zone)
                    turn.poke(Stage.UNPARK, tomorrow.timestamp())
            if wake.id not in refused and any(account.is_reserved() for account in own.values()):
                refused[wake.id] = Refusal.RESERVED
                turn.poke(Stage.UNPARK, turn.now + _LOOK_AGAIN)
            for account in own.values() if wake.id not in refused else ():
                account.start()
        return refused

    def after_wakes(self, turn: Turn, agents: Iterable[HostedAgent]) -> None:
        """Let the wakes go on that waited to see what these agents' wakes would spend."""
        budgets = filter(None, [self.overall, *(agent.config.budget for agent in agents)])
        if any(limit.figure != "wakes" for budget in budgets for limit in limits_of(budget)):
            turn.tx.run(Q.UNPARK_RESERVED, now=turn.now)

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
        accounts = {scope: Account(budgets[scope], today[scope], days[scope]) for scope in today}
        for agent, running, unstarted in await turn.tx.rows(Q.RUNNING_BY_AGENT):
            hosted = self.registry.agents.get(agent)
            for scope in accounts.keys() & {agent, ""} if not hosted or hosted.config.engine else ():
                accounts[scope].running += running
                accounts[scope].uncounted_wakes += unstarted
        return accounts

    async def _tell_once(self, turn: Turn, scope: str, limit: Limit, *, spent: bool) -> None:
        today = turn.day(self._zone_of(scope))
        mark = [limit.name, limit.amount, today if limit.period == "day" else today[:7]]
        if not await kv.is_news(turn, joined(scope, ""), "budget", mark):
            return
        turn.note(JournalKind.BUDGET_REACHED, scope, None, budget=limit.name, limit=limit.amount)
        state, slots = ("is spent", "slots") if spent else (_KEPT, "slots that an agent made")
        text = (
            f"{scope or 'All agents together'}: the budget {limit} {state}. Until "
            f"{until_when(limit.period)}, {slots} are missed and events wait. Alarms still reach you."
        )
        if scope:
            notice = decisions.notice(turn, self.registry.agents[scope], text)
        else:
            notice = decisions.general_notice(turn, DEFAULT_RECIPIENT, text)
        await self.decider.consider(turn, [notice])


async def _kept_for_tasks(
    wake: WakeRow, account: Account, needed: Callable[[str], Awaitable[Need]]
) -> Limit | None:
    """Return a limit whose rest the person's own tasks need, if this wake is none of them."""
    by_agent = wake.options.by_agent
    if wake.rank == SLOT_RANK and not by_agent:
        return None
    for limit in limits_of(account.budget) if account.budget else ():
        in_all, left = account.room(limit)
        need = await needed(limit.period if by_agent else "day")
        # If the tasks cannot all run anyway, they must not shut out the news too.
        kept = (
            need.left if by_agent or need.daily <= in_all else min(need.left, in_all * (1 - _LAST_ONES_SHARE))
        )
        if kept and left < kept + 1 - _ROUNDING:
            return limit
    return None


def _comes_last(turn: Turn, wake: WakeRow, zone: ZoneInfo) -> bool:
    created = datetime.fromtimestamp(wake.created_at, zone).date()
    return wake.options.by_agent or (not wake.schedule and created.isoformat() < turn.day(zone))
