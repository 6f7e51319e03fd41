"""Replicas of different versions may declare one calendar differently. What a living one declares is kept.

Versions are numbered as they are first seen. When the newest has gone, it may only be restarting, so what it
declared stands for a while.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from reactor import memory
from reactor.ids import joined
from reactor.triggers.calendar.spec import Spec
from reactor.turn import Turn

TIME_TO_RESTART = 600
_VERSIONS_REMEMBERED = 20

Key = tuple[str, str]
"""A calendar: its agent and its declaring trigger."""


@dataclass(frozen=True)
class Declaration:
    agent: str
    owner: str
    specs: Mapping[str, Spec]
    kept: set[str]
    fingerprint: str


class Standing(NamedTuple):
    names: set[str]
    agreed: bool
    """Only one version is left."""


class _Stored(NamedTuple):
    node: str
    names: str
    version: int
    gone_at: float | None
    alive: bool


async def publish(turn: Turn, declarations: Collection[Declaration]) -> None:
    known = await memory.recall_each(turn, [joined(d.agent, d.owner) for d in declarations], "versions")
    for each in declarations:
        owner = joined(each.agent, each.owner)
        versions: dict[str, int] = known.setdefault(owner, {})
        if each.fingerprint not in versions:
            versions[each.fingerprint] = max(versions.values(), default=0) + 1
            memory.remember(turn, owner, {"versions": dict(list(versions.items())[-_VERSIONS_REMEMBERED:])})
        names, version = json.dumps(list(each.kept)), versions[each.fingerprint]
        turn.tx.run(
            "declare", node=turn.node, agent=each.agent, owner=each.owner, names=names, version=version
        )


async def unsettled(turn: Turn) -> set[Key]:
    """Our calendars that a node which has gone was declaring too."""
    return set(await turn.tx.rows("unsettled_calendars", node=turn.node, before=turn.now - TIME_TO_RESTART))


async def settle(turn: Turn, calendars: Collection[Key], *, starting: bool) -> dict[Key, Standing]:
    """Forget the declarations that no longer count. One that starts alone waits for nobody, as on SQLite."""
    stored: defaultdict[Key, list[_Stored]] = defaultdict(list)
    for agent, owner, *row in await turn.tx.rows("declarations_of", agents=list({a for a, _ in calendars})):
        stored[agent, owner].append(_Stored(*row))
    standing = {}
    for agent, owner in calendars:
        if not (counted := [row for row in stored[agent, owner] if row.alive]):
            continue
        newest, alone = max(row.version for row in counted), starting and len(counted) == 1
        for row in (row for row in stored[agent, owner] if not row.alive):
            gone_at = turn.now if row.gone_at is None else row.gone_at
            if alone or row.version <= newest or gone_at <= turn.now - TIME_TO_RESTART:
                turn.tx.run("drop_declaration", agent=agent, owner=owner, node=row.node)
            else:
                turn.tx.run("mark_declarer_gone", agent=agent, owner=owner, node=row.node, at=gone_at)
                counted.append(row)
        names = {name for row in counted for name in json.loads(row.names)}
        standing[agent, owner] = Standing(names, agreed=len({row.version for row in counted}) == 1)
    return standing
