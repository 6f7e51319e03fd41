"""Which of its schedules an agent may touch, and what a change makes of one. Nothing here does I/O."""

from collections.abc import Container
from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from reactor.errors import ConfigError
from reactor.model.records import ActionClass
from reactor.schedules.spec import AGENT_MADE, Spec, read_spec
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


def same_reminder(spec: Spec, rows: Rows, off: Container[str]) -> ScheduleRow | None:
    """Find a reminder that stands with these words and this minute, as after a wake that is run again."""
    for row in rows.values():
        other = read_spec(row.spec)
        stands = other.reminder and row.next_slot is not None and row.id not in off
        if stands and other.text == spec.text and abs(other.at - spec.at) < 60:
            return row
    return None


def changed(
    name: str,
    old: Spec,
    text: str | None,
    expr: str | None,
    when: str | None,
    after: str | None,
    tz: str | None,
    zone: ZoneInfo,
) -> Spec:
    """Apply a change. `zone` is the recipient's, in which a new time is read unless the schedule named one."""
    if sum(each is not None for each in (expr, when, after)) > 1 or not any((text, expr, when, after, tz)):
        raise ConfigError("give what changes: text, tz, and at most one of expr, when and after.")
    text, action = old.text if text is None else text, ActionClass(old.terms.action)
    tz = tz or (None if old.floating or old.reminder else old.tz)
    given = {"cron": expr, "at": when, "after": after}
    kind = next((kind for kind, timing in given.items() if timing is not None), old.kind)
    entry: Entry
    if kind == "cron":
        entry = Cron(name, text, old.crons if expr is None else expr, tz=tz, action=action)
    elif kind == "at":
        as_before = datetime.fromtimestamp(old.at, old.zone).replace(tzinfo=None)
        entry = At(name, text, as_before if when is None else when, tz=tz, action=action)
        zone = old.zone if when is None else zone
    else:
        entry = After(name, text, after=after or old.after or "", within=old.grace, tz=tz, action=action)
    spec = replace(entry.spec_in(zone), untrusted=old.untrusted)
    return replace(spec, reminder=True) if old.reminder and kind == "at" else spec
