"""Pausing and resuming a stored schedule."""

from reactor.kernel.journal_kinds import JournalKind
from reactor.kernel.turn import Turn
from reactor.model.stage import Stage
from reactor.schedules.reconcile import withdraw
from reactor.schedules.spec import DEPLOY, plan, read_spec
from reactor.store.query_names import Q
from reactor.store.rows import ScheduleRow

_STRENGTH = {DEPLOY: 0, "agent": 1, "breaker": 2, "person": 3}


def pause(turn: Turn, row: ScheduleRow, by: str) -> None:
    """A pause replaces only a weaker one, or an agent could resume what a person stopped."""
    if row.paused_by is None or _STRENGTH[by] > _STRENGTH[row.paused_by]:
        row.paused_by, row.due_at = by, None
        turn.tx.put(row)
        withdraw(turn, row)
        turn.note(JournalKind.SCHEDULE_PAUSED, row.agent, None, schedule=row.name, by=by)


def resume(turn: Turn, row: ScheduleRow, *, on_trial: bool = False) -> None:
    """The slots that went by meanwhile are gone: neither fired nor missed."""
    if row.paused_by is None:
        return
    spec, slot = read_spec(row.spec), row.next_slot
    if row.paused_by != "agent" and not on_trial:  # a person's word lets the breaker start afresh
        turn.tx.run(Q.DROP_SWITCH, id=row.id)
        row.consecutive_failures = 0
    row.paused_by = None
    plan(row, spec, slot if slot is None or slot > turn.now else spec.slot_after(turn.now, slot), turn.now)
    turn.tx.put(row)
    turn.note(JournalKind.SCHEDULE_RESUMED, row.agent, None, schedule=row.name)
    turn.poke(Stage.CALENDAR)
