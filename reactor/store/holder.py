"""Who is running on a store."""

from pathlib import Path

from reactor.store import is_url, lock
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.text import counted


def holder_of(store: str) -> str | None:
    return None if is_url(store) else lock.holder(Path(store).expanduser().resolve())


async def replicas(tx: Transaction) -> str | None:
    """Of a shared store."""
    return counted(count, "replica") if (count := await tx.value(Q.COUNT_REPLICAS)) else None
