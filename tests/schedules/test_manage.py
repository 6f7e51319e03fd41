from datetime import UTC, datetime

import holidays
import pytest

from reactor import After, Agent, At, BusinessDays, Calendar, ConfigError, Cron, Every, NotFound, Reactor
from tests.support import DAY, HOUR, MINUTE, Brain, at

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


@pytest.fixture
def brain():
    return Brain()


@pytest.fixture
def home(reactor, brain):
    return lambda *entries, **calendar: reactor(
        Agent("home", brain, triggers=[Calendar(entries, **calendar)])
    )


async def names(app):
    await app.tick()
    return [schedule.name for schedule in await app.list_schedules()]


async def test_a_known_name_keeps_its_state_and_adopts_the_new_spec(home, brain, clock):
    async with home(Cron("a", "Old words", "0 13 * * *")):
        await clock.advance(2 * HOUR)
    clock.jump(DAY)
    async with home(Cron("a", "New words", "0  13 * * *", urgency=4)) as app:
        await app.idle()
        assert (await app.get_schedule("a")).fire_count == 2
    assert brain.wakes[1].events[0].text == "New words"


@pytest.mark.parametrize(
    ("changed", "next_slot"),
    [
        (Cron("a", "Look", "0 15 * * *"), "15:00"),
        (Cron("a", "Look", "0 13 * * *", tz="America/New_York"), "19:00"),
    ],
)
async def test_a_new_expression_or_zone_computes_the_next_slot_from_now(home, clock, changed, next_slot):
    await home(Cron("a", "Look", "0 13 * * *")).tick()
    clock.jump(2 * HOUR)
    assert (await home(changed).tick()).fired == 0
    assert (await home(changed).get_schedule("a")).next_fire_at == at(next_slot)


async def test_a_new_interval_counts_from_the_last_slot(home, clock):
    await home(Every("a", "Look", "1h")).tick()
    clock.jump(10 * MINUTE)
    await (app := home(Every("a", "Look", "3h"))).tick()
    assert (await app.get_schedule("a")).next_fire_at == at("15:00")


async def test_a_calendar_prunes_only_its_own_entries(home):
    await home(Cron("theirs", "Look", "0 9 * * *"), name="other").tick()
    async with home(Cron("dropped", "Look", "0 9 * * *"), Cron("kept", "Look", "0 9 * * *")) as app:
        await app.schedule_cron("ad-hoc", "Look", "0 9 * * *")
    assert await names(home(Cron("kept", "Look", "0 9 * * *"))) == ["ad-hoc", "kept", "theirs"]


async def test_a_removed_declared_entry_returns_at_the_next_start(home):
    app = home(Cron("a", "Look", "0 9 * * *"))
    await app.remove_schedule("a")
    assert (await app.list_schedules(), await app.get_schedule("a")) == ([], None)
    assert await names(app) == ["a"]


async def test_paused_slots_go_by_even_while_the_process_is_down(home, brain, clock):
    entries = Every("beat", "Look", "5h"), Cron("a", "Look", "0 13 * * *"), At("once", "Call", at("14:00"))
    async with home(*entries, After("b", "Go", after="beat")) as app:
        await app.idle()
        for name in ("a", "b", "once"):
            await app.pause_schedule(name)
        await clock.advance(6 * HOUR)
        await app.pause_schedule("beat")
    clock.jump(DAY)
    async with home(*entries, After("b", "Go", after="beat")) as app:
        await app.idle()
        records = [await app.resume_schedule(name) for name in ("a", "b", "beat", "once")]
        await app.idle()
    assert [wake.name for wake in brain.wakes] == ["beat", "b", "beat", "once"]  # a one-off waits
    assert [record.next_fire_at for record in records] == [
        at("2027-01-06 13:00"),
        None,
        at("2027-01-05 23:00"),
        at("14:00"),
    ]
    assert {(record.missed_count, record.paused) for record in records} == {(0, False)}


async def test_running_one_now_leaves_its_next_slot_and_its_pause(home, brain):
    async with home(Cron("a", "Look", "0 9 * * *", only_if=lambda: False)) as app:
        await app.pause_schedule("a")
        wake = await app.run_schedule("a")
        await app.idle()
        record = await app.resume_schedule("a")
    assert (brain.wakes[0].id, record.fire_count, record.next_fire_at) == (wake, 1, at("2027-01-05 09:00"))


async def test_an_ad_hoc_entry_outlives_its_python_objects(home, brain, clock):
    italian = BusinessDays(holidays=holidays.country_holidays("IT"))
    await home().add_schedule(Cron("a", "Look", "0 13 * * *", on_days=italian))
    async with home():
        await clock.advance(3 * DAY)
    assert brain.times == ["Mon 13:00", "Tue 13:00"]
    with pytest.raises(ConfigError, match="a function cannot be stored"):
        await home().add_schedule(Every("b", "Look", "1h", only_if=bool))


async def test_adding_never_overwrites_by_accident(home):
    async with home(Cron("declared", "Look", "0 9 * * *")) as app:
        first = await app.schedule_cron("a", "Look", "0 9 * * *")
        assert await app.schedule_cron("a", "Look", "0 9 * * *") == first
        with pytest.raises(ConfigError, match="a different schedule named 'a' exists"):
            await app.schedule_cron("a", "Look", "0 10 * * *")
        assert (await app.add_schedule(Cron("a", "Look", "0 10 * * *"), replace=True)).when == "At 10:00"
        with pytest.raises(ConfigError, match="declared by 'calendar'"):
            await app.add_schedule(Cron("declared", "Look", "0 10 * * *"), replace=True)
        await app.add_schedule(After("b", "Go", after="a"))
        with pytest.raises(ConfigError, match="cycle"):
            await app.add_schedule(After("a", "Go", after="b"), replace=True)


async def test_the_agent_is_needed_only_where_a_name_is_ambiguous(reactor):
    shared = Cron("both", "Look", "0 9 * * *")
    app = reactor(
        Agent("home", triggers=[shared, Cron("mine", "Look", "0 9 * * *")]), Agent("shop", triggers=[shared])
    )
    assert (await app.pause_schedule("mine")).agent == "home"
    assert (await app.pause_schedule("both", agent="shop")).agent == "shop"
    with pytest.raises(ConfigError, match="home, shop"):
        await app.pause_schedule("both")
    with pytest.raises(NotFound, match="Did you mean 'mine'"):
        await app.pause_schedule("mien")


def test_next_after_gives_the_next_slot():
    prices = Cron("prices", "Collect", "45 15 * * MON-FRI", tz="Europe/Rome")
    assert (
        prices.next_after(datetime(2027, 1, 8, 14, 45, tzinfo=UTC)).isoformat() == "2027-01-11T15:45:00+01:00"
    )


@pytest.mark.parametrize(
    ("build", "says"),
    [
        (lambda: Calendar([Every("a", "x", "1h"), Every("a", "y", "2h")]), "two schedules are named 'a'"),
        (
            lambda: Calendar([Every("prices", "x", "1h"), After("b", "x", after="price")]),
            "Did you mean 'prices'",
        ),
        (lambda: Calendar([After("a", "x", after="b"), After("b", "x", after="a")]), "a → b → a"),
        (lambda: Calendar([After("a", "x", after="a")]), "cycle"),
        (lambda: Cron("a", "x", "0 9 * * *", tz="Mars/Base"), "schedule 'a': unknown time zone"),
        (lambda: Cron("a", "x", "0 0 30 2 *"), "schedule 'a': .*never"),
        (lambda: Cron("a", "x", "0 9 * * *", overlap="queue"), "'skip', 'allow'"),
        (lambda: Cron("a", "x", "0 9 * * *", misfire="5m"), "Did you mean 'misfire_grace'"),
        (lambda: Every("a", "x", "0s"), "above zero"),
        (lambda: At("a", "x", "tomorrow"), "2027-01-04 09:30"),
        (lambda: BusinessDays(holidays=["Christmas"]), "a holiday must be a date"),
        (
            lambda: Reactor(Agent("h", triggers=[Calendar([Every("a", "x", "1h")])] * 2)),
            "two schedules named 'a'",
        ),
    ],
)
def test_a_bad_calendar_is_refused_at_once(build, says):
    with pytest.raises(ConfigError, match=says):
        build()


@pytest.mark.parametrize("stop", ["pause_schedule", "remove_schedule"])
async def test_stopping_a_schedule_takes_back_its_retries_and_queued_wakes(home, brain, clock, stop):
    brain.replies = [None, OSError()]
    entries = (
        Every("a", "Look", "1d"),
        After("b", "Pay", after="a", retry=4),
        After("c", "Go", after="a", jitter="1h"),
    )
    async with home(*entries) as app:
        await app.idle()
        for name in "bc":
            await getattr(app, stop)(name)
        await clock.advance(2 * HOUR)
    assert [wake.name for wake in brain.wakes] == ["a", "b"]


async def test_an_entry_that_moves_to_another_calendar_keeps_its_state(reactor):
    entry = Cron("a", "Look", "0 9 * * *")
    await reactor(Agent("home", triggers=[Calendar([entry], name="one")])).pause_schedule("a")
    app = reactor(Agent("home", triggers=[Calendar(name="one"), Calendar([entry], name="two")]))
    await app.tick()
    record = await app.get_schedule("a")
    assert (record.made_by, record.paused) == ("two", True)


@pytest.mark.sqlite_only
async def test_a_look_at_a_resting_store_takes_up_a_changed_declaration(home):
    await home(Every("a", "Look", "1h")).tick()
    assert (await home(Every("a", "Look", "3h")).get_schedule("a")).when == "Every 3h"
