"""Moves a SQLite store to PostgreSQL, whole."""

import os
from pathlib import Path

from reactor.errors import StoreError
from reactor.store.address import read_address
from reactor.store.orphans import clear_orphans
from reactor.store.postgres import PostgresStore
from reactor.store.sqlite import SQLiteStore

# These describe running processes.
_PASSING = {"nodes", "hosted_agents", "hosted_recipients", "commits", "duties", "declarations"}
_AT_ONCE = 5000


async def copy_store(path: str | os.PathLike[str], url: str) -> dict[str, int]:
    """All or nothing, under the file's lock, into a store with no agents yet. Returns the rows by table."""
    if not Path(path).is_file():
        raise StoreError(f"there is no store at {path}")
    address = read_address(url)
    source, target = SQLiteStore(path), PostgresStore(address)
    try:
        await source.open()
        await target.open()
        async with source.transaction(), target.transaction() as tx:
            old, new = source.connection(), await target.connection()
            names = await old.execute_fetchall(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            )
            counts = {name: 0 for (name,) in names if name not in _PASSING}
            await new.execute(f"SET LOCAL idle_in_transaction_session_timeout = 0; LOCK {', '.join(counts)}")
            for table in counts:
                if await new.fetchval(f"SELECT 1 FROM {table} LIMIT 1"):
                    fix = "Copy into an empty database, or add ?schema=NAME."
                    raise StoreError(f"{address} is in use already. {fix}")
            for table in counts:
                async with old.execute(f"SELECT * FROM {table}") as cursor:
                    columns = [name for name, *_ in cursor.description]
                    while rows := list(await cursor.fetchmany(_AT_ONCE)):
                        await new.copy_records_to_table(table, records=rows, columns=columns)
                        counts[table] += len(rows)
            await new.execute(
                "SELECT setval(pg_get_serial_sequence('journal', 'line'), max(line)) FROM journal"
            )
            clear_orphans(tx)  # or what a crashed process had claimed would stay claimed
        return counts
    finally:
        await source.close()
        await target.close()
