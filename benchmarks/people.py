"""A host with `load`, and many people in its store. Each measurement has a process of its own."""

import asyncio
import json
import resource
import shutil
import statistics
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import work
from benchmarks.parts import Engine, Inbox, produce
from benchmarks.work import Figures
from reactor import Agent, Cron, Policy, Reactor, Recipient
from reactor.testing import FakeClock

_MONDAY = datetime(2027, 1, 4, tzinfo=UTC)
_STARTS = 5


class _Host:
    """Everyone has a task at 07:00. One in a hundred is active, and has another at 04:00."""

    def __init__(self, store: str, hour: int) -> None:
        self.engine, self.inbox = Engine(), Inbox()
        clock = FakeClock(_MONDAY + timedelta(hours=hour))
        self.app = Reactor(store=store, tz="UTC", clock=clock, load=self._load)

    async def _load(self, name: str) -> Agent:
        tasks = [Cron("morning", "Plan the day", "0 7 * * *")]
        tasks += [] if int(name) % 100 else [Cron("early", "Look at the night's mail", "0 4 * * *")]
        person = Recipient(name, sinks=[self.inbox], policy=Policy(quiet_hours=None))
        return Agent(name, self.engine.think, triggers=tasks, recipient=person)


async def _sign_up(store: str, size: int) -> Figures:
    async with _Host(store, 3).app as app:
        start = time.perf_counter()
        await produce(range(size), lambda number: app.reload(str(number)))
        return {"sign_ups": size / (time.perf_counter() - start)}


async def _few_active(store: str, size: int) -> Figures:
    host, active, start = _Host(store, 4), range(0, size, 100), time.perf_counter()
    async with host.app as app:
        started = time.perf_counter() - start
        await produce(active, lambda number: app.emit(str(number), "tell"))
        await app.idle()
        work.each_once("people told", host.inbox.told, len(active))
        work.expect("tasks run", host.engine.wakes.count("early"), len(active))
        return {"start": 1000 * started, "memory": work.resident_bytes() / 1e6}


async def _all_due(store: str, size: int) -> Figures:
    host, start = _Host(store, 7), time.perf_counter()
    async with host.app as app:
        await app.idle()
    work.expect("tasks run", host.engine.wakes.count("morning"), size)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return {"all_due": size / (time.perf_counter() - start), "peak": peak}


def _apart(step: str, store: Path, size: int) -> Figures:
    argv = [sys.executable, "-m", "benchmarks.people", step, str(store), str(size)]
    return dict(json.loads(subprocess.check_output(argv)))


def hosted(store: Path, size: int) -> Figures:
    signed_up, starts = _apart("_sign_up", store, size), []
    for _ in range(_STARTS):
        starts.append(_apart("_few_active", Path(shutil.copy(store, store.with_name("copy.db"))), size))
    medians = {name: statistics.median(each[name] for each in starts) for name in starts[0]}
    return signed_up | medians | _apart("_all_due", store, size)


if __name__ == "__main__":
    print(json.dumps(asyncio.run(globals()[sys.argv[1]](sys.argv[2], int(sys.argv[3])))))
