"""The circuit breaker: what keeps failing is switched off, and the person is told once."""

import shlex
from collections.abc import Sequence

from reactor import values
from reactor.attention import decisions
from reactor.kernel.journal_kinds import JournalKind
from reactor.kernel.turn import Turn
from reactor.model.stage import Stage
from reactor.safety.switches import TRIAL, all_is_well, switch_id, switch_off, switch_on
from reactor.store.query_names import Q
from reactor.store.rows import NudgeRow, SwitchRow
from reactor.store.wake import WakeState
from reactor.text import clip
from reactor.waking.contracts import Ending, Slots

FAILURES = 3
_SEVERAL = "\x1f"
"""In place of a name, once an agent's run of failures spans more than one source."""


class Breaker:
    def __init__(self, decider: decisions.Decider, slots: Slots) -> None:
        self._decider = decider
        self._slots = slots

    async def after_wakes(self, turn: Turn, endings: Sequence[Ending]) -> None:
        failing = {each.wake.agent for each in endings if each.error}
        if not failing and await all_is_well(turn, {each.wake.agent for each in endings}):
            return
        await turn.tx.rows(Q.LOCK_AGENTS, ids=list(failing))
        ids = list(
            {switch_id(each.wake.agent, source) for each in endings for source in ("", each.wake.source)}
        )
        rows = {row.id: row for row in await turn.tx.fetch(SwitchRow, Q.LOCK_SWITCHES, ids=ids)}
        notices: list[NudgeRow] = []
        cut_off: set[str] = set()
        for ending in endings:
            if (
                ending.wake.state == WakeState.INTERRUPTED
            ):  # one stop is one failure, however many wakes it cut off
                if ending.wake.agent in cut_off:
                    continue
                cut_off.add(ending.wake.agent)
            if ending.error or rows:
                agent, source = (_row(rows, ending.wake.agent, name) for name in ("", ending.wake.source))
                if ending.error:
                    notices += await self._failed(turn, ending, agent, source)
                else:
                    _succeeded(turn, agent)
                    _succeeded(turn, source)
        await self._decider.consider(turn, notices)

    async def _failed(
        self, turn: Turn, ending: Ending, agent: SwitchRow, source: SwitchRow
    ) -> list[NudgeRow]:
        agent.failing = source.source if agent.failing in ("", source.source) else _SEVERAL
        error = clip(ending.error or "", 200)
        for row in (agent, source):
            row.failures += 1
            turn.tx.put(row)
            if row.off_by == TRIAL:  # its one further try has failed, and the person knows already
                await self._trip(turn, ending, row, error)
        tripped = agent if agent.failures >= FAILURES and agent.failing == _SEVERAL else source
        if agent.off_by or tripped.off_by or tripped.failures < FAILURES:
            return []
        await self._trip(turn, ending, tripped, error)
        if cool_down := ending.agent.config.cool_down:
            tripped.retry_at = turn.now + cool_down
            turn.tx.put(tripped)
            turn.poke(Stage.BREAKER, tripped.retry_at)
        return [
            decisions.notice(turn, ending.agent, _notice(tripped, error, cool_down), source=tripped.source)
        ]

    async def _trip(self, turn: Turn, ending: Ending, row: SwitchRow, error: str) -> None:
        switch_off(turn, row, "breaker", error)
        if row.source and ending.wake.schedule:
            await self._slots.stop(turn, ending.wake.schedule)

    async def try_again(self, turn: Turn) -> float | None:
        """The stage that ends cool-downs."""
        for row in await turn.tx.fetch(SwitchRow, Q.COOLED_SWITCHES, now=turn.now):
            await self._slots.restart(turn, row.id)
            row.off_by, row.retry_at = TRIAL, None
            turn.tx.put(row)
            turn.note(JournalKind.TRIAL, row.agent, None, name=row.source or row.agent)
            turn.poke(Stage.UNPARK)
        return await turn.tx.value(Q.NEXT_COOL_DOWN, now=turn.now)  # type: ignore[no-any-return]


def _row(rows: dict[str, SwitchRow], agent: str, source: str) -> SwitchRow:
    return rows.setdefault(switch_id(agent, source), SwitchRow(switch_id(agent, source), agent, source))


def _succeeded(turn: Turn, row: SwitchRow) -> None:
    if row.off_by == TRIAL:
        switch_on(turn, row)
    elif row.failures:
        row.failures, row.failing = 0, ""
        turn.tx.put(row)


def _notice(row: SwitchRow, error: str, cool_down: float | None) -> str:
    what = f"{row.source!r} of the agent {row.agent}" if row.source else f"The agent {row.agent}"
    command = ["reactor", "enable", *([row.source, "--agent"] if row.source else []), row.agent]
    again = f" It is tried once more in {values.spell_duration(cool_down)}." if cool_down else ""
    return (
        f"{what} is switched off, after {row.failures} failed wakes in a row. Events are kept meanwhile.{again}\n"
        f"Last error: {error}\nTo switch it on: {shlex.join(command)}"
    )
