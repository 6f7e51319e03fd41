import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from reactor import Agent, At, Calendar, ConfigError, Cron, NotFound, SinkError
from reactor.runtime import retention
from tests.support import DAY, HOUR, MINUTE, NO_LEVERS, Brain, at

pytestmark = [pytest.mark.anyio, pytest.mark.contract]

GROWING = ("journal", "events", "wakes", "nudges", "messages", "deliveries", "approvals", "tallies")


@pytest.fixture
def sizes(store, request):
    def rows_in(table):
        if str(store).startswith("postgresql:"):
            return request.getfixturevalue("postgres_server").execute(
                f"SELECT count(*) FROM reactor.{table}"
            )[0][0]
        with closing(sqlite3.connect(store)) as db:
            return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    return lambda: {table: rows for table in GROWING if (rows := rows_in(table))}


async def much_later(clock, delta=200 * DAY):
    await clock.advance(MINUTE)
    clock.jump(delta)
    await clock.advance(3 * DAY)


def pay(amount: int) -> str:
    """Pay a bill."""
    return "Paid."


async def payer(wake):
    if wake.name != "approval":
        await wake.tools[0](40)


async def test_every_table_that_grows_is_emptied_in_batches(reactor, clock, sizes, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 3)
    never = Cron("never", "Look", "1 12 4 1 *", only_if=lambda: False)
    async with reactor(Agent("home", triggers=[never]), Agent("bank", payer, tools=[pay])) as app:
        for n in range(7):
            await app.emit("home", f"News {n}", topic=f"t{n}")
        await app.emit("bank", "A bill", action="irreversible")
        await clock.advance(2 * MINUTE)
        await app.approve((await app.approvals())[0].id)
        await clock.advance(MINUTE)
        assert (await app.get_schedule("never")).missed_count == 1
        assert tuple(sizes()) == GROWING
        await much_later(clock)
    assert sizes() == {}


async def test_a_key_is_remembered_for_the_retention_and_no_longer(reactor, clock):
    async with reactor(Agent("home"), retention="10d") as app:
        first = await app.emit("home", "Hello", key="k")
        await clock.advance(10 * DAY - MINUTE)
        assert await app.emit("home", "Hello", key="k") == first
        await clock.advance(DAY + HOUR)
        assert await app.emit("home", "Hello", key="k") != first


async def test_no_retention_keeps_everything(reactor, clock, sizes):
    async with reactor(Agent("home"), retention=None) as app:
        await app.emit("home", "Hello")
        await app.idle()
        before = sizes()
        await much_later(clock)
    assert sizes() == before != {}


async def test_a_clock_that_is_a_year_ahead_for_some_hours_wipes_nothing(reactor, clock, sizes):
    async with reactor(Agent("home")) as app:
        await app.emit("home", "Hello")
        await clock.advance(2 * DAY)
        before = sizes()
        for _ in range(2):
            clock.jump(365 * DAY)
            await clock.advance(5 * HOUR)
            clock.jump(-365 * DAY)
            await clock.advance(2 * DAY)
        assert sizes() == before
        await clock.advance(90 * DAY)
    assert sizes() == {}


async def test_single_rounds_prune_too_but_not_the_first_after_a_leap(reactor, clock, sizes):
    await reactor(Agent("home")).emit("home", "Hello")
    await reactor(Agent("home")).tick()
    before = sizes()
    clock.jump(365 * DAY)
    await reactor(Agent("home")).tick()
    assert sizes() == before
    clock.jump(7 * DAY)
    await reactor(Agent("home")).tick()
    assert sizes() == {}


async def test_a_rated_nudge_keeps_its_story_and_its_figures(reactor, clock, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)

    async def scout(wake):
        await wake.emit("home", "The roof leaks")

    async with reactor(Agent("scout", scout), Agent("home")) as app:
        await app.emit("scout", "Look")
        await app.idle()
        [rated] = await app.rate("last", "useful")
        other = await app.emit("home", "Not rated")
        await app.idle()
        story, total = await app.why(rated.id), (await app.report(agent="home")).total
        assert [wake.agent for wake in story.wakes] == ["scout", "home"]
        await much_later(clock)
        assert await app.why(rated.id) == story
        assert (await app.report(agent="home", days=400)).total == total
        assert (await app.calibrate(days=400)).ratings == 1
        with pytest.raises(NotFound):
            await app.why(other)


async def test_what_still_waits_for_something_is_never_pruned(reactor, clock, inbox):
    inbox.faults.append(SinkError("refused", permanent=True))
    agents = (
        Agent("home"),
        Agent("off", Brain("Handled")),
        Agent("bank", payer, tools=[pay], approve_within="999d"),
    )
    async with reactor(*agents, policy=replace(NO_LEVERS, min_urgency=3), retention="1d") as app:
        ids = [await app.emit("home", "Failed")]
        await app.idle()
        await app.snooze("20d")
        await app.disable("off")
        ids += [
            await app.emit("home", "Held", topic="a"),
            await app.emit("home", "For the review", topic="b", urgency=2),
            await app.emit("off", "Parked"),
            await app.emit("bank", "A bill", action="irreversible"),
        ]
        await app.idle()
        stories = [await app.why(id) for id in ids]
        await clock.advance(10 * DAY)
        assert [await app.why(id) for id in ids] == stories
        assert len(await app.approvals()) == 1
        await app.retry()
        await app.idle()
        assert inbox.texts[-1] == "Failed (from Mon 04 Jan 12:00)"


async def test_an_unsent_message_outlasts_the_retention(reactor, clock, inbox):
    inbox.faults += [SinkError("down", retry_after=DAY)] * 5
    async with reactor(Agent("home"), retention="1d") as app:
        await app.emit("home", "Hello")
        await clock.advance(6 * DAY)
    assert inbox.texts == ["Hello (from Mon 12:00)"]


async def test_a_short_retention_spares_the_month_and_the_memory_of_repeats(reactor, clock, inbox):
    async with reactor(
        Agent("home", lambda wake: "Hello"), retention="1d", policy=replace(NO_LEVERS, repeat_after="30d")
    ) as app:
        for _ in range(2):
            await app.emit("home", "Hello", topic="greeting")
            await clock.advance(13 * DAY)
        assert (await app.status()).spend.month.wakes == 2
    assert inbox.texts == ["Hello"]


async def test_a_spent_one_off_goes_unless_it_is_declared(reactor, clock, inbox):
    home = Agent("home", triggers=[Calendar([At("declared", "One", at("13:00"))])])
    async with reactor(home) as app:
        await app.add_schedule(At("spent", "Two", at("14:00")))
        await app.add_schedule(At("coming", "Three", at("2029-01-01 12:00")))
        await clock.advance(DAY)
        assert await app.get_schedule("spent")
        await much_later(clock)
        assert (await app.get_schedule("coming")).name == "coming"
        assert await app.get_schedule("spent") is None
    await reactor(home).tick()
    assert inbox.texts == ["One", "Two"]


def test_minutes_meant_as_months_are_refused(reactor):
    with pytest.raises(ConfigError, match="retention must be a day or more"):
        reactor(retention="3m")
