"""Replicas of different versions may declare one calendar differently. What a living one declares is kept."""

import json
from collections import defaultdict
from collections.abc import Collection

from reactor.turn import Turn

Calendars = dict[tuple[str, str], set[str]]
"""Names, by agent and declaring trigger."""


def publish(turn: Turn, agent: str, owner: str, names: Collection[str]) -> None:
    turn.tx.run(
        "declare",
        node=turn.node,
        agent=agent,
        owner=owner,
        names=json.dumps(list(names)),
        made=turn.new_id(""),
    )


async def still_declared(turn: Turn, calendars: Collection[tuple[str, str]]) -> Calendars:
    """By living nodes. What dead ones had declared of these calendars is forgotten."""
    names: Calendars = defaultdict(set)
    for agent, owner in calendars:
        turn.tx.run("drop_dead_declarations", agent=agent, owner=owner)
    for agent, owner, stored in await turn.tx.rows(
        "declarations_of", agents=list({agent for agent, _ in calendars})
    ):
        names[agent, owner].update(json.loads(stored))
    return {calendar: names[calendar] for calendar in calendars if calendar in names}


async def superseded(turn: Turn) -> set[tuple[str, str]]:
    """Calendars whose older declarer has gone. If the newer one went, it may only be restarting."""
    return set(await turn.tx.rows("superseded_declarations", node=turn.node))
