"""What a task keeps between its wakes."""

from collections.abc import Sequence

from reactor.kernel import JournalKind, Turn
from reactor.model.ids import joined
from reactor.store.query_names import Q
from reactor.store.rows import NotesRow
from reactor.store.wake import WakeRow
from reactor.text import clip, storable

LONGEST = 2000


def id_of(wake: WakeRow) -> str:
    return joined(wake.agent, wake.source)


async def of_wakes(turn: Turn, wakes: Sequence[WakeRow]) -> dict[str, NotesRow]:
    """Read the notes of these wakes' tasks, by `id_of`."""
    return {row.id: row for row in await turn.tx.fetch(NotesRow, Q.NOTES, ids=list(set(map(id_of, wakes))))}


def bounded(text: str) -> str:
    """Cut notes to their limit. To refuse them would fail the wake, and cost its message."""
    return clip(storable(text[: 2 * LONGEST].strip()), LONGEST)


async def keep(turn: Turn, wake: WakeRow, text: str, *, had_notes: bool, untrusted: bool) -> None:
    """Store a wake's notes, unless those that it read were cleared while it ran."""
    if had_notes and not await of_wakes(turn, [wake]):
        return
    if text:
        turn.tx.put(NotesRow(id_of(wake), wake.agent, wake.source, turn.now, text, int(untrusted)))
    else:
        turn.tx.run(Q.DROP_NOTES, id=id_of(wake))
    turn.note(JournalKind.NOTES_WRITTEN, wake.agent, wake.id, notes=text[:200])
