"""The spans of the pipeline's steps: event, wake, send and receipt. `attention.traced` has the policy's.

A step that has several causes is a child of the first, and links to the others.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from reactor.delivery.outbox import Parcel
from reactor.delivery.receipts import Attempt
from reactor.errors import describe
from reactor.kernel import Turn
from reactor.store.rows import Kind
from reactor.waking import calls
from reactor.waking.contracts import Claim
from reactor.waking.intake import Arrival, Intake
from reactor.waking.outcome import Outcome

if TYPE_CHECKING:
    from opentelemetry.trace import Span

    from reactor.kernel.spans import Tracer


class Step(NamedTuple):
    """A span that has started."""

    tracer: "Tracer"
    span: "Span"


@contextmanager
def accepting(tracer: "Tracer", text: str, **attributes: Any) -> Iterator[Step]:
    """Trace the storing of events or of a person's words, below the caller's span."""
    span, error = tracer.start("event", tracer.current(), kind="PRODUCER", **attributes), None
    try:
        yield Step(tracer, span)
    except Exception as caught:
        error = describe(caught)
        raise
    finally:
        tracer.end(span, failed=bool(error), texts={"text": text, "error": error})


async def merge(intake: Intake, turn: Turn, arrivals: list[tuple[Arrival, Step]]) -> list[list[str]]:
    """Store events as `Intake.merge` does, and in the same commit the context of each."""
    first_line, spans = len(turn.lines), dict[str, "Span"]()
    results = await intake.merge(turn, [arrival for arrival, _ in arrivals])
    for (_, step), ids in zip(arrivals, results, strict=True):
        step.span.set_attribute("reactor.events", ids)
        for id in ids:
            spans.setdefault(id, step.span)
    step.tracer.store_for_events(turn, first_line, spans)
    return results


async def begin_wakes(tracer: "Tracer", turn: Turn, claims: Sequence[Claim]) -> dict[str, Step]:
    """Start a span for each wake, by its id. A slot's wake begins a trace, which its further attempts join."""
    ids = [id for claim in claims for event in claim.events for id in (event.id, event.cause)]
    stored = await tracer.stored(turn, [*ids, *(claim.wake.id for claim in claims)])
    steps = {}
    for claim in claims:
        wake = claim.wake
        causes = [each for event in claim.events for each in stored[event.id] or stored[event.cause][-1:]]
        span = tracer.start(
            "wake",
            next(iter([*causes, *stored[wake.id]]), None),
            causes,
            "CONSUMER",
            agent=wake.agent,
            recipient=claim.agent.recipient.name,
            wake=wake.id,
            source=wake.source,
            attempt=wake.attempt,
        )
        tracer.store(turn, wake.agent, wake.id, span.get_span_context())
        steps[wake.id] = Step(tracer, span)
    return steps


@contextmanager
def thinking(step: Step, result: Outcome) -> Iterator[None]:
    """Make a wake's span the current one while its engines run, and end it with their outcome."""
    outcome = "interrupted"
    try:
        with step.tracer.within(step.span):
            yield
        outcome = "failed" if result.error else result.answer.reading.kind if result.answer else "skipped"
    finally:
        usage = calls.spent(result.calls)
        step.tracer.end(
            step.span,
            failed=bool(result.error),
            texts={"text": result.answer.reading.text if result.answer else None, "error": result.error},
            outcome=outcome,
            tokens=usage.tokens_in + usage.tokens_out if usage else None,
        )


async def begin_sends(tracer: "Tracer", turn: Turn, parcels: Sequence[Parcel]) -> dict[str, Step]:
    """Start a span for each parcel, by its delivery's id. The review has no one cause, and begins a trace."""
    stored = await tracer.stored(turn, [nudge.id for parcel in parcels for nudge in parcel.told])
    steps = {}
    for parcel in parcels:
        message = parcel.message
        causes = [each for nudge in parcel.told for each in stored[nudge.id][-1:]]
        span = tracer.start(
            "send",
            causes[0] if causes and message.kind != Kind.REVIEW else None,
            causes,
            "PRODUCER",
            agent=message.agent,
            recipient=message.recipient,
            message=message.id,
            sink=parcel.sink,
            attempt=parcel.delivery.attempts + 1,
        )
        steps[parcel.delivery.id] = Step(tracer, span)
    return steps


def end_send(step: Step, attempt: Attempt) -> None:
    message = attempt.merged.message if attempt.merged else attempt.message
    texts = {"text": message.text, "error": describe(attempt.error) if attempt.error else None}
    step.tracer.end(step.span, failed=bool(attempt.error), texts=texts, outcome=_outcome(attempt))


def receipt(step: Step, turn: Turn, attempt: Attempt) -> None:
    """Trace the turn that stores what came of a send."""
    message = attempt.message
    span = step.tracer.start(
        "receipt",
        step.span.get_span_context(),
        agent=message.agent,
        recipient=message.recipient,
        message=message.id,
        outcome=_outcome(attempt),
    )
    step.tracer.end_after(turn, span)


def _outcome(attempt: Attempt) -> str:
    return "failed" if attempt.error else "delivered"
