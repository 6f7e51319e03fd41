"""Switches that stop one trigger, one agent, or everything. What they hold back is parked, not dropped."""

from collections.abc import Sequence

from reactor.kernel.journal_kinds import JournalKind
from reactor.kernel.turn import Turn
from reactor.model.ids import joined
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import SwitchRow
from reactor.store.wake import WakeRow

TRIAL = "trial"
"""Off by the breaker, but its cool-down is over: one wake may run, and decides."""


def switch_id(agent: str = "", source: str = "") -> str:
    return joined(agent, source)


def _over(wake: WakeRow) -> tuple[str, str, str]:
    return switch_id(), switch_id(wake.agent), switch_id(wake.agent, wake.source)


async def all_is_well(turn: Turn, agents: set[str]) -> bool:
    """The usual case, found without a look at each trigger's switch."""
    return not await turn.tx.rows(Q.ANY_TROUBLE, agents=["", *agents])


async def gate(turn: Turn, wakes: Sequence[WakeRow]) -> dict[str, str]:
    if await all_is_well(turn, {wake.agent for wake in wakes}):
        return {}
    ids = list({switch for wake in wakes for switch in _over(wake)})
    off = {row.id: row.off_by for row in await turn.tx.fetch(SwitchRow, Q.SWITCHES_OFF, ids=ids)}
    if not off:
        return {}
    trials = {switch for switch, by in off.items() if by == TRIAL}
    running = await turn.tx.fetch(WakeRow, Q.RUNNING_WAKES) if trials else []
    trials -= {switch for wake in running for switch in _over(wake)}
    refused = {}
    for wake in wakes:
        against = off.keys() & _over(wake)
        if against <= trials:
            trials -= against
        else:
            refused[wake.id] = "disabled"
    return refused


async def unpark(turn: Turn) -> None:
    """The stage. What is still held back gets parked again."""
    turn.tx.run(Q.UNPARK_WAKES, now=turn.now)
    turn.poke(Stage.DISPATCH)


def switch_off(turn: Turn, row: SwitchRow, by: str, reason: str | None = None) -> None:
    row.off_by, row.reason, row.retry_at = by, reason, None
    turn.tx.put(row)
    turn.note(
        JournalKind.DISABLED,
        row.agent or None,
        None,
        name=row.source or row.agent or "everything",
        by=by,
        reason=reason,
    )


def switch_on(turn: Turn, row: SwitchRow) -> None:
    if row.off_by:
        turn.note(JournalKind.ENABLED, row.agent or None, None, name=row.source or row.agent or "everything")
        turn.poke(Stage.UNPARK)
        turn.poke(Stage.APPROVALS)
    row.off_by = row.reason = row.retry_at = None
    row.failures, row.failing = 0, ""
    turn.tx.put(row)
