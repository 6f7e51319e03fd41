"""Lets go of what was claimed by nodes that are gone."""

from reactor.store.protocol import Transaction
from reactor.store.query_names import Q

ORPHANS = (
    Q.DROP_ORPHANED_AGENTS,
    Q.DROP_ORPHANED_RECIPIENTS,
    Q.DROP_ORPHANED_DUTIES,
    Q.DROP_ORPHANED_COMMITS,
    Q.FREE_ORPHANED_OUTLETS,
    Q.FREE_ORPHANED_WAKES,
    Q.FREE_ORPHANED_APPROVALS,
)
"""The queries that let go of all that nodes which are gone had claimed."""


def clear_orphans(tx: Transaction) -> None:
    for query in ORPHANS:
        tx.run(query)
