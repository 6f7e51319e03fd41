"""Carries stored messages to sinks. Each sink retries on its own, in order, alarms first.

When the first message has been refused several times, the fault may be that message's. So each further refusal
is followed by one attempt with another: the one that has been tried least.
"""

from datetime import datetime
from typing import NamedTuple

from reactor.agents.registry import HostedRecipient, Registry
from reactor.attention.review import undisturbed_until
from reactor.delivery.receipts import Attempt
from reactor.errors import SinkError, describe, log_if_unexpected
from reactor.kernel import Turn
from reactor.model.protocols import Clock
from reactor.model.records import Message
from reactor.store.query_names import Q
from reactor.store.rows import DeliveryRow, MessageRow, OutletRow, RecipientRow
from reactor.system import user_code

_SEND_TIMEOUT = 60
_FRESH = 600


class Parcel(NamedTuple):
    """A message on its way to one sink."""

    sink: str
    delivery: DeliveryRow
    message: MessageRow


class Outbox:
    def __init__(self, registry: Registry, clock: Clock) -> None:
        self._registry = registry
        self._clock = clock

    async def claim(self, turn: Turn, room: int) -> tuple[list[Parcel], float | None]:
        """Claim each free sink for its next message. Also returns when another sink is due."""
        if not room:
            return [], None
        outlets = await turn.due_here(OutletRow, Q.DUE_OUTLETS, room)
        heads = await _next_deliveries(turn, outlets)
        messages = await turn.tx.fetch(MessageRow, Q.MESSAGES, ids=[head.message_id for head in heads])
        head_of, message_of = {head.outlet: head for head in heads}, {row.id: row for row in messages}
        late = [message_of[head.message_id] for head in heads if head.rank and turn.now - head.at > _FRESH]
        resting = await self._resting(turn, late)
        parcels = []
        for outlet in outlets:
            head, retry_at = head_of.get(outlet.id), outlet.retry_at if outlet.skips else None
            if head and head.message_id in resting:
                outlet.due_at, outlet.skips = retry_at or resting[head.message_id], None
            elif head:
                outlet.node = turn.node
                parcels.append(Parcel(outlet.sink, head, message_of[head.message_id]))
            else:
                outlet.due_at, outlet.skips = retry_at, None
        turn.tx.put(*outlets)
        if len(outlets) == room or any(o.due_at and o.due_at <= turn.now and not o.node for o in outlets):
            return parcels, turn.now
        return parcels, await turn.tx.value(Q.NEXT_OUTLET_DUE, now=turn.now)

    async def _resting(self, turn: Turn, late: list[MessageRow]) -> dict[str, float]:
        """Say until when each delayed message must wait, so that it does not arrive in quiet hours or a snooze."""
        rows = await turn.tx.fetch(RecipientRow, Q.RECIPIENTS, ids=list({each.recipient for each in late}))
        ends = {row.id: undisturbed_until(row, self._registry.recipients[row.id], turn.now) for row in rows}
        return {message.id: end for message in late if (end := ends[message.recipient])}

    async def send(self, parcel: Parcel) -> Attempt:
        name, delivery, row = parcel
        person, error = self._registry.recipients[row.recipient], None
        try:
            if name not in person.sinks:
                raise SinkError("this sink is no longer configured", permanent=True)
            sending = user_code.call(person.sinks[name].send, _public(row, person))
            await user_code.within(_SEND_TIMEOUT, self._clock, sending)
        except Exception as caught:
            if not delivery.attempts:
                log_if_unexpected(caught, f"the sink {name}")
            error = caught if isinstance(caught, SinkError) else SinkError(describe(caught))
        return Attempt(delivery.id, delivery.outlet, row, error)


async def _next_deliveries(turn: Turn, outlets: list[OutletRow]) -> list[DeliveryRow]:
    found = await turn.tx.fetch(
        DeliveryRow, Q.FIRST_DELIVERIES, outlets=[o.id for o in outlets if not o.skips]
    )
    for outlet in outlets:
        if outlet.skips:
            found += await turn.tx.fetch(
                DeliveryRow, Q.LEAST_TRIED_DELIVERY, outlet=outlet.id, skipped=outlet.skips
            )
    return found


def _public(row: MessageRow, person: HostedRecipient) -> Message:
    return Message(
        id=row.id,
        recipient=row.recipient,
        text=row.text,
        urgency=row.urgency,
        at=datetime.fromtimestamp(row.at, person.zone),
        agent=row.agent,
        topic=row.topic,
        kind=row.kind,
    )
