"""From an id to all the rows that belong to its story."""

import re
from dataclasses import dataclass

from reactor.errors import ConfigError, NotFound
from reactor.store import packs
from reactor.store.people import is_one_person
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import MessageRow, NudgeRow

MOST_WAKES = 50

_BY_FIRST_LETTER = {
    "e": ("event", Q.EVENTS_BETWEEN),
    "w": ("wake", Q.WAKES_BETWEEN),
    "n": ("nudge", Q.NUDGES_BETWEEN),
    "m": ("message", Q.MESSAGES_BETWEEN),
}
_CANDIDATES = 5


@dataclass(frozen=True, slots=True)
class Trace:
    wakes: list[str]
    nudges: list[NudgeRow]
    messages: list[str]
    whole: bool


async def identify(tx: Transaction, given: str | None) -> str:
    """Return the one id that starts with `given`; without it, the latest wake's."""
    if given is None:
        if latest := await tx.value(Q.LATEST_WAKE):
            return str(latest)
        raise NotFound("no agent has woken yet")
    start = str(given).strip().strip("[]").lower()  # the log shows ids in brackets
    if not re.fullmatch("[ewnm][0-9a-f]{0,40}", start):
        kinds = "an event, wake, nudge or message"
        hint = " `reactor log` shows ids." if await is_one_person(tx) else ""
        raise NotFound(f"{str(given)[:60]!r} is not the id of {kinds}.{hint}")
    what, query = _BY_FIRST_LETTER[start[0]]
    rows = await tx.rows(query, low=start, high=start + "g", most=_CANDIDATES)
    rows += [(id,) for id in await packs.ids_from(tx, start, _CANDIDATES - len(rows))]
    if not rows:
        raise NotFound(f"no {what} has an id that starts with {start}")
    if len(rows) > 1:
        some = f", such as {', '.join(row[0] for row in rows)}" if await is_one_person(tx) else ""
        raise ConfigError(f"several ids start with {start}{some}. Give more of it.")
    return str(rows[0][0])


async def wake_of(tx: Transaction, event: str) -> str:
    packed = await packs.find(tx, event)
    return packed.wake.id if packed else str(await tx.value(Q.WAKE_OF_EVENT, id=event))


async def trace(tx: Transaction, id: str) -> Trace:
    if id[0] == "m":
        carried = [row[0] for row in await tx.rows(Q.NUDGES_IN_MESSAGE, id=id, most=MOST_WAKES + 1)]
    else:
        carried = [id] if id[0] == "n" else []
    nudges = await tx.fetch(NudgeRow, Q.NUDGES, ids=carried[:MOST_WAKES])
    own = [nudge.wake_id for nudge in nudges if nudge.wake_id]
    if id[0] in "ew":
        own = [id if id[0] == "w" else await tx.value(Q.WAKE_OF_EVENT, id=id)]
    # Each way from the start alone: what else a cause led to is another story.
    related = [*own, *await _follow(tx, Q.CAUSES_OF, own), *await _follow(tx, Q.EFFECTS_OF, own)]
    related = list(dict.fromkeys(related))
    wakes = sorted(related[:MOST_WAKES])
    nudges = [nudge for nudge in nudges if not nudge.wake_id]
    nudges += await tx.fetch(NudgeRow, Q.NUDGES_OF_WAKES, wakes=wakes)
    messages = {each for nudge in nudges for each in (nudge.message_id, nudge.review_id) if each}
    return Trace(
        wakes=wakes,
        nudges=sorted(nudges, key=lambda nudge: nudge.id),
        messages=sorted(messages | {id} if id[0] == "m" else messages),
        whole=max(len(related), len(carried)) <= MOST_WAKES,
    )


async def _follow(tx: Transaction, query: Q, wakes: list[str]) -> list[str]:
    """Follow the wakes' causes or effects, and return the wakes that are reached, the nearest first."""
    found: list[str] = []
    while wakes and len(found) <= MOST_WAKES:
        wakes = [row[0] for row in await tx.rows(query, wakes=wakes, most=MOST_WAKES + 1)]
        wakes = [wake for wake in wakes if wake not in found]
        found += wakes
    return found


async def nudges_and_messages(
    tx: Transaction, nudges: list[str], messages: list[str]
) -> tuple[dict[str, NudgeRow], dict[str, MessageRow]]:
    said = await tx.fetch(NudgeRow, Q.NUDGES, ids=nudges)
    sent = await tx.fetch(MessageRow, Q.MESSAGES, ids=messages)
    return {row.id: row for row in said}, {row.id: row for row in sent}
