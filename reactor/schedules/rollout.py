"""Replicas may declare one calendar differently, and nothing says which of them is the newer.

So a schedule fires while a living replica declares it. When the last has gone, it may only be restarting,
and the schedule is kept for a while, paused.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from reactor.kernel import Turn
from reactor.schedules.spec import Spec
from reactor.store.query_names import Q

TIME_TO_RESTART = 600

Key = tuple[str, str]
"""A calendar: its agent and its declaring trigger."""


@dataclass(frozen=True)
class Declaration:
    agent: str
    owner: str
    specs: Mapping[str, Spec]
    kept: set[str]
    fingerprint: str
    starting: bool
    loaded: bool
    """It comes from the host's `load`, which gives every replica the same. So it is applied with no rollout."""


class Standing(NamedTuple):
    declared: set[str]
    awaited: Collection[str] = ()
    """Declared by a replica that has only just gone."""
    agreed: bool = True
    """The living all declare the same."""


class _Stored(NamedTuple):
    node: str
    names: str
    fingerprint: str
    gone_at: float | None
    alive: bool


def publish(turn: Turn, declaration: Declaration) -> None:
    key = {"node": turn.node, "agent": declaration.agent, "owner": declaration.owner}
    names = json.dumps(list(declaration.kept))
    turn.tx.run(Q.DECLARE, **key, names=names, fingerprint=declaration.fingerprint)


async def unsettled(turn: Turn) -> set[str]:
    """Our agents for which a node that has gone was declaring too."""
    rows = await turn.tx.rows(Q.UNSETTLED_AGENTS, node=turn.node, before=turn.now - TIME_TO_RESTART)
    return {agent for (agent,) in rows}


async def settle(turn: Turn, agents: Collection[str], starting: Collection[Key] = ()) -> dict[Key, Standing]:
    """Forget the declarations that no longer count. One that starts alone waits for nobody, as on SQLite."""
    stored: defaultdict[Key, list[_Stored]] = defaultdict(list)
    for agent, owner, *row in await turn.tx.rows(Q.DECLARATIONS_OF, agents=list(agents)):
        stored[agent, owner].append(_Stored(*row))
    standing = {}
    for (agent, owner), rows in stored.items():
        living, awaited = [row for row in rows if row.alive], set[str]()
        declared = {name for row in living for name in json.loads(row.names)}
        starts_alone = (agent, owner) in starting and len(living) == 1
        waits = bool(living) and not starts_alone
        for row in (row for row in rows if not row.alive):
            gone_at, names = row.gone_at or turn.now, set(json.loads(row.names)) - declared
            if waits and names and gone_at > turn.now - TIME_TO_RESTART:
                turn.tx.run(Q.MARK_DECLARER_GONE, agent=agent, owner=owner, node=row.node, at=gone_at)
                awaited |= names
            else:
                turn.tx.run(Q.DROP_DECLARATION, agent=agent, owner=owner, node=row.node)
        if living:
            standing[agent, owner] = Standing(declared, awaited, len({r.fingerprint for r in living}) == 1)
    return standing
