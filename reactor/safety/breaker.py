"""The circuit breaker: what keeps failing is switched off, and the person is told once."""

import shlex
from collections.abc import Sequence
from itertools import chain

from reactor import values
from reactor.attention import decisions
from reactor.kernel import JournalKind, Turn
from reactor.model.stage import Stage
from reactor.safety import switches
from reactor.store.query_names import Q
from reactor.store.rows import Actor, NudgeRow, SwitchRow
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
        """Count each ending for its agent and for its trigger or schedule."""
        failing = {each.wake.agent for each in endings if each.error}
        if not (failing or await switches.any_stored(turn.tx, [each.wake.agent for each in endings])):
            return
        await turn.tx.lock(Q.LOCK_AGENTS, ids=list(failing))
        pairs = [(switches.of_agent(each.wake.agent), switches.of_source(each.wake)) for each in endings]
        rows = await switches.load(turn, chain.from_iterable(pairs))
        notices: list[NudgeRow] = []
        cut_off: set[str] = set()
        for ending, (agent, source) in zip(endings, pairs, strict=True):
            if ending.wake.state == WakeState.INTERRUPTED:
                if ending.wake.agent in cut_off:  # one stop is one failure, however many wakes it cut off
                    continue
                cut_off.add(ending.wake.agent)
            if ending.error:
                notices += await self._failed(turn, ending, rows[agent.id], rows[source.id])
            else:
                _succeeded(turn, rows[agent.id])
                _succeeded(turn, rows[source.id])
        await self._decider.consider(turn, notices)

    async def _failed(
        self, turn: Turn, ending: Ending, agent: SwitchRow, source: SwitchRow
    ) -> list[NudgeRow]:
        agent.failing = source.source if agent.failing in ("", source.source) else _SEVERAL
        error = clip(ending.error or "", 200)
        for switch in (agent, source):
            switch.failures += 1
            switches.save(turn, switch)
            if switch.on_trial:  # its one further try has failed, and the person knows already
                await self._trip(turn, switch, error)
        tripped = agent if agent.failures >= FAILURES and agent.failing == _SEVERAL else source
        may_trip = all(switches.outranks(Actor.BREAKER, switch) for switch in (agent, tripped))
        if tripped.failures < FAILURES or not may_trip:
            return []
        await self._trip(turn, tripped, error)
        if cool_down := ending.agent.config.cool_down:
            tripped.retry_at = turn.now + cool_down
            switches.save(turn, tripped)
            turn.poke(Stage.BREAKER, tripped.retry_at)
        text = _notice(tripped, error, cool_down)
        return [decisions.notice(turn, ending.agent, text, source=tripped.source)]

    async def _trip(self, turn: Turn, switch: SwitchRow, error: str) -> None:
        switches.switch_off(turn, switch, Actor.BREAKER, error)
        await self._slots.stopped(turn, switch)

    async def try_again(self, turn: Turn) -> float | None:
        """Put on trial the switches whose cool-down has ended."""
        for switch in await turn.tx.fetch(SwitchRow, Q.COOLED_SWITCHES, now=turn.now):
            switch.on_trial, switch.retry_at = 1, None
            switches.save(turn, switch)
            await self._slots.restarted(turn, switch)
            turn.note(JournalKind.TRIAL, switch.agent, None, name=switches.name_of(switch))
            turn.poke(Stage.UNPARK)
        return await turn.tx.value(Q.NEXT_COOL_DOWN, now=turn.now)  # type: ignore[no-any-return]


def _succeeded(turn: Turn, switch: SwitchRow) -> None:
    if switch.on_trial:
        switches.switch_on(turn, switch, Actor.BREAKER)
    elif switch.failures:
        switch.failures, switch.failing = 0, ""
        switches.save(turn, switch)


def _notice(row: SwitchRow, error: str, cool_down: float | None) -> str:
    what = f"{row.source!r} of the agent {row.agent}" if row.source else f"The agent {row.agent}"
    command = ["reactor", "enable", *([row.source, "--agent"] if row.source else []), row.agent]
    again = f" It is tried once more in {values.spell_duration(cool_down)}." if cool_down else ""
    return (
        f"{what} is switched off, after {row.failures} failed wakes in a row. Events are kept meanwhile.{again}\n"
        f"Last error: {error}\nTo switch it on: {shlex.join(command)}"
    )
