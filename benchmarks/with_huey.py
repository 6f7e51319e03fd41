"""The same work for huey on SQLite, whose default is WAL already."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from huey import SqliteHuey

from benchmarks import work
from benchmarks.work import Figures


class _Queue:
    def __init__(self, store: Path, size: int) -> None:
        self._huey, self._size = SqliteHuey(filename=str(store)), size
        self._seen: list[int] = []
        self._done = threading.Event()
        self._end = 0.0

        @self._huey.task()
        def task(number: int) -> None:
            self._seen.append(number)
            if len(self._seen) >= size:
                self._end = time.perf_counter()
                self._done.set()

        self.enqueue = task

    @contextmanager
    def consuming(self, workers: int) -> Iterator[None]:
        consumer = self._huey.create_consumer(workers=workers)
        consumer.start()
        try:
            yield
            self._done.wait(work.PATIENCE)
        finally:
            consumer.stop(graceful=True)

    def figures(self, start: float) -> Figures:
        work.each_once("tasks run", self._seen, self._size)
        work.expect("tasks left", self._huey.pending_count(), 0)
        sqlite = work.durability(lambda sql: self._huey.storage.sql(sql, results=True)[0][0])
        return {"seconds": self._end - start, "rate": self._size / (self._end - start), "sqlite": sqlite}


def due(store: Path, size: int, *, workers: int = 1) -> Figures:
    """It stores no cron schedules, so it drains tasks that are queued already."""
    queue = _Queue(store, size)
    for number in range(size):
        queue.enqueue(number)
    start = time.perf_counter()
    with queue.consuming(workers):
        pass
    return queue.figures(start)


def handled(store: Path, size: int, *, workers: int = 1) -> Figures:
    queue = _Queue(store, size)
    with queue.consuming(workers), ThreadPoolExecutor(work.PRODUCERS) as producers:

        def produce(first: int) -> None:
            for number in range(first, size, work.PRODUCERS):
                queue.enqueue(number)

        start = time.perf_counter()
        list(producers.map(produce, range(work.PRODUCERS)))
    return queue.figures(start)
