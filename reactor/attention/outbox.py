"""Carries stored messages to sinks. Each sink retries on its own, in order, alarms first."""

from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from reactor import calling
from reactor.errors import SinkError, describe
from reactor.ids import joined
from reactor.jobs import Jobs
from reactor.protocols import Clock
from reactor.records import ALARM, Message
from reactor.roster import HostedRecipient, Roster
from reactor.rows import DeliveryRow, MessageRow, OutletRow
from reactor.turn import Turn
from reactor.writer import Writer

_AT_ONCE = 256
_SEND_TIMEOUT = 60
_FIRST_RETRY, _SLOWEST_RETRY, _SLOWEST_ALARM_RETRY = 5, 300, 60
# Both must be spent, so that neither a long weekend offline nor one switched off loses a message.
_TRY_FOR, _TRY_TIMES = 4 * 86400, 20


def enqueue(turn: Turn, person: HostedRecipient, message: MessageRow) -> None:
    turn.tx.put(message)
    sinks = list(person.sinks)
    turn.note("message_queued", message.agent or None, message.id, recipient=person.name, sinks=sinks)
    for sink in sinks:
        _deliver_by(turn, message, sink)


def _deliver_by(turn: Turn, message: MessageRow, sink: str) -> None:
    outlet, rank = joined(message.recipient, sink), int(message.urgency < ALARM)
    turn.tx.put(DeliveryRow(turn.new_id("d"), message.id, outlet, rank, turn.now))
    turn.tx.run("rouse_outlet", id=outlet, rank=rank, now=turn.now)
    turn.poke("outbox")


@dataclass(frozen=True)
class _Attempt:
    delivery: DeliveryRow
    message: MessageRow
    error: SinkError | None


class Outbox:
    def __init__(self, roster: Roster, writer: Writer, jobs: Jobs, clock: Clock) -> None:
        self._roster = roster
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
        for outlet in outlets:
            if head := head_of.get(outlet.id):
                outlet.node = turn.node
                turn.then(partial(self._start, outlet.sink, head, message_of[head.message_id]))
            else:
                outlet.due_at = None
        turn.tx.put(*outlets)
        return turn.now if len(outlets) == room else await turn.tx.value("next_outlet_due", now=turn.now)

    def _start(self, sink: str, delivery: DeliveryRow, message: MessageRow) -> None:
        self._sending += 1
        self._jobs.start(partial(self._send, sink, delivery, message))

    async def _send(self, name: str, delivery: DeliveryRow, row: MessageRow) -> None:
        person, error = self._roster.recipients[row.recipient], None
        try:
            if name not in person.sinks:
                raise SinkError("this sink is no longer configured", permanent=True)
            sending = calling.call(person.sinks[name].send, _public(row, person))
            await calling.within(_SEND_TIMEOUT, self._clock, sending)
        except Exception as caught:
            error = caught if isinstance(caught, SinkError) else SinkError(describe(caught))
        finally:
            self._sending -= 1
        self._writer.post(self._record, _Attempt(delivery, row, error))

    async def _record(self, turn: Turn, attempts: list[_Attempt]) -> None:
        rows = await turn.tx.fetch(OutletRow, "lock_outlets", ids=[each.delivery.outlet for each in attempts])
        outlets = {outlet.id: outlet for outlet in rows if outlet.node == turn.node}
        for attempt in attempts:
            if outlet := outlets.get(attempt.delivery.outlet):
                await self._record_one(turn, outlet, attempt)
        turn.poke("outbox")

    async def _record_one(self, turn: Turn, outlet: OutletRow, attempt: _Attempt) -> None:
        delivery, message, error = copy(attempt.delivery), attempt.message, attempt.error
        delivery.attempts += 1
        delivery.error = outlet.problem = describe(error) if error else None
        outlet.node, outlet.due_at = None, turn.now
        turn.tx.put(delivery, outlet)
        agent = message.agent or None
        if error is None:
            delivery.state = "delivered"
            turn.note("message_delivered", agent, message.id, sink=outlet.sink)
            return
        retry_at = _retry_at(delivery, error, turn.now)
        turn.note(
            "delivery_failed", agent, message.id, sink=outlet.sink, error=delivery.error, retry_at=retry_at
        )
        if retry_at is not None:
            outlet.due_at = retry_at
            return
        delivery.state = "failed"
        person = self._roster.recipients[outlet.recipient]
        if outlet.sink not in person.sinks:
            delivery.state, outlet.problem = "moved", None
            tried = {
                row.outlet for row in await turn.tx.fetch(DeliveryRow, "deliveries_of", messages=[message.id])
            }
            for sink in person.sinks:
                if joined(person.name, sink) not in tried:
                    _deliver_by(turn, message, sink)


def _retry_at(delivery: DeliveryRow, error: SinkError, now: float) -> float | None:
    if error.permanent or (delivery.attempts >= _TRY_TIMES and now - delivery.at >= _TRY_FOR):
        return None
    slowest = _SLOWEST_RETRY if delivery.rank else _SLOWEST_ALARM_RETRY
    return now + (error.retry_after or calling.back_off(delivery.attempts, _FIRST_RETRY, slowest))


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
