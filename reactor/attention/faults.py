"""Who hears of a fault: the person, or the operator if they have one.

What stays broken goes through `problems`. This is for what is told at the moment that it happens. The operator's
share is stored as a problem too, which `operator_notices` tells together with the others and then drops.
"""

from reactor.agents.registry import HostedAgent, HostedRecipient
from reactor.attention import decisions, problems
from reactor.kernel import Turn
from reactor.model.ids import joined
from reactor.store.rows import NudgeRow, ProblemKind
from reactor.text import clip


def notices(
    turn: Turn, agent: HostedAgent, what: str, text: str, *, source: str = "", plain: str = ""
) -> list[NudgeRow]:
    """Return the person's notice of a fault. If the operator gets `text`, the person gets only `plain`, if any.

    `what` is the sort of fault, in a word or two.
    """
    if agent.recipient.has_operator:
        _pass_on(turn, agent, what, source, text)
        text = plain
    return [decisions.notice(turn, agent, text, source=source)] if text else []


def with_error(turn: Turn, agent: HostedAgent, source: str, what: str, error: str) -> str:
    """Return words for the person, such as "could not answer", with the error unless the operator gets that."""
    if not agent.recipient.has_operator:
        return f"{what}: {error}"
    text = f"{source!r} of the agent {agent.name} {what}: {clip(error, 400)}"
    _pass_on(turn, agent, what, source, text)
    return what


def command_hint(person: HostedRecipient, text: str) -> str:
    """Return words that point to the command line, unless only the person's operator has one."""
    return "" if person.has_operator else text


def _pass_on(turn: Turn, agent: HostedAgent, what: str, source: str, text: str) -> None:
    problem = problems.of_agent(ProblemKind.ONCE, agent.name, joined(what, source))
    problem.name, problem.text, problem.since, problem.seen_at = what, text, turn.now, turn.now
    problems.tell(turn, problem)
