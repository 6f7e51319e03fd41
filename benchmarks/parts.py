"""The engine, sink, producers and stopwatch that our workloads share."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable

from benchmarks.work import PRODUCERS, Figures
from reactor import Agent, Message, Policy, Recipient, Reply, Wake


class Engine:
    """Notes what it was woken for, and is silent unless an event asks it to tell."""

    def __init__(self) -> None:
        self.wakes: list[str] = []
        self.events: list[str] = []

    async def think(self, wake: Wake) -> Reply | None:
        self.wakes.append(wake.name)
        self.events += [event.id for event in wake.events]
        return Reply("Your parcel has arrived", urgency=4) if wake.events[0].text == "tell" else None


class Inbox:
    def __init__(self) -> None:
        self.told: list[str] = []

    async def send(self, message: Message) -> None:
        self.told.append(message.recipient)


class Stopwatch:
    def __init__(self) -> None:
        self._start = time.perf_counter(), time.thread_time(), time.process_time()

    def read(self, wakes: int) -> Figures:
        """The seconds since it was made, and for each wake the microseconds of CPU on this thread and others."""
        now = time.perf_counter(), time.thread_time(), time.process_time()
        seconds, loop, cpu = (end - start for start, end in zip(self._start, now, strict=True))
        shares = {"whole": seconds, "loop": loop, "store": cpu - loop}
        return {"seconds": seconds} | {name: 1e6 * spent / wakes for name, spent in shares.items()}


def people(count: int, engine: Engine, inbox: Inbox) -> list[Agent]:
    """An agent for each recipient. With quiet hours, the result would depend on the time of day."""
    policy = Policy(quiet_hours=None)
    return [
        Agent(f"agent-{n}", engine.think, recipient=Recipient(f"person-{n}", sinks=[inbox], policy=policy))
        for n in range(count)
    ]


async def produce(numbers: Iterable[int], emit: Callable[[int], Awaitable[object]]) -> None:
    """Each producer waits for its commit before it takes the next number."""
    remaining = iter(numbers)

    async def producer() -> None:
        for number in remaining:
            await emit(number)

    await asyncio.gather(*(producer() for _ in range(PRODUCERS)))
