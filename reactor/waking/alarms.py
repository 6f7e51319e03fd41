"""An alarm does not depend on a model: if its wake is slow or cannot run, it goes on as it is."""

from reactor.agents.registry import Registry
from reactor.attention.decisions import Decider
from reactor.kernel import JournalKind, Turn
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.wake import EVENT_RANK, WakeRow, WakeState
from reactor.waking import nudges

PATIENCE = 60
_AT_ONCE = 1000


async def pass_on_alarms(registry: Registry, decider: Decider, turn: Turn) -> float | None:
    """Pass on the alarms that are overdue. Their wakes still run, but the replies stay in the journal."""
    wakes = await turn.due_here(WakeRow, Q.OVERDUE_ALARMS, _AT_ONCE)
    events = await nudges.events_of(turn.tx, wakes)
    for wake in wakes:
        running = wake.state == WakeState.RUNNING
        reason = "the engine took over a minute" if running else "its wake cannot run now"
        turn.note(JournalKind.ALARM_PASSED_ON, wake.agent, wake.id, reason=reason)
        wake.told, wake.alarm_at, wake.rank = 1, None, EVENT_RANK
    turn.tx.put(*wakes)
    alarms = [nudges.as_it_is(turn, registry.agents[w.agent], w, events[w.id]) for w in wakes]
    await decider.consider(turn, alarms)
    return turn.now if len(wakes) == _AT_ONCE else await turn.tx.value(Q.NEXT_ALARM_DUE, now=turn.now)


async def hurry_alarms(turn: Turn) -> None:
    turn.tx.run(Q.HURRY_ALARMS, node=turn.node, now=turn.now)
    turn.poke(Stage.ALARMS)
