"""People who have used nearly every feature, and the means to look for what is left of one of them."""

import sqlite3
from contextlib import closing
from urllib.parse import parse_qs

import asyncpg

from reactor import (
    Agent,
    Budget,
    Cron,
    EngineError,
    Escalation,
    Event,
    Every,
    Policy,
    Recipient,
    Reply,
    SinkError,
)
from reactor.delivery.words import Sent
from reactor.triggers import Poll
from tests.support import DAY, HOUR, MINUTE, Inbox

SECRET = "hunter2"
"""It stands in every exception, cursor and command line."""


def pay(amount: int, recipient: str) -> str:
    return f"Paid {amount}."


class Phone(Inbox):
    """A sink whose service has its own name for each message."""

    async def send(self, message):
        await super().send(message)
        return Sent((f"ref-{len(self.messages)}",))


class Person:
    """A recipient with three agents. `mark` stands in all their texts, and by default in their agents' names."""

    def __init__(self, name, mark, agents=None):
        self.name, self.mark = name, mark
        self.home, self.door, self.shop = self.agent_names = agents or [f"{mark}-{n}" for n in "hds"]
        self.phone, self.pager = Phone(name="phone"), Inbox(name="pager")
        self.source_works = True
        policy = Policy(max_per_day=None, min_gap=None, escalate=Escalation(every="1h", times=50))
        self.recipient = Recipient(name, sinks=[self.phone, self.pager], tz="Europe/Rome", policy=policy)

    def agents(self):
        triggers = [
            Every("disk", f"Check the disk of {self.mark}", "6h"),
            Cron("morning", f"Plan the day of {self.mark}", "0 8 * * *"),
            Cron("never", f"Never for {self.mark}", "0 20 * * *", only_if=["false", SECRET]),
            Poll("source", self.look, every="6h"),
        ]
        theirs = {"recipient": self.recipient}
        return [
            Agent(
                self.home, self.think, triggers=triggers, tools=[pay], budget=Budget(cost_per_day=9), **theirs
            ),
            Agent(self.door, **theirs),
            Agent(self.shop, self.fail, budget=Budget(wakes_per_day=6), **theirs),
        ]

    async def look(self, cursor):
        if not self.source_works:
            raise OSError(f"{self.mark} cannot log in with {SECRET}")
        return [] if cursor else [Event(f"News for {self.mark}")], f"token-{SECRET}"

    async def think(self, wake):
        wake.usage.tokens_in, wake.usage.cost = 100, 0.01
        text = wake.events[0].text
        if text.startswith("Pay"):
            await wake.tools[0](40, self.mark)
        elif text.startswith("Stall"):
            raise EngineError(f"overloaded, {SECRET}", transient=True)
        elif wake.name == "morning":
            await wake.emit(self.door, f"Open the door for {self.mark}")
            return Reply(f"The plan of {self.mark}", urgency=4, notes=f"Notes on {self.mark}")
        return f"An answer for {self.mark}" if wake.name == "chat" else None

    async def fail(self, wake):
        raise RuntimeError(f"{self.mark} has the wrong password {SECRET}")


async def live(app, clock, *people):
    """Take people through a day and a half, from noon. It ends at night, with work of every kind waiting."""
    for step, pause in ((_noon, HOUR), (_afternoon, DAY), (_next_day, 10 * HOUR), (_night, MINUTE)):
        for person in people:
            await step(app, clock, person, person.mark, {"recipient": person.name})
        await clock.advance(pause)


async def _noon(app, clock, person, mark, theirs):
    await app.emit(person.door, f"Parcel for {mark}", topic=f"post-{mark}", key=mark, data={"error": mark})
    await app.emit(person.door, f"A robin nests at {mark}'s", urgency=1)
    await app.idle()
    await app.rate(person.phone.messages[0].id, "useful", **theirs)
    await app.miss(f"Nobody told {mark}", agent=person.door, **theirs)
    await app.miss(f"Nobody at all told {mark}", **theirs)
    await app.mute(f"weather-{mark}", duration="30d", **theirs)
    await app.hear(f"Hello from {mark}", key=mark, **theirs)
    await app.hear(f"/mute noise-{mark}", **theirs)
    await app.emit(person.home, f"Pay the baker of {mark}", action="irreversible")
    await app.idle()
    await app.approve((await app.approvals(agent=person.home))[0].id)
    await app.snooze("30m", **theirs)
    await app.notify(person.home, f"Snoozed for {mark}")  # these two go out as one message
    await app.notify(person.door, f"The bell of {mark} rang")


async def _afternoon(app, clock, person, mark, theirs):
    await app.set_zone("Europe/Lisbon", **theirs)
    await app.remind(f"Call the doctor of {mark}", clock.now() + 9 * DAY, **theirs)
    for name in ("plants", "cat"):
        await app.schedule_cron(name, f"The {name} of {mark}", "0 9 * * SAT", agent=person.door)
    await app.pause_schedule("plants", agent=person.door)
    await app.remove_schedule("cat", agent=person.door)
    await app.send_review(**theirs)
    await app.away(clock.now() + 2 * HOUR, **theirs)


async def _next_day(app, clock, person, mark, theirs):
    person.source_works = False
    for number in range(12):
        await app.emit(person.shop, f"Order {number} of {mark}", topic=f"order-{number}")
        await app.emit(person.home, f"Flap {number} of {mark}", topic=f"flap-{mark}")
        await app.idle()
        await clock.advance(MINUTE / 4)
    person.pager.faults.append(SinkError(f"{SECRET} is refused for {mark}", permanent=True))
    await app.emit(person.door, f"A visitor for {mark}", urgency=4)


async def _night(app, clock, person, mark, theirs):
    await app.emit(person.home, f"Pay the butcher of {mark}", action="irreversible")
    await app.emit(person.home, f"Stall for {mark}", topic="stall")
    await app.emit(person.door, f"Held overnight for {mark}")
    await app.emit(person.door, f"A wren nests at {mark}'s", urgency=1)
    await app.emit(person.door, f"Smoke at {mark}'s", urgency=5, topic="smoke")
    await app.idle()
    for sink in (person.phone, person.pager):
        sink.faults.append(SinkError(f"{mark} is offline, {SECRET}", retry_after=3600))
    await app.emit(person.door, f"Water at {mark}'s", urgency=5, topic="water")


async def sql(store, *queries):
    """Run plain SQL on a store of either kind, and return each query's rows as dicts."""
    if "://" not in str(store):
        with closing(sqlite3.connect(store)) as db, db:
            db.row_factory = sqlite3.Row
            return [[dict(row) for row in db.execute(query)] for query in queries]
    url, _, options = store.partition("?")
    [schema] = parse_qs(options).get("schema", ["reactor"])
    db = await asyncpg.connect(url, server_settings={"search_path": schema})
    try:
        return [[dict(row) for row in await db.fetch(query)] for query in queries]
    finally:
        await db.close()


async def dump(store):
    """Return every row of every table that the store has."""
    [tables] = await sql(
        store,
        "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()"
        if "://" in str(store)
        else "SELECT name FROM sqlite_master WHERE type = 'table'",
    )
    names = [table["name"] for table in tables]
    return dict(zip(names, await sql(store, *(f"SELECT * FROM {name}" for name in names)), strict=True))


def _mentions(row, words):
    return any(word in cell for cell in row.values() if isinstance(cell, str) for word in words)


def traces(tables, words):
    """Return, by table, the rows in which any column holds any of the words."""
    found = {name: [row for row in rows if _mentions(row, words)] for name, rows in tables.items()}
    return {name: rows for name, rows in found.items() if rows}


def words_of(person, tables):
    """Return what gives a person away: their name, their mark, their agents, and the ids of rows that hold those."""
    words = {person.name, person.mark, *person.agent_names}
    return words | {row["id"] for rows in traces(tables, words).values() for row in rows if "id" in row}
