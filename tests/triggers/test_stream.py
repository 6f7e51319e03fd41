import asyncio
from dataclasses import dataclass
from datetime import datetime

import pytest

from reactor import Agent, ConfigError, Event
from reactor.app import instance_of
from reactor.triggers import Stream
from reactor.waking import backlog
from tests.support import MINUTE, Brain

pytestmark = pytest.mark.anyio

CUT = "\n(Part of this event could not be stored.)"


class Broker:
    """A queue that delivers a message again to each new consumer until it is acknowledged."""

    def __init__(self, *events):
        self.events, self.acked, self.refusals, self.open = events, [], [], 0

    async def consume(self):
        self.open += 1
        try:
            for event in self.events[len(self.acked) :]:
                self.refusals.append((yield event))
                self.acked.append(event)
            await asyncio.Event().wait()
        finally:
            self.open -= 1


@dataclass
class Cursor:
    """An iterator that is no generator, and gives each event once."""

    events: list

    def __aiter__(self):
        return self

    async def __anext__(self):
        return self.events.pop(0) if self.events else await asyncio.Event().wait()


@pytest.fixture
def room_for_one(monkeypatch):
    monkeypatch.setattr(backlog, "LARGEST", 1)


async def stop_with_a_full_backlog(app, clock):
    await app.disable("home")
    async with app:
        await clock.advance(MINUTE)


@pytest.mark.contract
async def test_an_event_is_acknowledged_only_when_the_backlog_has_had_room_for_it(
    reactor, clock, inbox, room_for_one
):
    broker = Broker(Event("One"), Event("Two"))
    app = reactor(Agent("home", triggers=[Stream(broker.consume, name="queue")]))
    await app.disable("queue")  # its events are stored, and wait
    async with app:
        await clock.advance(MINUTE)
        assert (broker.acked, inbox.texts) == ([Event("One")], [])
        await app.enable("queue")
        await clock.advance(MINUTE)
    assert (broker.refusals, inbox.texts) == ([None, None], ["One", "Two"])


async def test_an_event_is_not_acknowledged_while_the_store_is_down(reactor, clock, inbox):
    broker, begin = Broker(Event("One")), asyncio.Event()

    async def source():
        await begin.wait()
        async for event in broker.consume():
            yield event

    async with reactor(Agent("home", triggers=[source])) as app:
        await app.idle()
        database = instance_of(app).runtime.store._db
        await database.execute("PRAGMA query_only = 1")
        begin.set()
        await clock.advance(MINUTE)
        assert (broker.open, broker.acked) == (1, [])
        await database.execute("PRAGMA query_only = 0")
        await clock.advance(MINUTE)
    assert (broker.acked, inbox.texts) == ([Event("One")], ["One"])


async def test_a_stop_closes_the_generator_without_acknowledging(reactor, clock, inbox, room_for_one):
    broker = Broker(Event("One"), Event("Two"))
    app = reactor(Agent("home", triggers=[broker.consume]))
    await stop_with_a_full_backlog(app, clock)
    assert (broker.acked, broker.open) == ([Event("One")], 0)
    async with app:
        await app.enable("home")
        await clock.advance(MINUTE)
    assert inbox.texts == ["One", "Two"]


@pytest.mark.parametrize("make", [lambda *events: Broker(*events).consume(), lambda *e: Cursor(list(e))])
async def test_an_iterator_that_outlives_a_reactor_loses_no_event(reactor, clock, inbox, room_for_one, make):
    agent = Agent("home", triggers=[make(Event("One"), Event("Two"), Event("Three"))])
    await stop_with_a_full_backlog(reactor(agent), clock)
    async with reactor(agent) as app:
        await app.enable("home")
        await clock.advance(MINUTE)
    assert inbox.texts == ["One", "Two", "Three"]


@pytest.mark.parametrize(
    ("event", "reason", "kept"),
    [
        (Event("x" * 100_001, topic="log"), "1 to 100000", ("x" * (100_000 - len(CUT)) + CUT, "log", None)),
        (Event("Leak", topic="tap", data=object()), "JSON", ("Leak" + CUT, "tap", None)),
        (Event("Leak", urgency=9, data=[1]), "urgency", ("Leak" + CUT, None, [1])),
        (
            Event("Leak", deadline=datetime.fromisoformat("2027-01-05")),
            "time zone",
            ("Leak" + CUT, None, None),
        ),
        (Event("Leak", key="k" * 300), "key", ("Leak" + CUT, None, None)),
        (Event("Leak", resolves="yes"), "ValueError", ("Leak" + CUT, None, None)),
        (Event(b"Leak"), "text", ("Leak" + CUT, None, None)),
        (Event("", data=[1]), "text", (CUT.strip(), None, [1])),
        (Event(" "), "text", None),
        (None, "Event objects", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_generator_learns_of_a_refusal_and_the_usable_part_is_kept(
    reactor, clock, event, reason, kept
):
    broker, brain = Broker(event, Event("Next")), Brain()
    async with reactor(Agent("home", brain, triggers=[broker.consume])):
        await clock.advance(MINUTE)
    refusal, stored = broker.refusals
    assert isinstance(refusal, ConfigError) and reason in str(refusal) and stored is None
    seen = [(each.text, each.topic, each.data) for wake in brain.wakes for each in wake.events]
    assert seen == [*([kept] if kept else []), ("Next", None, None)]


async def test_an_alarm_with_bad_data_arrives_once_and_does_not_block_its_correction(reactor, clock, inbox):
    bad = Event("Fire", urgency=5, key="m1", data=object())
    events = Cursor([bad, bad, Event("The shed is burning", key="m1")])
    async with reactor(Agent("home", triggers=[events])):
        await clock.advance(MINUTE)
    assert [(m.text, m.urgency) for m in inbox.messages] == [("Fire" + CUT, 5), ("The shed is burning", 3)]
