"""Lets go of what was claimed by nodes that are gone."""

from reactor.store.protocol import Transaction

ORPHANS = (
    "drop_orphaned_agents",
    "drop_orphaned_recipients",
    "drop_orphaned_duties",
    "drop_orphaned_commits",
    "free_orphaned_outlets",
    "free_orphaned_wakes",
    "free_orphaned_approvals",
)
"""The queries that let go of all that nodes which are gone had claimed."""


def clear_orphans(tx: Transaction) -> None:
    for query in ORPHANS:
        tx.run(query)
