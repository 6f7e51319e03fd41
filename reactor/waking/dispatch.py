"""Claims the wakes that are due and allowed, as far as there are free workers."""

from collections.abc import Sequence
from operator import attrgetter

from reactor.agents.registry import Registry
from reactor.attention.state import read_attention
from reactor.kernel.turn import Turn
from reactor.store.rows import EVENT_RANK, RecipientRow, WakeRow
from reactor.waking import nudges
from reactor.waking.contracts import Claim, Gate
from reactor.waking.workers import Workers


class Dispatcher:
    def __init__(self, registry: Registry, workers: Workers, gates: Sequence[Gate]) -> None:
        self._registry = registry
        self._workers = workers
        self._gates = gates

    async def dispatch(self, turn: Turn) -> float | None:
        """The stage. A wake that ends pokes it, so it needs no deadline while every worker is busy."""
        if not (room := self._workers.free):
            turn.overflow.add("dispatch")
            return None
        due = await turn.tx.fetch(WakeRow, "due_wakes", now=turn.now, node=turn.node, most=room)
        due = sorted([*due, *turn.unwritten.values()], key=attrgetter("rank"))[:room]
        if slots_first := turn.is_due("calendar"):  # it has more to fire, and events must leave those room
            due = [wake for wake in due if wake.rank != EVENT_RANK]
        starting = await self._admit(turn, _first_of_each_lane(due))
        await self._claim(turn, starting)
        if len(starting) == room:
            turn.overflow.add("dispatch")
            return None
        if slots_first or len(starting) < len(due):
            return turn.now
        return await turn.tx.value("next_wake_due", now=turn.now)  # type: ignore[no-any-return]

    async def _admit(self, turn: Turn, wakes: list[WakeRow]) -> list[WakeRow]:
        for late in [w for w in wakes if w.started_at is None and (w.start_by or turn.now) < turn.now]:
            self._workers.call_off(turn, late, None)
            wakes.remove(late)
        for gate in self._gates:
            if refused := await gate(turn, wakes) if wakes else {}:
                for wake in wakes:
                    if wake.id in refused:
                        self._hold_back(turn, wake, refused[wake.id])
                wakes = [wake for wake in wakes if wake.id not in refused]
        return wakes

    def _hold_back(self, turn: Turn, wake: WakeRow, reason: str) -> None:
        """A slot is missed, since another will come. Events wait, and so does a one-off."""
        if wake.schedule and wake.started_at is None and not wake.options.once:
            self._workers.call_off(turn, wake, reason)
            return
        wake.reschedule(None)
        turn.tx.put(wake)
        turn.note("wake_waiting", wake.agent, wake.id, reason=reason)

    async def _claim(self, turn: Turn, wakes: list[WakeRow]) -> None:
        agents = [self._registry.agents[wake.agent] for wake in wakes]
        events = await nudges.events_of(turn.tx, [wake for wake in wakes if wake.id not in turn.unwritten])
        people = await turn.tx.fetch(RecipientRow, "recipients", ids=list({a.recipient.name for a in agents}))
        attention = {row.id: read_attention(row.attention) for row in people}
        for agent, wake in zip(agents, wakes, strict=True):
            self._workers.take(
                turn,
                Claim(
                    agent,
                    wake,
                    events.get(wake.id) or turn.new_events[wake.id],
                    attention[agent.recipient.name],
                ),
            )


def _first_of_each_lane(wakes: list[WakeRow]) -> list[WakeRow]:
    first: dict[str, WakeRow] = {}
    for wake in wakes:
        first.setdefault(wake.lane or wake.id, wake)
    return list(first.values())
