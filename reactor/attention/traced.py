"""A span for each decision of the policy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reactor.attention.situation import Decision
from reactor.kernel import Turn
from reactor.store.query_names import Q
from reactor.store.rows import Kind, NudgeRow

if TYPE_CHECKING:
    from reactor.kernel.spans import Tracer


async def decided(tracer: "Tracer", turn: Turn, decisions: Sequence[tuple[NudgeRow, Decision]]) -> None:
    """Add each decision to the trace that its nudge comes from, and store it as the parent of the send."""
    decisions = [(nudge, decision) for nudge, decision in decisions if not decision.awaits_rules]
    wakes = [nudge.wake_id for nudge, _ in decisions if nudge.wake_id]
    # An event may be passed on while its wake has not begun.
    events = dict(await turn.tx.rows(Q.FIRST_EVENT_IDS, wakes=wakes))
    ids = [id for nudge, _ in decisions for id in (nudge.id, nudge.wake_id, _repeated(nudge))]
    stored = await tracer.stored(turn, [*ids, *events.values()])
    for nudge, decision in decisions:
        origins = [
            *stored[nudge.wake_id][-1:],
            *stored[events.get(nudge.wake_id)],
            *stored[_repeated(nudge)],
            *stored[nudge.id],
        ]
        span = tracer.start(
            "decide",
            next(iter(origins), None),
            agent=nudge.agent,
            recipient=nudge.recipient,
            wake=nudge.wake_id,
            nudge=nudge.id,
            urgency=nudge.urgency,
            outcome=decision.action,
            rule=decision.rule,
        )
        if decision.action == "send" or not stored[nudge.id]:
            tracer.store(turn, nudge.agent, nudge.id, span.get_span_context())
        tracer.end_after(turn, span, texts={"text": nudge.text, "reason": decision.reason})


def _repeated(nudge: NudgeRow) -> str | None:
    return nudge.same_as if nudge.kind == Kind.REPEAT else None
