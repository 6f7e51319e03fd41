"""Whether an error may list what the store holds. Among several people, that could be somebody else's."""

from reactor.store.protocol import Transaction
from reactor.store.query_names import Q


async def is_one_person(tx: Transaction) -> bool:
    """Whether the store has one person at most. The default recipient counts only if it has an agent."""
    return len(await tx.rows(Q.TWO_PEOPLE)) < 2
