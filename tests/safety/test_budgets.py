import pytest

from reactor import Agent, Budget, ConfigError, Cron, Every
from reactor.engines import Chat, Command
from tests.support import DAY, HOUR, MINUTE, Brain, at, lines

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


async def test_a_flapping_source_cannot_pass_the_budget_and_its_events_wait(reactor, clock, inbox):
    brain = Brain()
    agent = Agent("home", brain, triggers=[Cron("a", "Look", "0 18 * * *")], budget=Budget(wakes_per_day=5))
    app = reactor(agent)
    for turn in range(2):
        journal = app.journal()
        async with app:
            for number in range(20):
                await app.emit("home", f"Flap {turn} {number}")
                await clock.advance(MINUTE)
            await app.emit("home", f"Fire {turn}", urgency=5)
            await clock.advance(3 * HOUR)
    assert len(brain.wakes) == 5
    assert [line.detail["reason"] for line in await lines(journal, "schedule_missed")] == []
    assert brain.times[4] == "Mon 18:00"  # the person's task kept its share
    assert ("wakes_per_day = 5 is spent" in inbox.texts[0], inbox.texts[1:]) == (True, ["Fire 0", "Fire 1"])
    async with app:
        await clock.advance(6 * HOUR)
    assert brain.times[5:] == ["Tue 00:00"] * 3
    assert sum(len(wake.events) for wake in brain.wakes) == 43


@pytest.mark.parametrize(
    ("budget", "wakes", "notices"),
    [
        (Budget(tokens_per_day=250), 6, 2),
        (Budget(cost_per_day=1), 8, 2),
        (Budget(cost_per_month=1), 4, 1),
        (Budget(tokens_per_month=500, wakes_per_day=3), 5, 2),
        (Budget(wakes_per_month=0), 0, 1),
    ],
)
async def test_tokens_and_money_count_by_day_and_month(reactor, clock, inbox, budget, wakes, notices):
    async def spend(wake):
        seen.append(wake)
        wake.usage.tokens_in, wake.usage.tokens_out, wake.usage.cost = 70, 30, 0.25

    seen = []
    async with reactor(Agent("home", spend, triggers=[Every("a", "Look", "1h")], budget=budget)):
        await clock.advance(35 * HOUR)
    assert (len(seen), len(inbox.texts)) == (wakes, notices)


async def test_a_new_month_opens_the_budget(reactor, clock):
    brain = Brain()
    async with reactor(
        Agent("home", brain, triggers=[Cron("a", "Look", "0 13 * * *")], budget=Budget(wakes_per_month=1))
    ):
        await clock.advance(30 * DAY)
    assert [wake.now for wake in brain.wakes] == [at("13:00"), at("2027-02-01 13:00")]


async def test_the_overall_budget_holds_for_wakes_that_are_due_together(reactor, inbox):
    brain = Brain()
    agents = [Agent(name, brain, triggers=[Every(task, "Look", "1d") for task in "xyz"]) for name in "ab"]
    report = await reactor(*agents, budget=Budget(wakes_per_day=4)).tick()
    assert (report.fired, report.missed, len(inbox.texts)) == (4, 2, 1)


async def test_a_raised_budget_frees_what_waited(reactor):
    brain = Brain()
    async with reactor(Agent("home", brain, budget=Budget(wakes_per_day=0))) as app:
        await app.emit("home", "Parcel")
    await reactor(Agent("home", brain)).tick()
    assert len(brain.wakes) == 1


@pytest.mark.parametrize("limit", [{"wakes_per_day": -1}, {"tokens_per_month": 1.5}, {"cost_per_day": "5"}])
def test_a_bad_budget_is_named(limit):
    with pytest.raises(ConfigError, match=next(iter(limit))):
        Budget(**limit)


async def test_a_backlog_leaves_room_for_the_days_tasks(reactor, clock):
    brain = Brain()
    agent = Agent(
        "home", brain, triggers=[Cron("digest", "Sum up", "0 7 * * *")], budget=Budget(wakes_per_day=10)
    )
    async with reactor(agent) as app:
        for number in range(25):
            await app.emit("home", "Go", topic=str(number))
        await clock.advance(2 * DAY)
    names = [wake.name for wake in brain.wakes]
    assert (names.count("digest"), names.count("emit")) == (2, 25)


async def test_wakes_whose_conditions_are_running_count(reactor, clock):
    async def slow():
        await clock.sleep(200)
        return True

    brain, tasks = Brain(), [Cron(f"t{n}", "Look", f"{n} 12 * * *", only_if=slow) for n in range(1, 8)]
    async with reactor(Agent("home", brain, triggers=tasks, budget=Budget(wakes_per_day=2))):
        await clock.advance(HOUR)
    assert len(brain.wakes) == 2


async def test_what_a_wake_spent_counts_even_if_a_stop_cuts_it_off(reactor, clock):
    async def spend(wake):
        runs.append(wake)
        wake.usage.cost = 5
        await clock.sleep(60)

    runs = []
    for _ in range(2):
        async with reactor(
            Agent("home", spend, triggers=[Every("a", "Look", "1d")], budget=Budget(cost_per_day=1))
        ):
            await clock.advance(0 * MINUTE)
    assert len(runs) == 1


@pytest.mark.parametrize("engine", [Command(["true"]), Chat("http://127.0.0.1:1/v1", "model")])
def test_a_budget_that_its_engine_could_never_reach_is_refused(engine):
    with pytest.raises(ConfigError, match="cost_per_day could never be reached"):
        Agent("home", engine, budget=Budget(cost_per_day=1))
