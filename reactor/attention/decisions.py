"""Takes nudges through the policy, within the transaction that made them."""

from collections.abc import Sequence

from msgspec.structs import replace

from reactor.agents.registry import HostedAgent, HostedRecipient, Registry
from reactor.attention import routing
from reactor.attention.matters import family_of, span_of, text_matter, topic_matter
from reactor.attention.recipient_queue import RecipientQueue
from reactor.attention.rules import ALL_CLEAR, NOTICES, Decision
from reactor.attention.state import read_attention
from reactor.kernel import JournalKind, Turn
from reactor.model.ids import joined, last_name
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import RESOLUTION, Kind, MessageRow, NudgeRow, RecipientRow, to_json

SINK_FAILED = "sink failed"
"""With a sink's name, the source of a notice that must go by another."""

_AT_ONCE = 500


class Decider:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    async def consider(self, turn: Turn, nudges: Sequence[NudgeRow]) -> dict[str, Decision]:
        """Decide on new nudges, and queue those that may go. Returns the decisions by the nudges' ids."""
        if not nudges:
            return {}
        names = list({nudge.recipient for nudge in nudges})
        people = await turn.tx.fetch(RecipientRow, Q.LOCK_RECIPIENTS, ids=names)
        return await self._settle(turn, people, nudges)

    async def release(self, turn: Turn) -> float | None:
        """Decide again on what is held and due, and return when the next is."""
        due = await turn.due_here(RecipientRow, Q.RELEASING_RECIPIENTS, _AT_ONCE)
        await self._settle(turn, due, [])
        return turn.now if len(due) == _AT_ONCE else await turn.tx.value(Q.NEXT_RELEASE, now=turn.now)

    async def _settle(
        self, turn: Turn, rows: list[RecipientRow], nudges: Sequence[NudgeRow]
    ) -> dict[str, Decision]:
        queues = await self._open(turn, rows, nudges)
        for nudge in nudges:
            queues[nudge.recipient].take(nudge, turn.now)
        for row in rows:
            queue = queues[row.id]
            queue.release(turn.now)
            row.attention, row.release_at = to_json(queue.state), queue.release_at
            turn.tx.put(row, *queue.changed)
            _write_journal(turn, queue)
            for group in _with_notices_merged(queue.messages):
                _send(turn, self._registry.recipients[row.id], group)
            if row.release_at is not None:
                turn.poke(Stage.RELEASE, row.release_at)
        return {nudge.id: decision for queue in queues.values() for nudge, decision in queue.decisions}

    async def _open(
        self, turn: Turn, rows: list[RecipientRow], new: Sequence[NudgeRow]
    ) -> dict[str, RecipientQueue]:
        queues = {}
        for row in rows:
            person, state = self._registry.recipients[row.id], read_attention(row.attention)
            queues[row.id] = RecipientQueue(state, person.policy, person.zone, row.release_at)
        releasing = [row.id for row in rows if row.release_at is not None and row.release_at <= turn.now]
        held = await turn.tx.fetch(NudgeRow, Q.HELD_NUDGES, recipients=releasing)
        matters = {nudge.matter for nudge in (*new, *held) if nudge.matter}
        related = await turn.tx.fetch(NudgeRow, Q.NUDGES_ABOUT, matters=[*matters, *map(family_of, matters)])
        related += await open_alarms(turn, [*new, *held])
        lately = [said.nudge for queue in queues.values() if queue.release_at for said in queue.state.said]
        lately += {id for nudge in new for id in queues[nudge.recipient].state.alarms_on(nudge.topic)}
        related += await turn.tx.fetch(NudgeRow, Q.NUDGES, ids=lately)
        for nudge in {nudge.id: nudge for nudge in (*related, *held)}.values():
            queues[nudge.recipient].recall([nudge])
        return queues


def notice(turn: Turn, agent: HostedAgent, text: str, *, source: str = "") -> NudgeRow:
    """Make a notice about an agent, for its recipient."""
    nudge = general_notice(turn, agent.recipient.name, text, source=source)
    nudge.agent, nudge.quiet = agent.name, agent.quiet_hours
    return nudge


def general_notice(turn: Turn, recipient: str, text: str, *, source: str = "") -> NudgeRow:
    """Make a notice: word from the reactor itself. It waits for quiet hours to end, but for no other lever."""
    return NudgeRow(
        id=turn.new_id("n"),
        wake_id=None,
        agent="",
        source=source,
        recipient=recipient,
        at=turn.now,
        text=text,
        urgency=4,
        kind=Kind.NOTICE,
    )


def from_outside(turn: Turn, agent: HostedAgent, text: str, urgency: int, topic: str | None) -> NudgeRow:
    """Make a nudge in an agent's name, with no wake. Its topic is only a label."""
    nudge = notice(turn, agent, text, source="notify")
    nudge.matter = nudge.first_matter = text_matter(nudge.recipient, text)
    return replace(nudge, kind=Kind.NUDGE, urgency=urgency, first_urgency=urgency, topic=topic)


def resolve(turn: Turn, recipient: str, topic: str) -> None:
    turn.tx.run(Q.RESOLVE_MATTERS, **span_of(topic_matter(recipient, topic)))


async def open_alarms(turn: Turn, nudges: Sequence[NudgeRow]) -> list[NudgeRow]:
    """Read the alarms that the resolutions among these nudges may end."""
    families = {family_of(nudge.matter) for nudge in nudges if nudge.matter and nudge.resolves == RESOLUTION}
    return [row for each in families for row in await turn.tx.fetch(NudgeRow, Q.OPEN_ALARMS, **span_of(each))]


def _write_journal(turn: Turn, queue: RecipientQueue) -> None:
    for nudge, decision in queue.decisions:
        turn.note(
            JournalKind.NUDGE_DECIDED,
            nudge.agent,
            nudge.subject,
            nudge=nudge.id,
            urgency=nudge.urgency,
            decision=decision.action,
            rule=decision.rule,
            reason=decision.reason,
            until=decision.until,
        )
    for older, newer in queue.updates:
        turn.note(JournalKind.NUDGE_UPDATED, older.agent, older.subject, nudge=older.id, by=newer.id)


def _with_notices_merged(messages: list[list[NudgeRow]]) -> list[list[NudgeRow]]:
    """Put the notices in one message. Word of a failed sink stays apart, since it must go by another."""
    notices = [first for first, *_ in messages if first.kind == Kind.NOTICE and not _failed_sink(first)]
    others = [group for group in messages if group[0] not in notices]
    return [*others, notices] if notices else others


def _failed_sink(notice: NudgeRow) -> str | None:
    return last_name(notice.source) if notice.source.startswith(joined(SINK_FAILED, "")) else None


def _send(turn: Turn, person: HostedRecipient, nudges: list[NudgeRow]) -> None:
    first, agents = nudges[0], list(dict.fromkeys(nudge.agent for nudge in nudges))
    text = first.text if len(nudges) == 1 else "\n".join("• " + n.text.replace("\n", "\n  ") for n in nudges)
    topic = first.topic if all(nudge.topic == first.topic for nudge in nudges) else None
    id, speakers = turn.new_id("m"), ", ".join(agents)
    message = MessageRow(id, person.name, speakers, first.kind, turn.now, text, first.urgency, topic)
    for nudge in nudges:
        nudge.message_id = message.id
    if message.kind not in NOTICES:
        for agent in filter(None, agents):
            turn.tallies.add(agent, person.zone, "messages")
    routing.enqueue(turn, person, message, without=_failed_sink(first), all_clear=first.rule == ALL_CLEAR)
