"""A task or trigger with an engine of its own."""

import anyio
import pytest

from reactor import Agent, Budget, ConfigError, Event, Reactor, tool
from reactor.engines import Chat, Command
from reactor.testing import FakeClock
from reactor.triggers import Cron, Every, Heartbeat, Stream, Subscribe
from tests.support import HOUR, MINUTE, NO_LEVERS, Brain, at

pytestmark = pytest.mark.anyio


def stream(*texts, name="mail", **options):
    async def source():
        for text in texts:
            yield Event(text)
        await anyio.sleep_forever()

    return Stream(source(), name=name, **options)


def texts(brain):
    return [event.text for wake in brain.wakes for event in wake.events]


@pytest.mark.contract
async def test_a_task_and_a_trigger_of_one_name_each_get_their_own_engine(reactor, clock):
    usual, of_task, of_trigger, of_twin = Brain(), Brain(), Brain(), Brain()
    triggers = [
        Every("mail", "Sum up the mail", "1h", engine=of_task),
        Every("disk", "Look at the disk", "1h"),
        stream("A letter", engine=of_trigger),
        stream("A parcel", engine=of_twin),
    ]
    async with reactor(Agent("home", usual, triggers=triggers)) as app:
        await clock.advance(MINUTE)
        story = await app.why(of_task.wakes[0].id)
    assert list(map(texts, (usual, of_task, of_trigger, of_twin))) == [
        ["Look at the disk"],
        ["Sum up the mail"],
        ["A letter"],
        ["A parcel"],
    ]
    assert story.wakes[0].answered_by == "task 'mail'"


async def test_a_heartbeat_has_an_engine_for_all_its_tasks_and_one_for_a_single_task(
    reactor, clock, tmp_path
):
    path = tmp_path / "HEARTBEAT.md"
    path.write_text("## Prices (every hour)\nCheck the prices.\n\n## Door (every hour)\nCheck the door.\n")
    usual, of_file, of_task = Brain(), Brain(), Brain()
    heartbeat = Heartbeat(path, engine=of_file, tasks={"prices": {"engine": of_task}})
    async with reactor(Agent("home", usual, triggers=[heartbeat])):
        await clock.advance(61 * MINUTE)
    assert [{wake.name for wake in each.wakes} for each in (usual, of_file, of_task)] == [
        set(),
        {"door"},
        {"prices"},
    ]


async def test_an_agent_without_an_engine_thinks_only_where_one_is_named_and_only_that_is_budgeted(
    reactor, clock, inbox
):
    brain = Brain("Two letters came")
    triggers = [stream("One", "Two", engine=brain, debounce="1s"), Every("pill", "Take your pill", "1h")]
    async with reactor(Agent("home", triggers=triggers, budget=Budget(wakes_per_day=2))) as app:
        await clock.advance(MINUTE)
        await app.emit("home", "The door is open")
        await clock.advance(2 * HOUR)
    assert [[event.text for event in wake.events] for wake in brain.wakes] == [["One", "Two"]]
    assert sorted(inbox.texts) == [*["Take your pill"] * 3, "The door is open", "Two letters came"]


async def test_a_budget_stops_a_tasks_own_engine_although_the_agent_has_none(reactor, clock):
    brain = Brain()
    agent = Agent("home", triggers=[Every("a", "Look", "1h", engine=brain)], budget=Budget(wakes_per_day=2))
    async with reactor(agent):
        await clock.advance(5 * HOUR)
    assert len(brain.wakes) == 2


@pytest.mark.contract
@pytest.mark.parametrize("still_named", [True, False])
async def test_a_waiting_wake_gets_the_engine_that_is_set_after_a_restart(reactor, clock, still_named):
    def agent(usual, own, *events):
        return Agent("home", usual, triggers=[stream(*events, engine=own, debounce="10m")])

    async with reactor(agent(Brain(), Brain(), "A letter")):
        await clock.advance(MINUTE)
    usual, own = Brain(), Brain()
    async with reactor(agent(usual, own if still_named else None)):
        await clock.advance(10 * MINUTE)
    assert (texts(own), texts(usual)) == ((["A letter"], []) if still_named else ([], ["A letter"]))


@pytest.mark.contract
async def test_a_process_that_does_not_declare_the_task_leaves_it_for_one_that_does(reactor, clock, inbox):
    own, usual = Brain(), Brain()
    declaring = Agent("home", usual, triggers=[Cron("news", "Read the news", "0 13 * * *", engine=own)])
    async with reactor(declaring):
        pass
    async with reactor(Agent("home", usual)) as app:
        await clock.advance(61 * MINUTE)
        [problem] = (await app.status()).agents[0].problems
    async with reactor(declaring):
        await clock.advance(5 * MINUTE)
    assert "does not declare it" in problem.text
    assert (texts(own), usual.wakes, inbox.texts) == (["Read the news"], [], [])


async def test_each_replica_runs_a_task_with_its_own_copy_of_the_engine(postgres_url):
    clock, usual, owns = FakeClock(at("12:00"), patience=30), Brain(), [Brain(), Brain()]

    def replica(own):
        agent = Agent("home", usual, triggers=[Cron("news", "Read", "30 * * * *", engine=own)])
        return Reactor(agent, store=postgres_url, clock=clock, tz="Europe/Rome", policy=NO_LEVERS, grace=0)

    async with replica(owns[1]):
        async with replica(owns[0]):
            await clock.advance(HOUR)
        await clock.advance(HOUR)
    assert sorted(time for own in owns for time in own.times) == ["Mon 12:30", "Mon 13:30"]
    assert not usual.wakes


async def test_the_result_of_an_approved_call_goes_to_the_same_engine_and_past_the_gate(reactor, clock):
    seen = []

    @tool(action="irreversible")
    def pay() -> str:
        """Pay the bill."""
        return "paid"

    async def own(wake):
        seen.append(wake.name)
        if wake.name == "bills":
            await wake.tools[0]()

    gate, task = Brain(), Every("bills", "Pay", "1d", engine=own, action="irreversible")
    async with reactor(Agent("home", gate=gate, tools=[pay], triggers=[task])) as app:
        await clock.advance(MINUTE)
        [request] = await app.approvals()
        await app.approve(request.id)
        await clock.advance(MINUTE)
    assert (seen, gate.wakes) == (["bills", "approval"], [])


async def test_an_unsure_reply_is_judged_by_the_engine_that_gave_it(reactor, clock, inbox):
    class Judging(Brain):
        async def judge(self, text, wake):
            return True

    task = Every("a", "Look", "1d", engine=Judging("HEARTBEAT_OK but the boiler is leaking"))
    async with reactor(Agent("home", triggers=[task])):
        await clock.advance(MINUTE)
    assert "boiler" in inbox.texts[0]


async def test_an_entry_with_an_engine_cannot_be_added_at_run_time(reactor):
    async with reactor(Agent("home", Brain())) as app:
        with pytest.raises(ConfigError, match="an engine cannot be stored"):
            await app.add_schedule(Every("a", "Look", "1h", engine=Brain()))
        assert await app.list_schedules() == []


@pytest.mark.parametrize(
    "make",
    [
        lambda bad: Every("a", "Look", "1h", engine=bad),
        lambda bad: Subscribe("prices", engine=bad),
        lambda bad: Heartbeat(tasks={"a": {"engine": bad}}),
        lambda bad: Agent("home", Brain(), gate=bad),
        lambda bad: Agent("home", Brain(), fallback=bad),
    ],
)
def test_what_is_no_engine_is_refused_without_being_quoted(make):
    with pytest.raises(ConfigError, match="must be a function that takes a wake") as refusal:
        make({"api_key": "hunter2"})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("option", ["gate", "fallback"])
def test_a_gate_or_fallback_without_any_engine_is_refused(option):
    with pytest.raises(ConfigError, match=f"{option} needs an engine"):
        Agent("home", **{option: Brain()})


def test_a_budget_is_refused_only_if_no_engine_that_answers_counts_toward_it():
    free, paid, budget = (
        Command(["true"]),
        Chat("http://127.0.0.1:1/v1", "m", price_in=1),
        Budget(cost_per_day=1),
    )
    for engines in ({"engine": free, "gate": paid}, {"triggers": [Every("a", "Look", "1h", engine=free)]}):
        with pytest.raises(ConfigError, match="could never be reached"):
            Agent("home", budget=budget, **engines)
    for engines in (
        {"engine": paid, "gate": free, "fallback": free},
        {"engine": free, "fallback": paid},
        {"engine": free, "triggers": [Subscribe("prices", engine=paid)]},
    ):
        assert Agent("home", budget=budget, **engines).budget == budget
