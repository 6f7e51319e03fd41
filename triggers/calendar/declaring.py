"""Reconciles what a program declares with what the store knows."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec

from reactor import memory, values
from reactor.errors import ConfigError
from reactor.ids import joined
from reactor.rows import ScheduleRow, to_json
from reactor.trigger import Context, Trigger
from reactor.triggers.calendar import rollout
from reactor.triggers.calendar.entries import Entry
from reactor.triggers.calendar.spec import Spec, plan, read_spec
from reactor.turn import Turn


class Declarer(Trigger):
    """A trigger that works by declaring schedules."""

    @property
    def kind(self) -> str:
        return "calendar"


class Calendar(Declarer):
    """Named entries. At each start they are reconciled with the store, where they keep their state."""

    def __init__(self, entries: Iterable[Entry] = (), *, name: str = "calendar") -> None:
        super().__init__(name)
        self.entries: dict[str, Entry] = {}
        for entry in entries:
            if not isinstance(entry, Entry):
                raise ConfigError(f"a calendar holds Cron, Every, At and After entries, not {entry!r}")
            if entry.name in self.entries:
                raise ConfigError(f"two schedules are named {entry.name!r}; give each a name of its own")
            self.entries[entry.name] = entry
        check_chains({name: entry._spec.after for name, entry in self.entries.items()}, self.entries)

    async def prepare(self, context: Context) -> None:
        await declare(context, {name: entry._in_zone(context.zone) for name, entry in self.entries.items()})


def check_chains(predecessors: Mapping[str, str | None], starts: Iterable[str]) -> None:
    """Refuse an unknown predecessor or a cycle on the way back from any of `starts`."""
    sound: set[str] = set()
    for start in starts:
        path, name = {start: None}, start
        while name not in sound and (before := predecessors[name]):
            if before not in predecessors:
                hint = values.suggest(before, predecessors)
                raise ConfigError(f"schedule {name!r} comes after {before!r}, which does not exist.{hint}")
            if before in path:
                raise ConfigError(
                    f"these schedules wait for each other in a cycle: {' → '.join([*path, before])}"
                )
            path[before], name = None, before
        sound.update(path)


@dataclass(frozen=True)
class _Declaration:
    agent: str
    owner: str
    specs: Mapping[str, Spec]
    kept: set[str]
    fingerprint: str


async def declare(context: Context, specs: Mapping[str, Spec], *, starting: bool = True) -> None:
    """Only a start restores what was removed by hand. At other times only a changed declaration is applied."""
    fingerprint = hashlib.blake2s(msgspec.json.encode(specs)).hexdigest()
    if (starting and not context.resting) or (await context.recall()).get("declared") != fingerprint:
        calendars = [each for each in context.siblings.values() if isinstance(each, Calendar)]
        kept = {*specs, *(name for calendar in calendars for name in calendar.entries)}  # it may have moved
        await context.writer.submit(
            _reconcile, _Declaration(context.agent, context.name, specs, kept, fingerprint)
        )


async def _reconcile(turn: Turn, declarations: list[_Declaration]) -> None:
    agents = list({declaration.agent for declaration in declarations})
    await turn.tx.rows("lock_agents", ids=agents)
    stored = {row.id: row for row in await turn.tx.fetch(ScheduleRow, "lock_schedules_of", agents=agents)}
    for declaration in declarations:
        memory.remember(
            turn, joined(declaration.agent, declaration.owner), {"declared": declaration.fingerprint}
        )
        for name, spec in declaration.specs.items():
            key = joined(declaration.agent, name)
            stored[key] = adopt(turn, stored.get(key), declaration.agent, name, declaration.owner, spec)
    declared = {(each.agent, each.owner): each.kept for each in declarations}
    if turn.shared:
        for (agent, owner), names in declared.items():
            rollout.publish(turn, agent, owner, names)
        declared = await rollout.still_declared(turn, declared)
    _prune(turn, stored.values(), declared)


async def finish_rollouts(turn: Turn) -> None:
    """The stage that prunes what only a replica that has gone was declaring."""
    if turn.shared and (calendars := await rollout.superseded(turn)):
        agents = list({agent for agent, _ in calendars})
        await turn.tx.rows("lock_agents", ids=agents)
        rows = await turn.tx.fetch(ScheduleRow, "lock_schedules_of", agents=agents)
        _prune(turn, rows, await rollout.still_declared(turn, calendars))


def _prune(turn: Turn, rows: Iterable[ScheduleRow], declared: rollout.Calendars) -> None:
    for row in rows:
        if (row.agent, row.owner) in declared and row.name not in declared[row.agent, row.owner]:
            remove(turn, row)


def adopt(turn: Turn, row: ScheduleRow | None, agent: str, name: str, owner: str, spec: Spec) -> ScheduleRow:
    """Create the row, or give it a new spec and owner while it keeps its state."""
    stored = to_json(spec)
    if row is None:
        row = ScheduleRow(joined(agent, name), agent, name, owner, stored)
        slot = spec.first_slot(turn.now)
    elif (row.owner, row.spec) == (owner, stored):
        return row
    else:
        slot = _next_slot(row, read_spec(row.spec), spec, turn.now)
    row.owner, row.spec, row.follows = owner, stored, spec.after and joined(agent, spec.after)
    plan(row, spec, slot, turn.now)
    turn.tx.put(row)
    turn.poke("calendar")
    return row


def _next_slot(row: ScheduleRow, old: Spec, new: Spec, now: float) -> float | None:
    if old.timing == new.timing:
        return row.next_slot
    if old.kind == new.kind == "every" and row.next_slot is not None and row.last_fire_at is not None:
        return max(now, row.next_slot - old.seconds + new.seconds)
    return new.first_slot(now)


def withdraw(turn: Turn, row: ScheduleRow) -> None:
    """Take back its wakes that are queued or wait for a retry. One that is running finishes."""
    turn.tx.run("drop_unstarted", id=row.id)
    turn.tx.run("end_retries", id=row.id, now=turn.now)


def remove(turn: Turn, row: ScheduleRow) -> None:
    withdraw(turn, row)
    turn.tx.run("drop_schedule", id=row.id)
    turn.tx.run("drop_switch", id=row.id)
    memory.remember(turn, row.id, {"context": None})
    turn.note("schedule_removed", row.agent, None, schedule=row.name)
