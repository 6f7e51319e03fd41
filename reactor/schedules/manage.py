"""Looking at stored schedules and changing them, one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from msgspec.structs import replace

from reactor import values
from reactor.errors import ConfigError, NotFound
from reactor.kernel.turn import Turn
from reactor.model.ids import joined
from reactor.model.records import ActionClass
from reactor.schedules.reconcile import adopt, check_chains
from reactor.schedules.slots import Occurrence, slot_rows
from reactor.schedules.spec import AD_HOC, AGENT_MADE, Spec, read_spec
from reactor.store.query_names import Q
from reactor.store.rows import ScheduleRow
from reactor.text import suggest

_JUST_NOW = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class Schedule:
    """A stored entry and its state."""

    name: str
    agent: str
    text: str
    kind: str
    """cron, every, at or after."""
    expr: str | None
    tz: str
    action: ActionClass
    made_by: str
    """"ad-hoc", "agent", or the name of the calendar or heartbeat that declares it."""
    next_fire_at: datetime | None
    paused: bool
    paused_by: str | None
    """"person", "agent", "breaker" or "deploy"."""
    fire_count: int
    missed_count: int
    consecutive_failures: int
    last_fire_at: datetime | None
    last_wake_id: str | None
    _spec: Spec = field(repr=False)

    @property
    def when(self) -> str:
        """In words. Worked out on demand, since that takes longer than storing the schedule."""
        return self._spec.in_words()


def record(row: ScheduleRow) -> Schedule:
    spec = read_spec(row.spec)
    return Schedule(
        name=row.name,
        agent=row.agent,
        text=spec.text,
        kind=spec.kind,
        expr="; ".join(spec.crons) or None,
        _spec=spec,
        tz=spec.tz,
        action=ActionClass(spec.terms.action),
        made_by={AD_HOC: "ad-hoc", AGENT_MADE: "agent"}.get(row.owner, row.owner),
        next_fire_at=values.moment(row.due_at, spec.zone),
        paused=row.paused_by is not None,
        paused_by=row.paused_by,
        fire_count=row.fire_count,
        missed_count=row.missed_count,
        consecutive_failures=row.consecutive_failures,
        last_fire_at=values.moment(row.last_fire_at, spec.zone),
        last_wake_id=row.last_wake_id,
    )


async def find(turn: Turn, name: str, agents: Sequence[str]) -> ScheduleRow:
    values.label(name, "a schedule's name")
    rows = await turn.tx.fetch(ScheduleRow, Q.LOCK_SCHEDULES, ids=[joined(agent, name) for agent in agents])
    if len(rows) > 1:
        owners = ", ".join(row.agent for row in rows[:10])
        raise ConfigError(f"several agents have a schedule {name!r} ({owners}); say which agent")
    if not rows:
        known = await turn.tx.fetch(ScheduleRow, Q.SCHEDULES_OF, agents=list(agents[:20]))
        raise NotFound(f"there is no schedule {name!r}.{suggest(name, [r.name for r in known[:500]])}")
    return rows[0]


async def run_now(turn: Turn, row: ScheduleRow) -> str:
    """One extra wake, even while paused. The next slot stays as it is."""
    spec = read_spec(row.spec)
    if not spec.overlap and await turn.tx.rows(Q.BUSY_LANES, lanes=[row.id], now=turn.now):
        raise ConfigError(f"{row.name!r} has a wake that is still waiting or running")
    spec = replace(spec, terms=replace(spec.terms, checked=False, skip_unchanged=False))
    wake, event = slot_rows(turn, Occurrence(row, spec, turn.now, turn.new_id("run ")), None)
    turn.tx.put(wake, event)
    return wake.id


@dataclass(frozen=True)
class Addition:
    agent: str
    name: str
    spec: Spec
    replace: bool


async def add(turn: Turn, additions: list[Addition]) -> list[ScheduleRow]:
    """Adding the same entry again changes nothing, so a host may do it at every start."""
    await turn.tx.rows(Q.LOCK_AGENTS, ids=list({each.agent for each in additions}))
    ids = [joined(each.agent, each.name) for each in additions]
    rows = {row.id: row for row in await turn.tx.fetch(ScheduleRow, Q.LOCK_SCHEDULES, ids=ids)}
    for key, each in zip(ids, additions, strict=True):
        if row := rows.get(key):
            _check_replacing(row, each)
        elif each.spec.kind == "at" and each.spec.at < turn.now - _JUST_NOW:
            raise ConfigError(f"schedule {each.name!r}: its time has passed ({each.spec.in_words()})")
        if each.spec.after:
            siblings = await turn.tx.fetch(ScheduleRow, Q.SCHEDULES_OF, agents=[each.agent])
            chains = {sibling.name: read_spec(sibling.spec).after for sibling in siblings}
            check_chains(chains | {each.name: each.spec.after}, [each.name])
        rows[key] = adopt(turn, row, each.agent, each.name, AD_HOC, each.spec)
    return [rows[key] for key in ids]


def _check_replacing(row: ScheduleRow, addition: Addition) -> None:
    if row.owner not in (AD_HOC, AGENT_MADE):
        raise ConfigError(f"the schedule {row.name!r} is declared by {row.owner!r}; change it there")
    none: frozenset[date] = frozenset()
    if not addition.replace and replace(read_spec(row.spec), holidays=none) != replace(
        addition.spec, holidays=none
    ):
        raise ConfigError(
            f"a different schedule named {row.name!r} exists; replace it, or choose another name"
        )
