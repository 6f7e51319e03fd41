"""What is broken. A problem is told once if it lasts, and opens each weekly review until it has passed."""

from collections.abc import Sequence

from reactor.agents.registry import Registry
from reactor.attention import decisions
from reactor.kernel import Turn
from reactor.model.ids import joined
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import NudgeRow, ProblemKind, ProblemRow

PATIENCE = 3600
"""Most causes pass by themselves, so a problem is told only after so long."""

_AT_ONCE = 500


def of_agent(kind: ProblemKind, agent: str, name: str = "") -> ProblemRow:
    """Name a problem of an agent, or of one of its triggers or schedules. `load` gives it its stored state."""
    return ProblemRow(joined(kind, agent, name), kind, agent=agent, recipient="", name=name)


def of_recipient(kind: ProblemKind, recipient: str, name: str) -> ProblemRow:
    """Name a problem of one of a recipient's sinks, or of an agent that they no longer have."""
    return ProblemRow(joined(kind, recipient, name), kind, agent="", recipient=recipient, name=name)


async def stored(turn: Turn, problems: Sequence[ProblemRow]) -> list[ProblemRow]:
    """Lock and return those of these problems that stand."""
    return await turn.tx.fetch(ProblemRow, Q.LOCK_PROBLEMS, ids=[problem.id for problem in problems])


async def report(turn: Turn, problem: ProblemRow, text: str) -> ProblemRow:
    """Store that a problem has begun or goes on, and return it as it is stored."""
    problem.since = turn.now
    [problem] = await stored(turn, [problem]) or [problem]
    problem.text, problem.since, problem.seen_at = text, min(problem.since, turn.now), turn.now
    turn.tx.put(problem)
    return problem


def has_lasted(problem: ProblemRow) -> bool:
    return problem.seen_at - problem.since >= PATIENCE


def tell(turn: Turn, problem: ProblemRow, at: float | None = None) -> None:
    """Have a problem told, now or if it still stands at that time, unless it has been told."""
    if not problem.notice:
        problem.tell_at = turn.now if at is None else at
        turn.tx.put(problem)
        turn.poke(Stage.PROBLEMS, problem.tell_at)


async def clear(turn: Turn, *problems: ProblemRow) -> None:
    """End problems. A notice that quiet hours still hold is no longer sent."""
    for row in await stored(turn, problems):
        turn.tx.run(Q.DROP_PROBLEM, id=row.id)
        if row.notice:
            turn.tx.run(Q.WITHDRAW_NOTICE, id=row.notice)


async def tell_due(registry: Registry, decider: decisions.Decider, turn: Turn) -> float | None:
    """Send the notices that are due, and return when the next is."""
    rows = await turn.due_here(ProblemRow, Q.DUE_PROBLEMS, _AT_ONCE)
    notices = [_notice(turn, registry, row) for row in rows]
    for row, notice in zip(rows, notices, strict=True):
        row.tell_at, row.notice = None, notice.id
    turn.tx.put(*rows)
    await decider.consider(turn, notices)
    return turn.now if len(rows) == _AT_ONCE else await turn.tx.value(Q.NEXT_PROBLEM_DUE, now=turn.now)


def _notice(turn: Turn, registry: Registry, problem: ProblemRow) -> NudgeRow:
    if problem.agent:
        return decisions.notice(turn, registry.agents[problem.agent], problem.text, source=problem.name)
    source = joined(decisions.SINK_FAILED, problem.name) if problem.kind == ProblemKind.SINK else ""
    return decisions.general_notice(turn, problem.recipient, problem.text, source=source)
