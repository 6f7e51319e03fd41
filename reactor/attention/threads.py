"""From a message to the nudges that it is about."""

from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import AWAITED, Kind, NudgeRow

_LONGEST_THREAD = 20


async def thread_of(tx: Transaction, recipient: str, id: str) -> list[NudgeRow]:
    """Return the nudges of one of a person's messages, or that nudge, and then those that they point back to."""
    found: dict[str, NudgeRow] = {}
    ids = [id]
    for _ in range(_LONGEST_THREAD):
        nudges = await tx.fetch(NudgeRow, Q.NUDGES_NAMED, ids=ids, recipient=recipient)
        found |= {nudge.id: nudge for nudge in nudges}
        if not (ids := [nudge.same_as or "" for nudge in nudges if _points_back(nudge)]):
            break
    return list(found.values())


def originals(thread: list[NudgeRow]) -> list[NudgeRow]:
    """Return what a thread began with: no repeat of an alarm, and no reminder or answer about another message."""
    return [nudge for nudge in thread if not _points_back(nudge)] or thread[-1:]


def _points_back(nudge: NudgeRow) -> bool:
    return nudge.same_as is not None and nudge.kind in (Kind.REPEAT, *AWAITED)
