"""What the store knows of an agent that need not be loaded."""

from collections.abc import Collection
from itertools import starmap
from typing import Any, NamedTuple

from reactor.store.protocol import Transaction
from reactor.store.query_names import Q


class StoredAgent(NamedTuple):
    name: str
    recipient: str
    zone: str
    version: str
    load_at: float | None
    """It is not loaded for its work before this time, since a replica is at it or has failed. None is never."""
    load_failures: int

    @property
    def removed(self) -> bool:
        return self.load_at is None


async def read(tx: Transaction, query: Q, **args: Any) -> dict[str, StoredAgent]:
    return {agent.name: agent for agent in starmap(StoredAgent, await tx.rows(query, **args))}


async def named(tx: Transaction, names: Collection[str]) -> dict[str, StoredAgent]:
    return await read(tx, Q.STORED_AGENTS, ids=list(names))


async def of_recipients(tx: Transaction, recipients: Collection[str]) -> dict[str, StoredAgent]:
    return await read(tx, Q.STORED_AGENTS_OF, recipients=list(recipients))


async def names(tx: Transaction) -> list[str]:
    """Name all that have not been removed."""
    return [name for (name,) in await tx.rows(Q.LOADABLE_AGENTS)]
