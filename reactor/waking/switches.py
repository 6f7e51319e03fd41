"""Switches that stop one trigger, one agent, or everything."""

from collections.abc import Sequence

from reactor.ids import joined
from reactor.rows import SwitchRow, WakeRow
from reactor.turn import Turn


def switch_id(agent: str = "", source: str = "") -> str:
    return joined(agent, source)


def _over(wake: WakeRow) -> tuple[str, str, str]:
    return switch_id(), switch_id(wake.agent), switch_id(wake.agent, wake.source)


async def gate(turn: Turn, wakes: Sequence[WakeRow]) -> dict[str, str]:
    ids = list({switch for wake in wakes for switch in _over(wake)})
    off = {row.id for row in await turn.tx.fetch(SwitchRow, "switches_off", ids=ids)}
    return {wake.id: "disabled" for wake in wakes if off and off.intersection(_over(wake))}
