"""Finds the wakes that are due, and claims those that pass the gates."""

from operator import attrgetter

from reactor.agents.registry import Registry
from reactor.attention.state import read_attention
from reactor.kernel import JournalKind, Turn
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import RecipientRow
from reactor.store.wake import EVENT_RANK, WakeRow
from reactor.waking import nudges
from reactor.waking.contracts import Claim, Gate
from reactor.waking.runner import WakeRunner


class Dispatcher:
    def __init__(self, registry: Registry, runner: WakeRunner) -> None:
        self._registry = registry
        self._runner = runner

    async def due(self, turn: Turn, room: int) -> list[WakeRow]:
        """Return the most urgent wakes that could start now, one of each lane. A slot that is too late is missed."""
        if not room:  # a wake that ends pokes us
            return []
        [(next_due, any_due)] = await turn.tx.rows(Q.NEXT_WAKE_DUE, now=turn.now)
        found = await turn.due_here(WakeRow, Q.DUE_WAKES, room) if any_due else []
        new = turn.new_wakes.wakes.values()
        found += [wake for wake in new if wake.due_at == turn.now]
        if later := [at for at in (next_due, *(wake.due_at for wake in new)) if at and at > turn.now]:
            turn.poke(Stage.DISPATCH, min(later))
        found = sorted(found, key=attrgetter("rank", "due_at", "id"))[:room]
        slots_first = turn.is_due(Stage.CALENDAR)  # it has more to fire, and events must leave those room
        due = []
        for wake in _first_of_each_lane(found):
            if wake.started_at is None and wake.start_by is not None and wake.start_by < turn.now:
                self._runner.call_off(turn, wake, None)
            elif not (slots_first and wake.rank == EVENT_RANK):
                due.append(wake)
        if len(due) < len(found):
            turn.poke(Stage.DISPATCH)
        return due

    async def pass_gate(self, turn: Turn, gate: Gate, wakes: list[WakeRow]) -> list[WakeRow]:
        """Return the wakes that a gate allows. Of the others, a recurring slot is missed and the rest are parked."""
        refused = await gate(turn, wakes) if wakes else {}
        for wake in wakes:
            if wake.id not in refused:
                continue
            if wake.recurs and wake.started_at is None:
                self._runner.call_off(turn, wake, refused[wake.id])
            else:
                if wake.parked_for != refused[wake.id]:
                    turn.note(JournalKind.WAKE_WAITING, wake.agent, wake.id, reason=refused[wake.id])
                wake.parked_for = refused[wake.id]
                wake.reschedule(turn.tx, None)
            turn.poke(Stage.DISPATCH)  # its place is free for another
        return [wake for wake in wakes if wake.id not in refused]

    async def claim(self, turn: Turn, wakes: list[WakeRow]) -> list[Claim]:
        """Mark wakes as running on this node, and read what their prompts need."""
        agents = [self._registry.agents[wake.agent] for wake in wakes]
        new = turn.new_wakes.events
        events = new | await nudges.events_of(turn.tx, [wake for wake in wakes if wake.id not in new])
        people = await turn.tx.fetch(RecipientRow, Q.RECIPIENTS, ids=list({a.recipient.name for a in agents}))
        attention = {row.id: read_attention(row.attention) for row in people}
        recalled = [said.nudge for each in attention.values() for said in each.lately(turn.now)]
        states = dict(await turn.tx.rows(Q.NUDGE_STATES, ids=recalled))
        claims = [
            Claim(agent, wake, events[wake.id], attention[agent.recipient.name], states)
            for agent, wake in zip(agents, wakes, strict=True)
        ]
        turn.new_wakes.write()
        for claim in claims:
            self._runner.start(turn, claim)
        return claims


def _first_of_each_lane(wakes: list[WakeRow]) -> list[WakeRow]:
    first: dict[str, WakeRow] = {}
    for wake in wakes:
        first.setdefault(wake.lane or wake.id, wake)
    return list(first.values())
