"""Which of its schedules an agent may touch, and what a change makes of one. Nothing here does I/O."""

from collections.abc import Container
from datetime import datetime

from msgspec.structs import replace

from reactor.errors import ConfigError
from reactor.model.records import ActionClass
from reactor.schedules.spec import AGENT_MADE, Spec
from reactor.store.rows import ScheduleRow
from reactor.text import suggest
from reactor.triggers.calendar.entries import After, At, Cron, Entry

Rows = dict[str, ScheduleRow]


def named(name: str, rows: Rows) -> ScheduleRow:
    if name not in rows:
        raise ConfigError(
            f"there is no schedule {name!r}.{suggest(name, rows)} calendar_list shows them all."
        )
    return rows[name]


def own(name: str, rows: Rows) -> ScheduleRow:
    if (row := named(name, rows)).owner != AGENT_MADE:
        raise ConfigError(f"you did not make {name!r}, so you can only pause and resume it.")
    return row


def fired_for_good(row: ScheduleRow) -> bool:
    return row.next_slot is None and row.follows is None


def spent(rows: Rows, off: Container[str], before: float, needed: str) -> Rows:
    """Return the one-offs that have fired and are no longer of use. `off` has the ids of paused entries."""
    followed = {row.follows for row in rows.values()}
    return {
        name: row
        for name, row in rows.items()
        if row.owner == AGENT_MADE and fired_for_good(row) and row.id not in followed and row.id not in off
        if name == needed or row.planned_at <= before
    }


def changed(
    name: str,
    old: Spec,
    text: str | None,
    expr: str | None,
    when: str | None,
    after: str | None,
    tz: str | None,
) -> Spec:
    if sum(each is not None for each in (expr, when, after)) > 1 or not any((text, expr, when, after, tz)):
        raise ConfigError("give what changes: text, tz, and at most one of expr, when and after.")
    text, tz, action = old.text if text is None else text, tz or old.tz, ActionClass(old.terms.action)
    given = {"cron": expr, "at": when, "after": after}
    kind = next((kind for kind, timing in given.items() if timing is not None), old.kind)
    entry: Entry
    if kind == "cron":
        entry = Cron(name, text, old.crons if expr is None else expr, tz=tz, action=action)
    elif kind == "at":
        as_before = datetime.fromtimestamp(old.at, old.zone).replace(tzinfo=None)
        entry = At(name, text, as_before if when is None else when, tz=tz, action=action)
    else:
        entry = After(name, text, after=after or old.after or "", within=old.grace, tz=tz, action=action)
    spec = replace(entry.spec_in(old.zone), untrusted=old.untrusted)
    return replace(spec, reminder=True) if old.reminder and kind == "at" else spec
