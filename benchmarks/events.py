"""Events from many producers, for many recipients, and in a flood."""

import asyncio
import statistics
import time
from pathlib import Path

from benchmarks import work
from benchmarks.parts import Engine, Inbox, Stopwatch, people, produce
from benchmarks.work import Figures
from reactor import Agent, Message, Reactor, Recipient, Wake

_ALARMS = 5
_THINKING = 1.0


async def handled(store: Path, size: int) -> Figures:
    engine = Engine()
    async with Reactor(Agent("bench", engine.think), store=store, tz="UTC") as app:
        watch = Stopwatch()
        # Events of one topic would merge.
        await produce(range(size), lambda n: app.emit("bench", f"Reading {n}", topic=f"sensor-{n}"))
        await app.idle()
        figures = watch.read(size)
    work.each_once("events", engine.events, size)
    work.expect("completed wakes", work.completed(store), size)
    return figures | {"rate": size / figures["seconds"]}


async def recipients(store: Path, size: int) -> Figures:
    inbox = Inbox()
    start = time.perf_counter()
    async with Reactor(*people(size, Engine(), inbox), store=store, tz="UTC") as app:
        await produce(range(size), lambda n: app.emit(f"agent-{n}", "tell"))
        await app.idle()
        seconds = time.perf_counter() - start
    work.each_once("people told", inbox.told, size)
    return {"seconds": seconds}


class _Pager:
    def __init__(self) -> None:
        self.arrivals: asyncio.Queue[float] = asyncio.Queue()

    async def send(self, message: Message) -> None:
        self.arrivals.put_nowait(time.perf_counter())

    async def delay(self, app: Reactor, room: int) -> float:
        start = time.perf_counter()
        await app.emit(f"guard-{room}", f"Smoke in room {room}", topic=f"room-{room}", urgency=5)
        return 1000 * (await asyncio.wait_for(self.arrivals.get(), work.PATIENCE) - start)


async def flood(store: Path, size: int) -> Figures:
    """The flood's engine is as slow as a model until the last alarm is through, so it fills every worker."""
    pager, over, halfway = _Pager(), asyncio.Event(), asyncio.Event()

    async def slow(wake: Wake) -> None:
        if not over.is_set():
            await asyncio.sleep(_THINKING)

    async def guard(wake: Wake) -> str:
        return wake.events[0].text

    async def emit(number: int) -> None:
        await app.emit("noisy", f"Reading {number}", topic=f"sensor-{number}")
        if number == size // 2:
            halfway.set()

    # A person to each alarm, since the policy merges one person's fourth in ten minutes.
    guards = [
        Agent(f"guard-{room}", guard, recipient=Recipient(f"person-{room}", sinks=[pager]))
        for room in range(2 * _ALARMS)
    ]
    async with Reactor(Agent("noisy", slow), *guards, store=store, tz="UTC") as app:
        calm = [await pager.delay(app, room) for room in range(_ALARMS)]
        async with asyncio.TaskGroup() as group:
            group.create_task(produce(range(size), emit))
            await halfway.wait()
            flooded = [await pager.delay(app, _ALARMS + room) for room in range(_ALARMS)]
            over.set()
        await app.idle()
    work.expect("completed wakes", work.completed(store), size + 2 * _ALARMS)
    work.expect("extra messages", pager.arrivals.qsize(), 0)
    return {"calm": statistics.median(calm), "median": statistics.median(flooded), "worst": max(flooded)}
