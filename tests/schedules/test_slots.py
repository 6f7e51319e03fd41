import sys
from datetime import date, timedelta
from functools import partial

import holidays
import pytest

from reactor import After, Agent, At, BusinessDays, Calendar, Cron, Every, Retry
from tests.support import DAY, HOUR, MINUTE, SECOND, Brain, at, lines

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


@pytest.fixture
def run(reactor, clock):
    """Start, stay down for `down`, run for `up`. Returns the schedules by name and the reasons for misses."""

    async def play(brain, *entries, up=timedelta(0), down=None, **options):
        app = reactor(Agent("home", brain, triggers=[Calendar(entries)]), **options)
        if down:
            await app.tick()
            clock.jump(down)
        journal = app.journal()
        async with app:
            await clock.advance(up)
            schedules = {schedule.name: schedule for schedule in await app.list_schedules()}
        return schedules, [line.detail["reason"] for line in await lines(journal, "schedule_missed")]

    return play


async def test_a_slot_wakes_the_agent_and_moves_the_record(run):
    brain = Brain()
    schedules, _ = await run(brain, Cron("prices", "Collect", "0 8 * * *", tz="America/New_York"), up=DAY)
    [wake], record = brain.wakes, schedules["prices"]
    assert (wake.name, wake.slot, wake.events[0].text) == ("prices", at("14:00"), "Collect")
    assert (record.fire_count, record.last_fire_at, record.last_wake_id) == (1, at("14:00"), wake.id)
    assert record.next_fire_at == at("2027-01-05 14:00")


async def test_an_outage_yields_one_occurrence_judged_on_the_latest_slot(run):
    brain = Brain()
    hourly = Cron("poll", "Look", "0 * * * *", misfire_grace=15 * MINUTE)
    schedules, missed = await run(brain, hourly, down=400 * DAY + 10 * MINUTE)
    assert ([wake.slot for wake in brain.wakes], missed) == ([at("2028-02-08 12:00")], [])
    assert schedules["poll"].next_fire_at == at("2028-02-08 13:00")


@pytest.mark.parametrize(("grace", "fired"), [(None, 1), (HOUR, 1), (59 * MINUTE, 0)])
async def test_a_slot_later_than_its_grace_is_missed(run, grace, fired):
    schedules, missed = await run(
        Brain(), Cron("a", "Look", "0 13 * * *", misfire_grace=grace), down=2 * HOUR
    )
    assert (schedules["a"].fire_count, schedules["a"].missed_count) == (fired, 1 - fired)
    assert missed == ["misfire_grace_exceeded"] * (1 - fired)


async def test_waiting_for_a_worker_counts_against_the_grace(run, clock):
    entries = Every("hog", "Work", "1d"), Cron("a", "Look", "10 12 * * *", misfire_grace="5m")
    brain = Brain(takes=4 * MINUTE, clock=clock)
    blockers = [Every(f"hog{n}", "Work", "1d") for n in range(4)]
    schedules, missed = await run(brain, *entries, *blockers, up=HOUR, concurrency=1)
    assert (schedules["a"].fire_count, missed) == (0, ["misfire_grace_exceeded"])


@pytest.mark.parametrize(("overlap", "wakes", "misses"), [("skip", 2, 2), ("allow", 4, 0)])
async def test_overlap(run, clock, overlap, wakes, misses):
    brain = Brain(takes=90 * SECOND, clock=clock)
    _, missed = await run(brain, Cron("a", "Look", "* * * * *", overlap=overlap), up=4 * MINUTE)
    assert (len(brain.wakes), missed) == (wakes, ["overlap"] * misses)


@pytest.mark.parametrize("days", [[date(2027, 1, 6)], {"2027-01-06"}, holidays.country_holidays("IT")])
async def test_business_days_go_by_the_date_in_the_entrys_zone(run, days):
    brain = Brain()
    entry = Cron("a", "Look", "0 6 * * *", tz="Asia/Tokyo", on_days=BusinessDays(holidays=days))
    _, missed = await run(brain, entry, up=7 * DAY)
    assert brain.times == ["Mon 22:00", "Wed 22:00", "Thu 22:00", "Sun 22:00"]
    assert missed == ["non_business_day"] * 3


@pytest.mark.parametrize(("reply", "output"), [("Milk is 1.40", "Milk is 1.40"), ("HEARTBEAT_OK", "")])
async def test_a_follower_fires_once_for_each_completed_run_with_its_output(run, reply, output):
    brain = Brain(reply)
    await run(brain, Cron("a", "Collect", "0 13 * * *"), After("b", "Explain", after="a"), up=2 * DAY)
    assert [wake.name for wake in brain.wakes] == ["a", "b", "a", "b"]
    assert brain.wakes[1].events[0].data == {"after": "a", "output": output}
    assert (output or "nothing to say") in brain.wakes[1].prompt


async def test_a_failed_run_fires_nothing_but_its_successful_retry_does(run):
    brain = Brain(OSError(), OSError(), None)
    entries = (
        Cron("a", "Collect", "0 13 * * *", retry=Retry(attempts=3, backoff="1m")),
        After("b", "Go", after="a"),
    )
    schedules, _ = await run(brain, *entries, up=2 * HOUR)
    assert brain.times == ["Mon 13:00", "Mon 13:01", "Mon 13:03", "Mon 13:03"]
    assert (brain.wakes[-1].name, schedules["a"].fire_count, schedules["a"].consecutive_failures) == (
        "b",
        1,
        0,
    )


async def test_a_follower_that_cannot_start_in_time_is_missed(reactor, clock):
    brain = Brain(takes=MINUTE, clock=clock)
    entries = [
        Every("a", "Collect", "1d"),
        At("hog", "Work", clock.now() + SECOND),
        After("b", "Go", after="a", within="2h"),
    ]
    app = reactor(Agent("home", brain, triggers=entries), concurrency=1)
    async with app:
        await clock.advance(90 * SECOND)
    clock.jump(3 * HOUR)
    journal = app.journal()
    async with app:
        await clock.advance(HOUR)
    assert [line.detail["reason"] for line in await lines(journal, "schedule_missed")] == [
        "within_window_elapsed"
    ]
    assert "b" not in [wake.name for wake in brain.wakes]


async def test_failures_move_when_a_run_ends_and_never_for_a_skipped_slot(reactor, clock):
    wanted = iter([True, False, True, True])
    entry = Cron("a", "Look", "0 * * * *", only_if=lambda: next(wanted), retry=2)
    brain = Brain(*[OSError("down")] * 4, None)
    async with reactor(Agent("home", brain, triggers=[entry, After("b", "Go", after="a")])) as app:
        journal, counts = app.journal(), []
        await clock.advance(30 * MINUTE)
        for _ in range(4):
            await clock.advance(HOUR)
            counts.append((await app.get_schedule("a")).consecutive_failures)
    assert (counts, [wake.name for wake in brain.wakes].count("b")) == ([1, 1, 2, 0], 1)
    assert [line.detail["error"] for line in await lines(journal, "schedule_error")] == ["OSError: down"] * 2


async def never():
    return False


@pytest.mark.parametrize(
    ("only_if", "fired"),
    [(never, 0), (lambda: True, 1), ([sys.executable, "-c", "exit(1)"], 0), ([sys.executable, "-c", ""], 1)],
)
async def test_a_condition_calls_a_wake_off_before_the_engine(run, only_if, fired):
    brain = Brain()
    schedules, missed = await run(brain, Every("a", "Look", "1d", only_if=only_if))
    assert (len(brain.wakes), schedules["a"].fire_count, schedules["a"].missed_count) == (
        fired,
        fired,
        1 - fired,
    )
    assert missed == ["condition_false"] * (1 - fired)


async def test_a_condition_that_breaks_fails_the_run(run):
    brain = Brain()
    schedules, _ = await run(brain, Every("a", "Look", "1d", only_if=["no-such-program"]))
    assert (brain.wakes, schedules["a"].consecutive_failures) == ([], 1)


async def test_jitter_delays_within_its_bound_and_does_not_count_as_late(run):
    brain = Brain()
    await run(brain, Cron("a", "Look", "0 * * * *", jitter="10m", misfire_grace=0), up=DAY + 30 * MINUTE)
    delays = [wake.now - wake.slot for wake in brain.wakes]
    assert (len(delays), max(delays) < 10 * MINUTE, len(set(delays)) > 20) == (24, True, True)


async def test_at_fires_once_across_restarts(run):
    brain = Brain()
    for _ in range(2):
        schedules, _ = await run(brain, At("call", "Call", "2027-01-04 15:30"), up=DAY)
    assert (brain.times, schedules["call"].next_fire_at) == (["Mon 15:30"], None)


async def test_a_fixed_time_fires_once_when_the_clocks_go_back(run, clock):
    clock.jump(at("2027-10-30 12:00") - clock.now())
    brain = Brain()
    await run(brain, Cron("a", "Look", "30 2 * * *"), up=2 * DAY)
    assert [wake.slot.isoformat() for wake in brain.wakes] == [
        "2027-10-31T02:30:00+02:00",
        "2027-11-01T02:30:00+01:00",
    ]


async def test_a_slot_is_not_woken_again_when_the_clock_is_set_back(run, clock):
    brain = Brain()
    await run(brain, Cron("a", "Look", "0 13 * * *"), up=2 * HOUR)
    clock.jump(-2 * HOUR)
    await run(brain, Cron("a", "Look", "0,30 13 * * *"), up=2 * HOUR)
    assert brain.times == ["Mon 13:00", "Mon 13:30"]


async def test_a_conditional_wake_is_stored_as_started_before_its_engine_runs(reactor):
    seen = []

    async def always():
        return True

    async def think(wake):
        seen.append((await app.get_schedule(wake.name)).last_wake_id == wake.id)

    entries = [Every("a", "Look", "1d"), Every("b", "Look", "1d", only_if=always)]
    app = reactor(Agent("home", think, triggers=entries))
    assert ((await app.tick()).fired, seen) == (2, [True, True])


@pytest.mark.parametrize("restart", [False, True])
async def test_a_clock_that_was_once_far_ahead_stops_nothing(reactor, clock, restart):
    brain = Brain()
    app = reactor(Agent("home", brain, triggers=[Cron("a", "Look", "0 13 * * *"), Every("b", "Look", "8h")]))
    async with app:
        await app.idle()
        clock.jump(365 * DAY)
        await app.idle()
        brain.wakes.clear()
        if not restart:
            clock.jump(-365 * DAY)
            await clock.advance(9 * HOUR)
    if restart:
        clock.jump(-365 * DAY)
        async with app:
            await clock.advance(9 * HOUR)
    assert brain.times == ["Mon 13:00", "Mon 20:00"]


async def test_a_wake_too_stale_to_start_is_not_in_the_way_of_todays(reactor, clock):
    brain = Brain()
    entry = Cron("a", "Look", "1 12 * * *", misfire_grace="45m")
    hog = Agent("hog", Brain(takes=HOUR, clock=clock), triggers=[Every("hog", "Work", "30d")])
    async with reactor(Agent("home", brain, triggers=[entry]), hog, concurrency=1):
        await clock.advance(2 * MINUTE)
    clock.jump(3 * DAY)
    await reactor(Agent("home", brain, triggers=[entry])).tick()
    assert [wake.slot for wake in brain.wakes] == [at("2027-01-07 12:01")]


async def test_holidays_that_raise_are_reported_and_stop_nothing(run):
    class Broken:
        def __contains__(self, day):
            raise OSError("offline")

    schedules, _ = await run(Brain(), Every("a", "Look", "1d", on_days=BusinessDays(holidays=Broken())))
    assert schedules["a"].fire_count == 1


@pytest.mark.parametrize("workers", [8, 300])
async def test_slots_that_are_due_at_a_start_go_before_events_that_waited(reactor, clock, workers):
    brain = Brain()
    entries = [Cron(f"task {number}", "Look", "0 13 * * *") for number in range(300)]
    app = reactor(Agent("home", brain, triggers=entries), concurrency=workers)
    await app.emit("home", "Waiting")
    clock.jump(HOUR)
    assert (await app.tick()).fired == 300
    assert [wake.name for wake in brain.wakes].index("emit") == 300


async def test_a_slot_is_missed_while_a_slow_condition_of_the_last_is_running(run, clock):
    entry = Every("a", "Look", "1m", misfire_grace="10s", only_if=partial(clock.sleep, 90))
    _, missed = await run(Brain(), entry, up=MINUTE + SECOND)
    assert "overlap" in str(missed)
