"""The engine, sink and producers that our workloads share."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

from benchmarks.work import PRODUCERS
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
