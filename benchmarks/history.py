"""Everyday calls on a store with a long past. The size is its number of journal lines."""

import math
import sqlite3
import statistics
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path

from benchmarks import work
from benchmarks.parts import Engine, produce
from benchmarks.work import Figures
from reactor import Agent, Reactor

_SEED = 200
_REPEATS = 200
_IDS = {"id", "wake_id", "subject"}
_TIMES = {"at", "created_at", "started_at", "ended_at"}


def _older(column: str) -> str:
    if column in _IDS:  # ids sort by age, so a copy's must start lower
        return f"substr({column}, 1, 1) || printf('%05x', :copy) || substr({column}, 7)"
    if column in _TIMES:
        return f"{column} - 60 * :age"
    return "NULL" if column == "line" else column


def _multiply(store: Path, lines: int) -> None:
    """Copies real wakes with their events and lines, since running them all would take minutes."""
    with closing(sqlite3.connect(store)) as db, db:
        copies = math.ceil(lines / db.execute("SELECT count(*) FROM journal").fetchone()[0]) - 1
        for table in ("events", "wakes", "journal"):
            db.execute(f"CREATE TEMP TABLE seed_{table} AS SELECT * FROM {table}")
            columns = ", ".join(_older(row[1]) for row in db.execute(f"PRAGMA table_info({table})"))
            db.executemany(
                f"INSERT INTO {table} SELECT {columns} FROM seed_{table}",
                ({"copy": copy, "age": copies - copy} for copy in range(copies)),
            )


async def _median_ms(call: Callable[[], Awaitable[object]]) -> float:
    times = []
    for _ in range(_REPEATS):
        start = time.perf_counter()
        await call()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


async def calls(store: Path, size: int) -> Figures:
    agent = Agent("bench", Engine().think)
    async with Reactor(agent, store=store, tz="UTC") as app:
        await produce(range(_SEED), lambda n: app.emit("bench", f"Reading {n}", topic=f"sensor-{n}"))
        await app.idle()
        await app.status()  # loads the reports' code
    _multiply(store, size)
    work.expect("enough journal lines", work.query(store, "SELECT count(*) FROM journal") >= size, True)
    before = work.completed(store)

    async def wake() -> None:
        await app.emit("bench", "One more reading")
        await app.idle()

    start = time.perf_counter()
    async with Reactor(agent, store=store, tz="UTC") as app:
        figures = {"status": await _median_ms(app.status), "wake": await _median_ms(wake)}
        await _median_ms(app.why)
        seconds = time.perf_counter() - start
    work.expect("new wakes", work.completed(store) - before, _REPEATS)
    return figures | {"seconds": seconds}
