"""Exports and erases all that the store holds on one person."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from reactor.store import packs, personal_export
from reactor.store.personal_rows import HISTORY, TABLES, Keys, Person, Search, identify
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import MessageRow, NudgeRow

_MARGIN = 1000
_ERASED = "(Erased.)"


async def export(tx: Transaction, recipient: str) -> dict[str, Any]:
    """Return `recipient`, and under the name of each table a list of their rows, as plain JSON values."""
    person = await identify(tx, recipient)
    search = Search(tx, person, erasing=False)
    tables = {table.name: await search.read(table) for table in TABLES}
    listed = {(line.at, line.kind, line.subject) for line in tables["journal"]}
    for each in [each for agent in person.agents for each in await packs.of_agent(tx, agent)]:
        tables["wakes"].append(each.wake)
        tables["events"] += each.events
        tables["journal"] += [line for line in each.lines if (line.at, line.kind, line.subject) not in listed]
    return {"recipient": recipient, **personal_export.readable(tables)}


@dataclass(frozen=True)
class Found:
    """The keys of a person's history."""

    person: Person
    keys: Keys
    marks: dict[str, Any]
    """By table, the key after which rows may have been added since."""


async def find(tx: Transaction, recipient: str, agents: Collection[str] = ()) -> Found:
    """Do the slow part of `erase`, the walk through all history. It only reads, so the writer stays free."""
    person = await identify(tx, recipient, agents)
    [marks] = await tx.rows(Q.HISTORY_MARKS, margin=_MARGIN)
    search = Search(tx, person, erasing=True)
    for table in HISTORY:
        await search.read(table)
    return Found(person, search.keys, {table.name: mark for table, mark in zip(HISTORY, marks, strict=True)})


async def erase(
    tx: Transaction, recipient: str, agents: Collection[str] = (), *, found: Found | None = None
) -> list[str]:
    """Remove a person and their agents from every table, and return the agents' names. It is safe to repeat.

    `agents` names agents whose own rows may be gone already. With `found`, only newer history is walked.
    """
    person = await identify(tx, recipient, agents)
    await tx.lock(Q.LOCK_AGENTS, ids=person.agents)
    await tx.lock(Q.LOCK_RECIPIENTS, ids=[recipient])
    if found and found.person != person:  # they have gained or lost an agent since
        found = None
    search = Search(tx, person, erasing=True, known=found.keys if found else None)
    for table in TABLES:
        await search.read(table, found.marks if found else None)
    await _keep_spend(tx, person)
    await _rewrite_shared_messages(tx, person, search)
    await _keep_last_line(tx, search.keys)
    for table in TABLES:
        tx.erase(table.name, table.key, sorted(search.keys[table.name]))
    for agent in person.agents:
        await packs.erase(tx, agent)
    return person.agents


async def _keep_spend(tx: Transaction, person: Person) -> None:
    """Add their spend to the tallies of no agent, so that the overall budget does not become free again."""
    unrelated = {"silences": 0, "unsure": 0, "failures": 0, "messages": 0, "wake": None}
    for day, wakes, free, tokens, cost in await tx.rows(Q.LOCK_SPEND_OF, agents=person.agents):
        spend = {"wakes": wakes - free, "free_wakes": 0, "tokens": tokens, "cost": cost}
        if any(spend.values()):
            tx.run(Q.ADD_TO_TALLY, agent="", day=day, **spend, **unrelated)


async def _rewrite_shared_messages(tx: Transaction, person: Person, search: Search) -> None:
    """Take the notices about them out of the operator's messages that tell of others too."""
    nudges = search.ids("nudges")
    for message in await tx.fetch(
        MessageRow, Q.MESSAGES_TELLING_OF, nudges=nudges, recipient=person.recipient
    ):
        if (message.id,) in search.keys["messages"]:
            continue
        told = await tx.fetch(NudgeRow, Q.NUDGES_TOLD_IN, message=message.id)
        kept = [nudge for nudge in told if (nudge.id,) not in search.keys["nudges"]]
        message.text, message.topic = "\n".join(nudge.text for nudge in kept) or _ERASED, None
        if message.agent:
            message.agent = ", ".join(dict.fromkeys(nudge.agent for nudge in kept if nudge.agent))
        tx.put(message)
        tx.run(Q.SET_AGENT_OF_LINES, subject=message.id, agent=message.agent or None)


async def _keep_last_line(tx: Transaction, keys: Keys) -> None:
    """Empty the journal's last line instead of deleting it. SQLite would reuse numbers that readers have passed."""
    if (last := (await tx.value(Q.LAST_LINE),)) in keys["journal"]:
        keys["journal"].remove(last)
        tx.run(Q.BLANK_LAST_LINE, line=last[0])
