"""The bill is bounded, and goes first to what the person asked for."""

from datetime import timedelta

import pytest

from reactor import Agent, Budget, CalendarTools, ConfigError, Cron, Event, Every, NotFound, Policy
from reactor.triggers import Stream, Subscribe
from tests.support import DAY, HOUR, MINUTE, SECOND, Brain

pytestmark = [pytest.mark.anyio, pytest.mark.contract]
long = pytest.mark.sqlite_only


def tool(wake, name):
    return next(each for each in wake.tools if each.name == f"calendar_{name}")


def spender(clock, calls):
    async def think(wake):
        calls.append(clock.now())
        await clock.sleep(SECOND)
        wake.usage.tokens_in, wake.usage.cost = 1000, 0.1

    return think


@pytest.mark.parametrize("budget", [Budget(tokens_per_day=9500), Budget(cost_per_month=0.95)])
@pytest.mark.parametrize("overall", [False, True])
async def test_a_burst_overshoots_a_budget_by_less_than_one_wake(reactor, clock, budget, overall):
    calls = []
    agent = Agent("home", spender(clock, calls), budget=None if overall else budget)
    app = reactor(agent, budget=budget if overall else None)
    for number in range(40):
        await app.emit("home", "Look", topic=f"topic {number}")
    async with app:
        await clock.advance(HOUR)
    assert len(calls) == 10
    assert len(set(calls)) == 2  # one to learn what a wake costs, and then all that fit at once


async def test_a_slot_that_waits_for_a_reservation_is_not_missed(reactor, clock):
    calls, tasks = [], [Cron(f"task {number}", "Look", "0 13 * * *") for number in range(5)]
    async with reactor(Agent("home", spender(clock, calls), triggers=tasks, budget=Budget(cost_per_day=1))):
        await clock.advance(2 * HOUR)
    assert len(calls) == 5


@pytest.mark.parametrize(
    "budget", [Budget(wakes_per_day=30), Budget(cost_per_day=3), Budget(wakes_per_month=400)]
)
@long
async def test_the_agents_own_schedules_leave_what_the_persons_tasks_need(reactor, clock, inbox, budget):
    async def think(wake):
        wake.usage.cost = 0.1
        if wake.name == "emit":
            for number in range(3):
                await tool(wake, "add_cron")(f"own {number}", "Look", "*/5 * * * *")

    task = Cron("pills", "Remind me", "0 */2 * * *")
    async with reactor(Agent("home", think, tools=[CalendarTools()], triggers=[task], budget=budget)) as app:
        await app.emit("home", "Keep an eye on things", action="write_local")
        await clock.advance(2 * DAY)
        pills, own = await app.get_schedule("pills"), await app.get_schedule("own 0")
    assert (pills.fire_count, pills.missed_count, own.fire_count > 0) == (24, 0, True)
    assert "but for what your own tasks" in inbox.texts[0]


@pytest.mark.parametrize("overall", [False, True])
async def test_a_flood_of_events_leaves_what_the_persons_tasks_need(reactor, clock, overall):
    brain, budget = Brain(), Budget(wakes_per_day=10)
    agent = Agent(
        "home",
        brain,
        triggers=[Cron("pills", "Pills", "0 14,18,22 * * *")],
        budget=None if overall else budget,
    )
    async with reactor(agent, budget=budget if overall else None) as app:
        for number in range(20):
            await app.emit("home", "Look", topic=f"topic {number}")
        await clock.advance(11 * HOUR)
    assert [wake.name for wake in brain.wakes] == ["emit"] * 7 + ["pills"] * 3


async def test_agents_that_fan_out_are_cut_with_one_notice(reactor, clock, inbox):
    calls = []

    async def think(wake):
        calls.append(wake.id)
        for number in range(5):
            await wake.emit("b" if wake.agent == "a" else "a", "Look", topic=f"{wake.id} {number}")

    async with reactor(Agent("a", think), Agent("b", think)) as app:
        await app.emit("a", "Go")
        await clock.advance(2 * DAY)
    assert 50 < len(calls) < 200
    assert ["was cut" in text for text in inbox.texts] == [True]


@pytest.mark.parametrize("how", ["anew", "moved", "as a cron", "through another agent"])
async def test_a_job_that_schedules_itself_ends_with_one_notice(reactor, clock, inbox, how):
    answers = []

    async def think(wake):
        when = f"{wake.now + 6 * MINUTE:%Y-%m-%d %H:%M}"
        if how == "through another agent" and wake.slot:
            await wake.emit("other", "Have me do it again")
        elif how == "as a cron":
            await tool(wake, "remove")(wake.name)
            expr = f"{wake.now + 6 * MINUTE:%M %H} * * *"
            answers.append(
                await tool(wake, "add_cron")(f"job {len(answers)}", "Again", expr, action="write_local")
            )
        elif how == "moved" and wake.slot:
            answers.append(await tool(wake, "update")(wake.name, when=when))
        else:
            answers.append(
                await tool(wake, "add_at")(f"job {len(answers)}", "Again", when, action="write_local")
            )

    async def other(wake):
        await wake.publish("again", "Again")

    home = Agent("home", think, tools=[CalendarTools()], triggers=[Subscribe("again", action="write_local")])
    async with reactor(home, Agent("other", other)) as app:
        await app.emit("home", "Start", action="write_local")
        await clock.advance(DAY)
    assert [answer.startswith("Error") for answer in answers] == [False] * 12 + [True]
    assert ["scheduling itself 12 times" in text for text in inbox.texts] == [True]


@pytest.mark.parametrize(
    ("name", "text", "refused"),
    [
        ("prices", "Anything", True),
        ("prices-2", "Check the prices of flights", True),
        ("fares", "Please check the flight prices again", True),
        ("plants", "Water the plants", False),
    ],
)
async def test_a_job_that_the_person_removed_cannot_be_made_again(reactor, name, text, refused):
    jobs, answers = [("prices", "Check the prices of flights"), (name, text)], []

    async def think(wake):
        answers.append(await tool(wake, "add_cron")(*jobs.pop(0), "0 9 * * *"))

    app = reactor(Agent("home", think, tools=[CalendarTools()]))
    for removes in (True, False):
        await app.emit("home", "Plan", action="write_local")
        await app.tick()
        if removes:
            await app.remove_schedule("prices")
    assert ("the person removed 'prices' on 2027-01-04" in answers[1]) == refused
    await app.schedule_cron("mine", text, "0 9 * * *")


async def test_an_engine_cannot_set_a_removed_reminder_again_through_the_reactor(reactor):
    refusals = []

    async def think(wake):
        try:
            await app.remind("Drink some water", "17:00")
        except ConfigError as error:
            refusals.append(str(error))

    app = reactor(Agent("home", think))
    for removes in (True, False):
        await app.emit("home", "Plan")
        await app.tick()
        if removes:
            await app.remove_schedule("drink-some-water")
    assert ["the person removed" in refusal for refusal in refusals] == [True]
    assert await app.list_schedules() == []


@long
@pytest.mark.parametrize("pause", [SECOND * 20, MINUTE * 3])
async def test_a_source_that_flaps_is_merged_ever_more_widely_until_it_is_calm(reactor, clock, pause):
    brain = Brain()
    async with reactor(Agent("home", brain)) as app:
        for number in range(473):
            await app.emit("home", "VPN connected" if number % 2 else "VPN connecting", topic="vpn")
            await clock.advance(pause)
        await clock.advance(3 * HOUR)
        await app.emit("home", "VPN connected", topic="vpn")
        await app.idle()
    waits = [wake.now - event.at for wake in brain.wakes for event in wake.events]
    assert (len(brain.wakes) < 50, len(waits), max(waits) <= HOUR, waits[-1]) == (
        True,
        474,
        True,
        timedelta(0),
    )


@pytest.mark.parametrize(
    ("details", "pause"),
    [({}, MINUTE), ({"topic": "a", "urgency": 5}, MINUTE), ({"topic": "a"}, 20 * MINUTE)],
)
async def test_alarms_events_with_no_topic_and_a_steady_source_never_wait(reactor, clock, details, pause):
    brain = Brain()
    async with reactor(Agent("home", brain)) as app:
        for _ in range(20):
            await app.emit("home", "Look", **details)
            await clock.advance(pause)
    assert [wake.now - wake.events[0].at for wake in brain.wakes] == [timedelta(0)] * 20


async def test_a_chosen_max_wait_holds_for_a_source_that_flaps(reactor, clock):
    async def source():
        while True:
            yield Event("Flap", topic="vpn")
            await clock.sleep(MINUTE)

    brain = Brain()
    async with reactor(Agent("home", brain, triggers=[Stream(source, max_wait="3m")])):
        await clock.advance(HOUR)
    assert max(wake.now - wake.events[0].at for wake in brain.wakes) == 3 * MINUTE


@long
async def test_a_task_that_costs_money_and_says_nothing_is_named_in_one_review_of_four(reactor, clock, inbox):
    def think(wake):
        wake.usage.cost = 0 if wake.name == "free" else 0.5
        return "Rain" if wake.name == "weather" and wake.now.weekday() == 2 else None

    tasks = [Every(name, "Look", "6h") for name in ("shed", "free", "weather")]
    async with reactor(
        Agent("home", think, triggers=tasks), policy=Policy(repeat_after=None, min_gap=None)
    ) as app:
        await clock.advance(6 * DAY + 12 * HOUR)
        assert (await app.review()).idle == []
        await clock.advance(12 * HOUR)
        assert [(each.kind, each.name) for each in (await app.status()).agents[0].problems] == [
            ("idle", "shed")
        ]
        assert (await app.review()).idle == [
            "'shed' of the agent home: 29 silent wakes in 7 days have cost 14.50. "
            "Run once a day, it would cost 3.50 a week instead of 14.00. "
            "Change its schedule, or: reactor schedule pause shed --agent home"
        ]
        await clock.advance(35 * DAY)
    assert [f"{m.at:%d %b}" for m in inbox.messages if "'shed'" in m.text] == ["17 Jan", "14 Feb"]


async def test_discard_drops_an_agents_waiting_events_but_no_alarm(reactor, inbox):
    brain = Brain()
    app = reactor(Agent("home", brain), Agent("shop", brain))
    ids = [await app.emit("home", f"Mail {number}", topic=str(number % 2)) for number in range(5)]
    await app.emit("home", "Fire", urgency=5)
    await app.emit("shop", "Order")
    assert (await app.discard(agent="home"), await app.discard(agent="home")) == (5, 0)
    with pytest.raises(NotFound):
        await app.discard(agent="hmoe")
    await app.tick()
    assert sorted(wake.events[0].text for wake in brain.wakes) == ["Fire", "Order"]
    assert (await app.why(ids[0])).wakes[0].outcome == "a person discarded it"


async def test_discard_keeps_the_end_of_an_alarm(reactor, inbox):
    app = reactor(Agent("home", Brain()))
    await app.emit("home", "Flood", topic="cellar", urgency=5)
    await app.emit("home", "Dry", topic="cellar", resolves=True)
    assert await app.discard() == 0
    await app.tick()
    assert inbox.texts[-1].endswith("Dry")


def priced(clock, costs, calls):
    async def think(wake):
        calls.append(wake.name)
        await clock.sleep(SECOND)
        wake.usage.cost = costs.get(wake.name, 0.02)
        if wake.tools and wake.action:
            await tool(wake, "add_cron")("own", "Look", wake.events[0].text)

    return think


async def test_cheap_wakes_before_a_burst_of_dear_ones_do_not_fool_the_reservation(reactor, clock):
    calls, costs = [], {"beat": 0.001, "emit": 0.001}
    agent = Agent(
        "home",
        priced(clock, costs, calls),
        triggers=[Every("beat", "Look", "1h")],
        budget=Budget(cost_per_day=1),
    )
    async with reactor(agent) as app:
        await app.emit("home", "Cheap")
        await clock.advance(MINUTE)
        costs["emit"] = 0.1
        for number in range(40):
            await app.emit("home", "Dear", topic=f"topic {number}")
        await clock.advance(HOUR)
        assert (await app.status()).agents[0].spend.today.cost < 1.11


@long
async def test_a_dear_task_is_kept_its_own_cost_and_cheap_wakes_get_the_rest(reactor, clock):
    calls, tasks = [], [Cron("dear", "Think hard", "0 20,21,22 * * *")]
    think = priced(clock, {"dear": 0.3}, calls)
    async with reactor(
        Agent("home", think, tools=[CalendarTools()], triggers=tasks, budget=Budget(cost_per_day=1))
    ) as app:
        await clock.advance(11 * HOUR)
        await app.emit("home", "*/10 * * * *", action="write_local")
        await clock.advance(2 * DAY)
    assert (calls.count("dear"), 8 <= calls.count("own") <= 12) == (9, True)


async def test_a_daily_job_that_the_person_asked_for_comes_before_events(reactor, clock):
    calls = []
    agent = Agent("home", priced(clock, {}, calls), tools=[CalendarTools()], budget=Budget(wakes_per_day=5))
    async with reactor(agent) as app:
        await app.emit("home", "0 20 * * *", action="write_local")
        for _ in range(9):
            await clock.advance(HOUR)
            await app.emit("home", "Mail")
    assert calls == ["emit"] * 4 + ["own"]


async def test_events_that_the_budget_never_gets_to_reach_the_person(reactor, clock, inbox):
    async with reactor(Agent("home", Brain(), budget=Budget(wakes_per_month=0))) as app:
        await app.emit("home", "The flight has moved", topic="flight", urgency=4)
        await app.emit("home", "A parcel", topic="parcel")
        await clock.advance(7 * DAY + MINUTE)
        assert [item.text for item in (await app.review()).items] == ["A parcel"]
    assert [(f"{m.at:%a}", m.text) for m in inbox.messages[1:]] == [
        ("Tue", "The flight has moved (from Mon 12:00)")
    ]


async def test_a_flap_is_remembered_over_a_restart_and_more_urgent_news_ends_its_wait(reactor, clock):
    brain = Brain()
    app = reactor(Agent("home", brain))
    for _ in range(3):
        async with app:
            for _ in range(20):
                await app.emit("home", "Motion", topic="door", urgency=2)
                await clock.advance(MINUTE)
    assert len(brain.wakes) == 14
    async with app:
        await app.emit("home", "Left open", topic="door", urgency=4)
        await app.idle()
    assert brain.wakes[-1].events[-1].text == "Left open"
