"""Registering schedules, running many at once, and being on time beside them."""

import asyncio
import time
from datetime import timedelta
from pathlib import Path

from benchmarks import work
from benchmarks.parts import Engine, Stopwatch, produce
from benchmarks.work import Figures
from reactor import Agent, At, Calendar, Cron, Reactor, Wake
from reactor.testing import FakeClock


def entries(crons: list[str]) -> list[Cron]:
    return [Cron(f"job-{number}", "Check the prices", cron) for number, cron in enumerate(crons)]


def expect_planned(store: Path, size: int) -> None:
    ahead = work.query(store, f"SELECT count(*) FROM schedules WHERE due_at > {time.time()}")
    work.expect("schedules with a slot ahead", ahead, size)


async def register(store: Path, size: int) -> Figures:
    crons, zone = work.daytime_crons(size), work.night_zone()
    start = time.perf_counter()
    agent = Agent("bench", Engine().think, triggers=[Calendar(entries(crons))])
    async with Reactor(agent, store=store, tz=zone):
        seconds = time.perf_counter() - start
    expect_planned(store, size)
    return {"seconds": seconds}


async def register_singly(store: Path, size: int) -> Figures:
    crons, zone = work.daytime_crons(size), work.night_zone()
    start = time.perf_counter()
    async with Reactor(Agent("bench", Engine().think), store=store, tz=zone) as app:
        for number, cron in enumerate(crons):
            await app.schedule_cron(f"job-{number}", "Check the prices", cron)
        seconds = time.perf_counter() - start
    expect_planned(store, size)
    return {"seconds": seconds}


async def due(store: Path, size: int) -> Figures:
    slot, engine = work.this_minute(), Engine()
    agent, zone = Agent("bench", engine.think), str(slot.tzinfo)
    crons = entries(work.crons_due_at(slot, size))
    async with Reactor(agent, store=store, tz=zone, clock=FakeClock(slot - timedelta(seconds=1))) as app:
        await produce(range(size), lambda number: app.add_schedule(crons[number]))
    work.expect("wakes before the start", len(engine.wakes), 0)

    watch = Stopwatch()
    async with Reactor(agent, store=store, tz=zone) as app:
        await app.idle()
        figures = watch.read(size)
    work.each_once("wakes", engine.wakes, size)
    work.expect("completed wakes", work.completed(store), size)
    expect_planned(store, size)
    return figures


async def lateness(store: Path, size: int) -> Figures:
    started: dict[int, float] = {}
    done = asyncio.Event()

    async def think(wake: Wake) -> None:
        started[int(wake.name)] = time.time()
        if len(started) == len(times):
            done.set()

    agent = Agent("bench", think, triggers=[Calendar(entries(work.daytime_crons(size)))])
    async with Reactor(agent, store=store, tz=work.night_zone()) as app:
        times = work.probe_times(size)
        for number, when in enumerate(times):
            await app.add_schedule(At(str(number), "Probe", when))
        await asyncio.wait_for(done.wait(), work.PATIENCE)
        await app.idle()
    work.expect("completed wakes", work.completed(store), len(times))
    expect_planned(store, size)
    late = [started[number] - when.timestamp() for number, when in enumerate(times)]
    return {"p99": 1000 * work.percentile(late, 0.99), "p50": 1000 * work.percentile(late, 0.5)}
