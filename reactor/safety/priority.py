"""Who comes first in a budget: the person's tasks, then those made for them, then events, then agents' own work."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from reactor.model.budget import Limit
from reactor.safety.spend import Account, Amounts
from reactor.store.wake import SLOT_RANK, WakeRow

LAST_ONES_SHARE = 0.9
"""What agents caused, or what waited from earlier days, may spend this much, and so leaves some for today's news."""
_ROUNDING = 1e-9


class Need(NamedTuple):
    """What the tasks that the person asked for will spend."""

    left: Amounts = Amounts()
    """From now until the day or the month ends."""
    daily: Amounts = Amounts()
    """In a whole day."""


class Needs(NamedTuple):
    own: Need = Need()
    """Of the person's own tasks."""
    all: Need = Need()
    """Together with those that an agent has made for them."""


async def ceilings(
    wake: WakeRow, account: Account, usual: Amounts, needs: Callable[[str], Awaitable[Needs]]
) -> dict[Limit, float]:
    """Return, for each limit, the spend from which this wake may not start. `usual` is what it is likely to add."""
    options, found = wake.options, {}
    for limit in account.limits:
        ceiling = limit.amount * (LAST_ONES_SHARE if options.unasked else 1)
        if options.by_agent or wake.rank != SLOT_RANK:
            own, everyones = await needs(limit.period if options.by_agent else "day")
            need = own if options.asked_for else everyones
            kept = need.left.toward(limit)
            if need.daily.toward(limit) > limit.amount and not options.by_agent:
                # The tasks cannot all run anyway, and must not shut out the news too.
                kept = min(kept, limit.amount * (1 - LAST_ONES_SHARE))
            if kept:
                ceiling = min(ceiling, limit.amount * (1 + _ROUNDING) - kept - usual.toward(limit))
        found[limit] = ceiling
    return found
