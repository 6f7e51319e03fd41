"""The calls of engines that one wake makes: what each has spent, and what the journal and the tallies keep of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from reactor.kernel import JournalKind, Turn
from reactor.model.engine_names import GATE
from reactor.model.records import Usage
from reactor.waking.contracts import Claim
from reactor.waking.nudges import Answer


@dataclass(slots=True)
class Call:
    """One engine's go at one prompt. If it was cut off, it has only its usage."""

    engine: str
    """One of `engine_names`."""
    usage: Usage = field(default_factory=Usage)
    answer: Answer | None = None
    error: str | None = None
    rests_until: float | None = None
    """It was not called, since it has failed lately."""

    @property
    def stopped_the_wake(self) -> bool:
        return self.engine == GATE and self.answer is not None and self.answer.reading.kind == "silent"


def spent(calls: Iterable[Call]) -> Usage | None:
    """Return what the engines have reported, in sound figures, or None if that is nothing."""
    tokens_in, tokens_out, cost = 0, 0, 0.0
    for call in calls:
        tokens_in += int(_amount(call.usage.tokens_in))
        tokens_out += int(_amount(call.usage.tokens_out))
        cost += _amount(call.usage.cost)
    return Usage(tokens_in, tokens_out, cost) if tokens_in or tokens_out or cost else None


def _amount(value: Any) -> float:
    """Read a figure of usage, or 0. Engines pass on what their servers report, which may be nonsense."""
    try:
        return amount if 0 <= (amount := float(value)) < 1e15 else 0
    except (TypeError, ValueError, OverflowError):
        return 0


def answered_by(calls: Sequence[Call]) -> str | None:
    """Name the engine whose reply is the wake's. That is the gate only if it has stopped every part."""
    for call in reversed(calls):
        if call.answer and call.engine != GATE:
            return call.engine
    return GATE if calls and all(call.stopped_the_wake for call in calls) else None


def note(turn: Turn, claim: Claim, calls: Sequence[Call]) -> None:
    """Write what the gate has decided, and which engines have failed or rested while another stood by."""
    agent, wake = claim.wake.agent, claim.wake.id
    for call in calls:
        if call.rests_until:
            turn.note(JournalKind.ENGINE_SKIPPED, agent, wake, engine=call.engine, until=call.rests_until)
        elif call.error:
            turn.note(JournalKind.ENGINE_FAILED, agent, wake, engine=call.engine, error=call.error)
        elif call.engine == GATE and call.answer:
            outcome = "stopped" if call.stopped_the_wake else "passed"
            detail = {"outcome": outcome, "reply": (call.answer.raw or "")[:200], "usage": spent([call])}
            turn.note(JournalKind.GATE_DECIDED, agent, wake, **{k: v for k, v in detail.items() if v})


def count_for_gate(turn: Turn, claim: Claim, calls: Sequence[Call]) -> None:
    """Tally what the gate has stopped and spent, and what the wakes that it let through have spent."""
    if not (of_gate := [call for call in calls if call.engine == GATE]):
        return
    answered = [call for call in calls if call.engine != GATE and call.answer]
    own, after = spent(of_gate) or Usage(), spent(answered) or Usage()
    turn.tallies.add_for_gate(
        claim.agent.name,
        claim.agent.zone,
        stopped=sum(call.stopped_the_wake for call in of_gate),
        gate_tokens=own.tokens_in + own.tokens_out,
        gate_cost=own.cost,
        passed=len(answered),
        passed_tokens=after.tokens_in + after.tokens_out,
        passed_cost=after.cost,
    )
