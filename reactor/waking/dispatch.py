"""Starts the wakes that are due, as far as there are free workers."""

from collections.abc import Sequence
from functools import partial

from reactor import calling
from reactor.attention.state import read_attention
from reactor.errors import describe
from reactor.jobs import Jobs
from reactor.protocols import Clock
from reactor.roster import Roster
from reactor.rows import RecipientRow, WakeRow, read_terms
from reactor.turn import Turn
from reactor.waking import nudges
from reactor.waking.hooks import Claim, Gate, Slots
from reactor.waking.outcome import Outcome, Outcomes, still_ours
from reactor.waking.thinking import Thinker
from reactor.writer import Writer


class Dispatcher:
    def __init__(
        self,
        roster: Roster,
        writer: Writer,
        jobs: Jobs,
        clock: Clock,
        *,
        thinker: Thinker,
        outcomes: Outcomes,
        slots: Slots,
        gates: Sequence[Gate],
        workers: int,
    ) -> None:
        self._roster = roster
        self._writer = writer
        self._jobs = jobs
        self._clock = clock
        self._thinker = thinker
        self._outcomes = outcomes
        self._slots = slots
        self._gates = gates
        self._free = workers

    async def dispatch(self, turn: Turn) -> float | None:
        """The stage. A wake that ends pokes it, so it needs no deadline while every worker is busy."""
        if not (room := self._free):
            return None
        due = await turn.tx.fetch(WakeRow, "due_wakes", now=turn.now, node=turn.node, most=room)
        starting = await self._admit(turn, _first_of_each_lane(due))
        await self._claim(turn, starting)
        if len(starting) == room:
            return None
        return turn.now if len(starting) < len(due) else await turn.tx.value("next_wake_due", now=turn.now)

    async def _admit(self, turn: Turn, wakes: list[WakeRow]) -> list[WakeRow]:
        for late in [w for w in wakes if w.started_at is None and (w.start_by or turn.now) < turn.now]:
            self._call_off(turn, late, None)
            wakes.remove(late)
        for gate in self._gates:
            refused = await gate(turn, wakes) if wakes else {}
            for wake in wakes:
                if wake.id in refused:
                    self._hold_back(turn, wake, refused[wake.id])
            wakes = [wake for wake in wakes if wake.id not in refused]
        return wakes

    def _hold_back(self, turn: Turn, wake: WakeRow, reason: str) -> None:
        if wake.schedule and wake.started_at is None:
            self._call_off(turn, wake, reason)
            return
        wake.reschedule(None)
        turn.tx.put(wake)
        turn.note("wake_waiting", wake.agent, wake.id, reason=reason)

    def _call_off(self, turn: Turn, wake: WakeRow, reason: str | None) -> None:
        turn.tx.run("drop_wake", id=wake.id)
        self._slots.missed(turn, wake, reason)

    async def _claim(self, turn: Turn, wakes: list[WakeRow]) -> None:
        agents = [self._roster.agents[wake.agent] for wake in wakes]
        events = await nudges.events_of(turn.tx, wakes)
        people = await turn.tx.fetch(RecipientRow, "recipients", ids=list({a.recipient.name for a in agents}))
        attention = {row.id: read_attention(row.attention) for row in people}
        for agent, wake in zip(agents, wakes, strict=True):
            wake.state, wake.node = "running", turn.node
            wake.attempt += 1
            claim = Claim(agent, wake, events[wake.id], attention[agent.recipient.name])
            if wake.started_at is not None or not read_terms(wake.terms).conditional:
                self._begin(turn, claim, wake)
            turn.tx.put(wake)
            turn.then(partial(self._start, claim))

    def _begin(self, turn: Turn, claim: Claim, wake: WakeRow) -> None:
        if wake.schedule and wake.started_at is None:
            self._slots.fired(turn, wake)
        wake.started_at = turn.now
        turn.count_wake(wake.agent, claim.agent.zone, wake.id)
        turn.note(
            "wake_started", wake.agent, wake.id, name=wake.source, events=wake.size, attempt=wake.attempt
        )

    def _start(self, claim: Claim) -> None:
        self._free -= 1
        self._jobs.start(partial(self._run, claim))

    async def _run(self, claim: Claim) -> None:
        outcome = Outcome(claim)
        timeout = read_terms(claim.wake.terms).timeout or claim.agent.agent.timeout
        try:
            if claim.wake.started_at is not None or await self._passes_condition(claim, timeout):
                outcome.answer = await self._thinker.think(claim, outcome.usage, timeout)
        except Exception as error:
            outcome.error = describe(error)
        finally:
            self._free += 1
        self._writer.post(self._outcomes.record, outcome, partial(self._fail_instead, claim))

    def _fail_instead(self, claim: Claim, error: Exception) -> None:
        """Or a result that cannot be stored would leave its wake running for ever."""
        failure = Outcome(claim, error=f"its result could not be stored: {describe(error)}")
        self._writer.post(self._outcomes.record, failure)

    async def _passes_condition(self, claim: Claim, timeout: float) -> bool:
        """A condition that breaks fails the wake, so that it is noticed."""
        try:
            holds = await calling.within(timeout, self._clock, self._slots.condition_holds(claim.wake))
        except Exception:
            await self._writer.submit(self._confirm, claim)
            raise
        if not holds:
            self._writer.post(self._cancel, claim)
        # The start is stored before the engine can act, or a crash would run it again.
        return holds and await self._writer.submit(self._confirm, claim)

    async def _confirm(self, turn: Turn, claims: list[Claim]) -> list[bool]:
        wakes = await still_ours(turn, claims)
        for claim, wake in zip(claims, wakes, strict=True):
            if wake:
                self._begin(turn, claim, wake)
                turn.tx.put(wake)
        return [wake is not None for wake in wakes]

    async def _cancel(self, turn: Turn, claims: list[Claim]) -> None:
        for wake in filter(None, await still_ours(turn, claims)):
            self._call_off(turn, wake, "condition_false")


def _first_of_each_lane(wakes: list[WakeRow]) -> list[WakeRow]:
    first: dict[str, WakeRow] = {}
    for wake in wakes:
        first.setdefault(wake.lane or wake.id, wake)
    return list(first.values())
