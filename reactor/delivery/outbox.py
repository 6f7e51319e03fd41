"""Carries stored messages to sinks. Each sink retries on its own, in order, alarms first."""

from datetime import datetime
from functools import partial

from reactor.agents.registry import HostedRecipient, Registry
from reactor.attention.review import undisturbed_until
from reactor.delivery.receipts import Attempt, Receipts
from reactor.errors import SinkError, describe
from reactor.kernel.jobs import Jobs
from reactor.kernel.turn import Turn
from reactor.kernel.writer import Writer
from reactor.model.protocols import Clock
from reactor.model.records import Message
from reactor.store.rows import DeliveryRow, MessageRow, OutletRow, RecipientRow
from reactor.system import user_code

_AT_ONCE = 256
_SEND_TIMEOUT = 60
_FRESH = 600


class Outbox:
    def __init__(
        self, registry: Registry, receipts: Receipts, writer: Writer, jobs: Jobs, clock: Clock
    ) -> None:
        self._registry = registry
        self._receipts = receipts
        self._writer = writer
        self._jobs = jobs
        self._clock = clock
        self._sending = 0

    async def dispatch(self, turn: Turn) -> float | None:
        """The stage that hands each free sink its next message."""
        if (room := _AT_ONCE - self._sending) <= 0:
            return None
        outlets = await turn.tx.fetch(OutletRow, "due_outlets", now=turn.now, node=turn.node, most=room)
        heads = await turn.tx.fetch(
            DeliveryRow, "first_deliveries", outlets=[outlet.id for outlet in outlets]
        )
        messages = await turn.tx.fetch(MessageRow, "messages", ids=[head.message_id for head in heads])
        head_of, message_of = {head.outlet: head for head in heads}, {row.id: row for row in messages}
        resting = await self._resting(
            turn, [message_of[h.message_id] for h in heads if h.rank and turn.now - h.at > _FRESH]
        )
        for outlet in outlets:
            head = head_of.get(outlet.id)
            if head and head.message_id in resting:
                outlet.due_at = resting[head.message_id]
            elif head:
                outlet.node = turn.node
                turn.then(partial(self._start, outlet.sink, head, message_of[head.message_id]))
            else:
                outlet.due_at = None
        turn.tx.put(*outlets)
        return turn.now if len(outlets) == room else await turn.tx.value("next_outlet_due", now=turn.now)

    async def _resting(self, turn: Turn, late: list[MessageRow]) -> dict[str, float]:
        """A message that an outage has delayed must not arrive in quiet hours or a snooze. Says until when."""
        rows = await turn.tx.fetch(
            RecipientRow, "recipients", ids=list({message.recipient for message in late})
        )
        ends = {row.id: undisturbed_until(row, self._registry.recipients[row.id], turn.now) for row in rows}
        return {message.id: end for message in late if (end := ends[message.recipient])}

    def _start(self, sink: str, delivery: DeliveryRow, message: MessageRow) -> None:
        self._sending += 1
        self._jobs.start(self._send, sink, delivery, message)

    async def _send(self, name: str, delivery: DeliveryRow, row: MessageRow) -> None:
        person, error = self._registry.recipients[row.recipient], None
        try:
            if name not in person.sinks:
                raise SinkError("this sink is no longer configured", permanent=True)
            sending = user_code.call(person.sinks[name].send, _public(row, person))
            await user_code.within(_SEND_TIMEOUT, self._clock, sending)
        except Exception as caught:
            error = caught if isinstance(caught, SinkError) else SinkError(describe(caught))
        finally:
            self._sending -= 1
        self._writer.post(self._receipts.record, Attempt(delivery.id, delivery.outlet, row, error))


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
