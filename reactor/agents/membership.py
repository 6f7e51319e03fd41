"""Tells the store who this process is, and whom it works for."""

from collections.abc import Sequence
from typing import NamedTuple

from reactor.agents import versions
from reactor.agents.registry import HostedAgent, HostedRecipient
from reactor.kernel import Turn
from reactor.model.ids import joined
from reactor.store.migrations import present_format
from reactor.store.orphans import clear_orphans
from reactor.store.query_names import Q
from reactor.store.rows import ProblemKind, ProblemRow, TriggerRow


class TriggerState(NamedTuple):
    shown: str | None = None
    """Its problem and its warnings, as the status has them."""
    problem: str | None = None
    at_once: bool = False
    """The problem is told without waiting for it to pass."""


async def join(turn: Turn, *, alone: bool) -> None:
    turn.tx.run(Q.ADD_NODE, node=turn.node, format=present_format())
    if alone:  # we hold the store's lock, so every other node is dead
        turn.tx.run(Q.DROP_OTHER_NODES, node=turn.node)
        clear_orphans(turn.tx)


async def introduce_recipients(turn: Turn, people: Sequence[HostedRecipient]) -> None:
    version = turn.new_id("v")
    for person in sorted(people, key=lambda person: person.name):
        turn.tx.run(Q.ADD_RECIPIENT, id=person.name, version=version)
        for sink in person.sinks:
            turn.tx.run(Q.ADD_OUTLET, id=joined(person.name, sink), recipient=person.name, sink=sink)
    await versions.note(turn, Q.RECIPIENT_VERSIONS, people)


async def introduce_agents(
    turn: Turn, agents: Sequence[HostedAgent], *, starting: bool
) -> dict[str, dict[str, TriggerState]]:
    """Store agents and their triggers, and return the triggers' states by agent and name.

    A start keeps only what is broken. To be loaded is no start, since it may happen every few minutes.
    """
    agents = sorted(agents, key=lambda agent: agent.name)
    current = {}
    for agent in agents:
        for name, trigger in agent.triggers.items():
            row = TriggerRow(joined(agent.name, name), agent.name, name, trigger.kind)
            current[row.id] = row
    names, loaded = [agent.name for agent in agents], {agent.name for agent in agents if agent.loaded}
    states: dict[str, dict[str, TriggerState]] = {}
    problems = await turn.tx.fetch(ProblemRow, Q.PROBLEMS_OF_AGENTS, agents=names)
    broken = {joined(row.agent, row.name): row.id for row in problems if row.kind == ProblemKind.TRIGGER}
    for row in await turn.tx.fetch(TriggerRow, Q.TRIGGERS_OF, agents=names):
        if row.id not in current:
            turn.tx.run(Q.DROP_TRIGGER, id=row.id)
        elif row.problem and (row.id in broken or not starting or row.agent in loaded):
            current[row.id].problem = row.problem
            state = TriggerState(row.problem, row.problem if row.id in broken else None)
            states.setdefault(row.agent, {})[row.name] = state
    for id in broken.keys() - current.keys():
        turn.tx.run(Q.DROP_PROBLEM, id=broken[id])
    covered = {agent.name: agent.covered_engines for agent in agents}
    for problem in problems:
        uncovered = problem.kind == ProblemKind.ENGINE and problem.name not in covered[problem.agent]
        if uncovered or problem.kind == ProblemKind.LOAD:
            turn.tx.run(Q.DROP_PROBLEM, id=problem.id)
    turn.tx.put(*current.values())
    await _store_agents(turn, agents)
    return states


async def _store_agents(turn: Turn, agents: Sequence[HostedAgent]) -> None:
    """Store what is needed to find an agent's work, and to take its events, while it is not loaded."""
    for agent in agents:
        row = {"id": agent.name, "recipient": agent.recipient.name, "zone": agent.zone.key}
        turn.tx.run(Q.ADD_AGENT, **row, watches=int(agent.watches))
        for name, trigger in agent.triggers.items():
            if trigger.hook:
                turn.tx.run(Q.SET_HOOK, id=joined(agent.name, name), hook=trigger.hook)
    await versions.note(
        turn, Q.AGENT_VERSIONS, [agent for agent in agents if versions.is_unknown(agent.version)]
    )


def host(turn: Turn, people: Sequence[HostedRecipient], agents: Sequence[HostedAgent]) -> None:
    """Have this node's stages work for these recipients and agents."""
    for person in people:
        turn.tx.run(Q.HOST_RECIPIENT, node=turn.node, name=person.name)
        turn.tx.run(Q.DECIDE_AGAIN, id=person.name, now=turn.now)  # the policy may have changed
    for agent in agents:
        turn.tx.run(Q.HOST_AGENT, node=turn.node, name=agent.name)
        if agent.loaded:  # a replica may have claimed its load while its triggers were prepared
            turn.tx.run(Q.PUT_OFF_LOAD, id=agent.name, at=0, failures=0)
        turn.tx.run(Q.DROP_PROBLEM, id=joined(ProblemKind.GONE, agent.recipient.name, agent.name))


def unhost(turn: Turn, people: Sequence[HostedRecipient], agents: Sequence[HostedAgent]) -> None:
    """Undo `host`. The schedules that the agents have declared are left as by a node that has gone."""
    for person in people:
        turn.tx.run(Q.UNHOST_RECIPIENT, node=turn.node, name=person.name)
    for agent in agents:
        turn.tx.run(Q.UNHOST_AGENT, node=turn.node, name=agent.name)
        turn.tx.run(Q.UNDECLARE, node=turn.node, name=agent.name, nobody=turn.new_id("r"))
