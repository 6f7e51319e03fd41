"""Lists what is still broken or switched off, for the opening of the weekly review."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from reactor.agents.registry import HostedRecipient, Registry
from reactor.attention.problems import has_lasted
from reactor.model.ids import joined
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import Actor, AgentRow, ProblemKind, ProblemRow, ScheduleRow, SwitchKind, SwitchRow
from reactor.text import counted, one_line

_LONGEST_LINE = 400
_BY = {Actor.PERSON: "you", Actor.AGENT: "the agent", Actor.BREAKER: "the circuit breaker"}


async def still_broken(
    tx: Transaction, registry: Registry, people: Sequence[HostedRecipient]
) -> defaultdict[str, list[str]]:
    """Return a line for each thing that is broken or off, by recipient."""
    named = {person.name: person for person in people}
    owners = {row.id: row.recipient for row in await tx.fetch(AgentRow, Q.AGENTS_OF, recipients=list(named))}
    gone = await gone_agents(tx, registry, owners)
    agents = [agent for agent in owners if agent not in gone]
    problems = await tx.fetch(ProblemRow, Q.PROBLEMS_OF_AGENTS, agents=agents)
    problems += await tx.fetch(ProblemRow, Q.PROBLEMS_OF_RECIPIENTS, recipients=list(named))
    switches = await tx.fetch(SwitchRow, Q.SWITCHES_OF, agents=["", *agents])
    ids = [joined(each.agent, each.name) for each in problems] + [switch.id for switch in switches]
    schedules = {
        row.id for row in await tx.fetch(ScheduleRow, Q.SCHEDULES, ids=ids) if row.next_slot or row.follows
    }
    waiting = await _events_waiting(tx) if switches else Counter()

    lines: defaultdict[str, list[str]] = defaultdict(list)
    for problem in problems:
        person = named[problem.recipient or owners[problem.agent]]
        if _still_applies(problem, person, schedules):
            since = datetime.fromtimestamp(problem.since, person.zone)
            lines[person.name].append(f"Since {since:%a %d %b}: {one_line(problem.text, _LONGEST_LINE)}")
    for switch in switches:
        if switch.off_by in _BY and (switch.kind != SwitchKind.SCHEDULE or switch.id in schedules):
            for name in [owners[switch.agent]] if switch.agent else named:
                lines[name].append(_off(switch, waiting[switch.agent, switch.source]))
    return lines


async def gone_agents(tx: Transaction, registry: Registry, agents: Collection[str]) -> list[str]:
    """Return those of these agents that neither this process nor any running one hosts."""
    others = [agent for agent in agents if agent not in registry.agents]
    hosted = {name for (name,) in await tx.rows(Q.HOSTED_NOW)} if others else set()
    return [agent for agent in others if agent not in hosted]


async def _events_waiting(tx: Transaction) -> Counter[tuple[str, str]]:
    """Count the waiting events by agent and source. The source "" has all of an agent's."""
    waiting: Counter[tuple[str, str]] = Counter()
    for agent, source, _, events in await tx.rows(Q.WAITING_WAKES):
        waiting.update({(agent, source): events, (agent, ""): events})
    return waiting


def _still_applies(problem: ProblemRow, person: HostedRecipient, schedules: set[str]) -> bool:
    if problem.kind == ProblemKind.GONE:  # it is told once, since there is nothing to mend
        return False
    if problem.kind == ProblemKind.ENGINE:  # after one failure, no wake may have come to try it again
        return has_lasted(problem)
    if problem.kind == ProblemKind.CONTEXT:
        return joined(problem.agent, problem.name) in schedules
    if problem.kind == ProblemKind.SINK and len(person.sinks) == 1:  # if the review arrives, it works
        return False
    return not problem.recipient or problem.name in person.sinks


def _off(switch: SwitchRow, events: int) -> str:
    what = subject_of(switch)
    reason = f" Last error: {one_line(switch.reason, 200).rstrip('.')}." if switch.reason else ""
    waiting = f" {counted(events, 'event')} waiting." if events else ""
    by = _BY[switch.off_by or Actor.PERSON]
    return f"{what[0].upper()}{what[1:]} is switched off by {by}.{reason}{waiting} {how_to_enable(switch)}"


def subject_of(switch: SwitchRow) -> str:
    if switch.source:
        return f"{switch.source!r} of the agent {switch.agent}"
    return f"the agent {switch.agent}" if switch.agent else "everything"


def how_to_enable(switch: SwitchRow) -> str:
    names = [switch.source, "--agent", switch.agent] if switch.source else [switch.agent or "--all"]
    return f"To switch it on: {shlex.join(['reactor', 'enable', *names])}"
