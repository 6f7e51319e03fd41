"""Replica processes that host the same recipients on a private PostgreSQL server."""

import asyncio
import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks import work
from benchmarks.parts import Engine, Inbox, people, produce
from benchmarks.work import Figures
from reactor import Reactor
from tests.postgres import Server

_BYTES = """SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
WHERE relkind = 'r' AND relnamespace = 'reactor'::regnamespace"""
_WAKES = "SELECT count(*) FROM reactor.wakes WHERE state = 'completed'"
_PENDING = "SELECT count(*) FROM reactor.deliveries WHERE state = 'pending'"


async def _replica(url: str, size: int, place: int, replicas: int) -> None:
    """Answers each order on its input with a line of JSON."""
    engine, inbox, share = Engine(), Inbox(), range(place, size, replicas)
    await _migrated(url)  # and the driver is loaded, so it is not counted as the recipients' memory
    print("null", flush=True)
    await asyncio.to_thread(sys.stdin.readline)
    memory = work.resident_bytes()
    async with Reactor(*people(size, engine, inbox), store=url, tz="UTC") as app:
        print(work.resident_bytes() - memory, flush=True)
        while order := (await asyncio.to_thread(sys.stdin.readline)).strip():
            if order == "idle":
                await app.idle()
            elif order != "report":
                await produce(share, lambda n: app.emit(f"agent-{n}", order))
            done = {"events": engine.events, "told": inbox.told}
            print(json.dumps(done if order == "report" else len(engine.events) + len(inbox.told)), flush=True)


async def _migrated(url: str) -> None:
    async with Reactor(store=url, tz="UTC"):
        pass


class _Fleet:
    def __init__(self, stack: ExitStack, url: str, size: int, replicas: int) -> None:
        self._processes = []
        for place in range(replicas):
            argv = [sys.executable, "-m", "benchmarks.replicas", url, str(size), str(place), str(replicas)]
            process = subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
            )
            self._processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        self._answers()

    def order(self, order: str) -> list:
        for process in self._processes:
            print(order, file=process.stdin)
        return self._answers()

    def round(self, text: str, until: int) -> tuple[float, float]:
        """Seconds until an event for each recipient is stored, and until so many wakes and sends are done."""
        start = time.perf_counter()
        self.order(text)
        stored = time.perf_counter() - start
        while (done := sum(self.order("idle"))) < until:
            if time.perf_counter() - start > work.PATIENCE:
                raise work.NotDone(f"only {done} of {until} wakes and sends were done")
            time.sleep(0.01)
        return stored, time.perf_counter() - start

    def _answers(self) -> list:
        return [json.loads(process.stdout.readline()) for process in self._processes]


def shared(store: Path, size: int, *, replicas: int = 1) -> Figures:
    with ExitStack() as stack:
        server = Server("fsync = on", "synchronous_commit = on")
        stack.callback(server.remove)

        def value(sql: str) -> int:
            return int(server.execute(sql)[0][0])

        fleet = _Fleet(stack, server.url, size, replicas)
        empty, start = value(_BYTES), time.perf_counter()
        memory = max(fleet.order("start"))
        startup, hosting = time.perf_counter() - start, value(_BYTES)
        stored, woken = fleet.round("Nothing new", until=size)
        silent = value(_BYTES)
        _, told = fleet.round("tell", until=3 * size)
        fleet.order("idle")
        reports = fleet.order("report")
        work.each_once("events", [id for each in reports for id in each["events"]], 2 * size)
        work.each_once("people told", [name for each in reports for name in each["told"]], size)
        work.expect("completed wakes, pending sends", (value(_WAKES), value(_PENDING)), (2 * size, 0))
        return {
            "events": size / stored,
            "wakes": size / woken,
            "messages": size / told,
            "startup": startup,
            "memory": memory / size,
            "recipient_bytes": (hosting - empty) / size,
            "wake_bytes": (silent - hosting) / size,
            "message_bytes": (value(_BYTES) - silent) / size,
        }


if __name__ == "__main__":
    asyncio.run(_replica(sys.argv[1], *map(int, sys.argv[2:])))
