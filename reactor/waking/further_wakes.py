"""What does not fit one prompt gets a further wake, so that nothing goes unread."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from reactor.agents.registry import HostedAgent
from reactor.attention import composing, problems
from reactor.kernel import JournalKind, Turn
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import EventRow, ProblemKind
from reactor.store.wake import WakeRow, rank_of
from reactor.text import one_line
from reactor.waking import nudges, prompt_room
from reactor.waking.contracts import Claim

HEAVIEST = 8_000_000
"""The characters of text and data that one wake holds, unless a single event has more."""

_GOES_ON = "More of: "


async def split(turn: Turn, agent: HostedAgent, wake: WakeRow) -> None:
    """Leave a wake the events that fit its prompt, and give the rest to further wakes in its lane."""
    turn.new_wakes.write()
    engine = agent.engine_of(wake)
    room = agent.config.prompt_chars if engine else composing.ROOM
    data = prompt_room.most_data(room) if engine and not wake.options.hides_data else 0
    events = await turn.tx.fetch(EventRow, Q.EVENT_STARTS, wakes=[wake.id], text=room, data=data)
    weights = dict(await turn.tx.rows(Q.EVENT_WEIGHTS, wake=wake.id))
    if not wake.topic:  # a topic's events keep their order, since the last says what holds now
        events.sort(key=lambda event: (event.deadline or math.inf, -(event.urgency or wake.options.urgency)))
    first, *others = _groups(events, weights, room)
    if not others:
        return
    further = [part(turn, wake, group) for group in others]
    for each, group in zip(further, others, strict=True):
        each.rank = wake.rank if wake.topic else rank_of(nudges.given_urgency(wake, group))
        each.weight = sum(weights[event.id] for event in group)
    wake.weight = sum(weights[event.id] for event in first)
    turn.tx.put(wake, *further)
    turn.note(JournalKind.WAKE_SPLIT, wake.agent, wake.id, wakes=[each.id for each in further])


def part(turn: Turn, wake: WakeRow, events: Sequence[EventRow]) -> WakeRow:
    """Move some of a wake's events to a further wake, and return that."""
    further = _further(turn, wake)
    further.size, wake.size = len(events), wake.size - len(events)
    for event in events:
        turn.tx.run(Q.MOVE_EVENT, id=event.id, wake=further.id)
    turn.tx.put(wake, further)
    return further


def _groups(events: Sequence[EventRow], weights: dict[str, int], room: int) -> list[list[EventRow]]:
    groups: list[list[EventRow]] = []
    size = weight = 0
    for event in events:
        own_size, own_weight = prompt_room.size(event, room), weights[event.id]
        if not groups or size + own_size > room or weight + own_weight > HEAVIEST:
            groups.append([])
            size = weight = 0
        groups[-1].append(event)
        size, weight = size + own_size, weight + own_weight
    return groups


def _further(turn: Turn, wake: WakeRow) -> WakeRow:
    return WakeRow(
        id=turn.new_id("w"),
        agent=wake.agent,
        source=wake.source,
        terms=wake.terms,
        created_at=wake.created_at,
        due_at=min(wake.due_at or turn.now, turn.now),
        rank=wake.rank,
        lane=wake.lane,
        size=1,
        topic=wake.topic,
        alarm_at=wake.alarm_at,
        told=wake.told,
        expires_at=wake.expires_at,
        deadline=wake.deadline,
    )


async def after_reading(turn: Turn, claim: Claim, wake: WakeRow, unread: str | None) -> None:
    """Go on with an event whose text was too long for one prompt, or keep the problem of context left unread."""
    if claim.context or wake.options.follower:
        problem = problems.of_agent(ProblemKind.CONTEXT, wake.agent, wake.source)
        if unread:
            text = f"{wake.source!r} of the agent {wake.agent} has not read all of its context: {unread}"
            problems.tell(turn, await problems.report(turn, problem, text))
        else:
            await problems.clear(turn, problem)
    elif claim.prompted and not (wake.schedule or claim.talk or nudges.is_alarm(claim.events)):
        _go_on(turn, claim, claim.events[0])


def _go_on(turn: Turn, claim: Claim, event: EventRow) -> None:
    if rest := event.text[len(prompt_room.shown_text(event, claim.agent.config.prompt_chars)) :].strip():
        start = one_line(event.text.removeprefix(_GOES_ON).partition("\n")[0], 40)
        text, wake = f"{_GOES_ON}{start}\n{rest}", _further(turn, claim.wake)
        wake.weight, wake.alarm_at = len(text), None
        event = replace(event, id=turn.new_id("e"), wake_id=wake.id, text=text, identity=None, data=None)
        event.cause = claim.wake.id
        turn.tx.put(wake, event)
        turn.note(JournalKind.WAKE_SPLIT, wake.agent, claim.wake.id, wakes=[wake.id])
        turn.poke(Stage.DISPATCH)
