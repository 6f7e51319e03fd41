"""Export and erasure of one person in a large store: `python -m benchmarks.erasure [PEOPLE [POSTGRES_URL]]`."""

import asyncio
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks import work
from reactor import Agent, Reactor, Recipient, Wake
from reactor.model.records import Message
from reactor.store import personal_data, store_at
from reactor.store.personal_rows import TABLES

_WAKES = 10
_SEED = "seed-person"
_IDS = {"id", "wake_id", "subject", "message_id", "last_wake_id"}


class _Nowhere:
    async def send(self, message: Message) -> None:
        pass


async def _think(wake: Wake) -> str | None:
    return "The freezer is getting warm" if wake.events[0].text == "Reading 0" else None


def _copied(column: str) -> str:
    """Give a copy names and ids of its own. Ids keep their order, so that people's rows lie interleaved."""
    if column == "line":
        return "NULL"
    named = f"CASE typeof({column}) WHEN 'text' THEN replace({column}, '{_SEED}', 'p' || n) ELSE {column} END"
    if column not in _IDS:
        return named
    is_made = f"{column} GLOB '[a-z][0-9]*'"
    return f"CASE WHEN {is_made} THEN substr({column}, 1, 14) || printf('%06x', n) ELSE {named} END"


async def _fill(store: Path, people: int) -> None:
    """Run one person's wakes, of which one speaks, and copy that person."""
    agent = Agent(_SEED, _think, recipient=Recipient(_SEED, sinks=[_Nowhere()]))
    async with Reactor(agent, store=store, tz=work.night_zone()) as app:
        for number in range(_WAKES):
            await app.emit(_SEED, f"Reading {number}", urgency=None if number else 5)
            await app.idle()
    with closing(sqlite3.connect(store)) as db, db:
        db.execute("CREATE TEMP TABLE numbers (n INTEGER PRIMARY KEY)")
        db.executemany("INSERT INTO numbers VALUES (?)", ((number,) for number in range(people)))
        for table in TABLES:
            columns = ", ".join(_copied(row[1]) for row in db.execute(f"PRAGMA table_info({table.name})"))
            db.execute(f"CREATE TEMP TABLE seed AS SELECT * FROM {table.name}")
            db.execute(f"INSERT OR IGNORE INTO {table.name} SELECT {columns} FROM seed CROSS JOIN numbers")
            db.execute("DROP TABLE seed")


@contextmanager
def _timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"  {what}: {1000 * (time.perf_counter() - start):,.0f} ms", flush=True)


async def _measure(location: str | Path) -> None:
    await (store := store_at(location)).open()
    try:
        for name in ("p0", "p1", "p2"):
            with _timed("export"):
                async with store.reading() as tx:
                    exported = await personal_data.export(tx, name)
            work.expect("exported wakes", len(exported["wakes"]), _WAKES)
            with _timed("find, beside the writer"):
                async with store.reading() as tx:
                    found = await personal_data.find(tx, name)
            with _timed("erase, in the writer"):
                async with store.transaction() as tx:
                    await personal_data.erase(tx, name, found=found)
        async with store.reading() as tx:
            left = (await personal_data.find(tx, name, [name])).keys
        work.expect("rows left", sum(map(len, left.values())), 0)
    finally:
        await store.close()


async def main(people: str = "100000", url: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        await _fill(store := Path(folder, "state.db"), int(people))
        lines = work.query(store, "SELECT count(*) FROM journal")
        print(f"SQLite, with {work.completed(store):,} wakes and {lines:,} journal lines", flush=True)
        if url:
            from reactor.store.copy import copy_store

            await copy_store(store, url)
        await _measure(store)
        if url:
            print("PostgreSQL")
            await _measure(url)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
