import asyncio
from dataclasses import replace

import aiohttp
import pytest

from reactor import (
    Agent,
    AgentTools,
    Budget,
    ConfigError,
    Cron,
    Escalation,
    Event,
    Every,
    NotFound,
    Policy,
    ReactorError,
    Reply,
    SinkError,
    tool,
)
from reactor.app import instance_of
from reactor.runtime import load_stage
from reactor.triggers import Heartbeat, Subscribe, Trigger, Webhook
from tests.hosts import Host, in_memory, settled
from tests.support import DAY, HOUR, MINUTE, NO_LEVERS, SECOND, Brain, Inbox, at, undated

pytestmark = [pytest.mark.anyio, pytest.mark.contract]

NOBODY = ([], [])
MORNING = Cron("morning", "Plan the day", "0 7 * * *")


@pytest.fixture
def host():
    return Host()


@pytest.fixture
def hosted(reactor, host, store):
    return lambda *agents, **options: reactor(*agents, load=host.load, **options)


async def test_an_agent_is_loaded_for_an_event_and_dropped_when_idle(hosted, host, clock, store):
    host.agents["ann"], host.brains["ann"] = {}, Brain("The parcel has come")
    async with hosted() as app:
        await asyncio.gather(*(app.emit("ann", "Parcel", key="one") for _ in range(5)))
        await app.idle()
        assert (host.loads, in_memory(app)) == (["ann"], (["ann"], ["ann"]))
        await clock.advance(3 * MINUTE)
        assert in_memory(app) == NOBODY
    assert host.inboxes["ann"].texts == ["The parcel has come"]


async def test_schedules_go_on_with_nobody_loaded_and_after_a_restart(hosted, host, clock, store):
    host.settings["bob"]["tz"] = "Asia/Tokyo"
    async with hosted() as app:
        await host.sign_up(app, "ann", triggers=[MORNING])
        await host.sign_up(app, "bob", triggers=[MORNING])
        await clock.advance(DAY)
    host.loads.clear()
    async with hosted() as app:
        await app.idle()
        assert (host.loads, in_memory(app)) == ([], NOBODY)
        await clock.advance(DAY)
    assert host.loads == ["bob", "ann"]
    assert host.brains["ann"].times == host.brains["bob"].times == ["Tue 07:00", "Wed 07:00"]


async def test_what_is_held_reviewed_or_retried_comes_with_nobody_loaded(hosted, host, clock, store):
    host.settings["ann"]["policy"] = Policy(review="0 18 * * TUE")
    async with hosted() as app:
        await host.sign_up(app, "ann")
        await app.remind("Call the dentist", at("15:00"), recipient="ann")
        await app.notify("ann", "A new newsletter", urgency=2)
        await clock.advance(11 * HOUR)
        await app.notify("ann", "The backup failed", urgency=4)
        await clock.advance(HOUR)
        assert in_memory(app) == NOBODY
        host.inboxes["ann"].faults.append(SinkError("slow down", retry_after=1800))
        await clock.advance(DAY)
    reminder, held, review = host.inboxes["ann"].messages
    assert (reminder.at, held.at, review.at) == (at("15:00"), at("2027-01-05 07:00"), at("2027-01-05 18:00"))
    assert "backup failed" in held.text and "newsletter" in review.text


async def test_an_alarm_is_repeated_with_nobody_loaded(hosted, host, clock, store):
    host.settings["ann"]["policy"] = replace(NO_LEVERS, escalate=Escalation(every="10m", times=2))
    async with hosted() as app:
        await host.sign_up(app, "ann")
        await app.emit("ann", "The cellar is flooding", urgency=5)
        await clock.advance(HOUR)
    assert [f"{each.at:%H:%M}" for each in host.inboxes["ann"].messages] == ["12:00", "12:10", "12:20"]


async def test_events_that_waited_for_a_switch_or_a_budget_go_on(hosted, host, clock, store):
    async with hosted() as app:
        await host.sign_up(app, "ann")
        await host.sign_up(app, "bob", budget=Budget(wakes_per_day=1))
        for number in range(2):
            await app.emit("bob", f"Mail {number}")
            await app.idle()
        await clock.advance(5 * MINUTE)
        await app.disable("ann")
        await app.emit("ann", "Mail")
        await clock.advance(5 * MINUTE)
        assert in_memory(app) == NOBODY
        await app.enable("ann")
        await clock.advance(DAY)
    assert (host.brains["ann"].times, host.brains["bob"].times) == (["Mon 12:10"], ["Mon 12:00", "Tue 00:00"])
    assert len(host.loads) < 15


async def test_a_request_can_be_answered_after_its_agent_was_dropped(hosted, host, clock, store):
    paid = []

    @tool(action="irreversible")
    def pay(amount: int) -> str:
        paid.append(amount)
        return "paid"

    async def think(wake):
        if not paid:
            await wake.tools[0](amount=5)

    async with hosted() as app:
        await host.sign_up(app, "ann", engine=think, tools=[pay])
        await app.emit("ann", "An invoice", action="irreversible")
        await clock.advance(HOUR)
        assert in_memory(app) == NOBODY
        [request] = await app.approvals()
        assert (await app.approve(request.id)).state == "approved"
        await app.idle()
    assert paid == [5]


async def test_a_slow_wake_keeps_its_agent(hosted, host, clock, store):
    host.brains["ann"] = Brain("Done at last", takes=4 * MINUTE, clock=clock)
    async with hosted() as app:
        await host.sign_up(app, "ann")
        await app.emit("ann", "Work")
        await clock.advance(10 * MINUTE)
        assert (host.loads, in_memory(app)) == (["ann"], NOBODY)
    assert host.inboxes["ann"].texts == ["Done at last"]


async def test_a_failing_load_delays_one_person_and_loses_nothing(hosted, host, clock, store, caplog):
    async with hosted() as app:
        for name in ("ann", "bob"):
            await host.sign_up(app, name, triggers=[Cron("lunch", "Suggest lunch", "30 12 * * *")])
        await clock.advance(5 * MINUTE)
        host.faults["ann"] = RuntimeError("password=hunter2")
        await app.emit("ann", "The cellar is flooding", urgency=5)
        with pytest.raises(ReactorError, match=r"^the agent 'ann' cannot be loaded now; try again later$"):
            await app.notify("ann", "Hello")
        await clock.advance(26 * MINUTE)
        assert (host.brains["ann"].times, host.brains["bob"].times) == ([], ["Mon 12:30"])
        del host.faults["ann"]
        await clock.advance(MINUTE)
    assert sorted(wake.name for wake in host.brains["ann"].wakes) == ["emit", "lunch"]
    assert [undated(text) for text in host.inboxes["ann"].texts] == ["The cellar is flooding"]
    logged = [(type(each.exc_info[1]), each.levelname, each.agent, each.recipient) for each in caplog.records]
    assert logged == [(RuntimeError, "ERROR", "ann", "ann")]


async def test_a_hanging_load_delays_one_person_and_is_tried_again(hosted, host, clock, store):
    async with hosted() as app:
        for name in ("ann", "bob"):
            await host.sign_up(app, name, triggers=[Cron("lunch", "Suggest lunch", "30 12 * * *")])
        await clock.advance(5 * MINUTE)
        host.faults["ann"] = lambda: clock.sleep(DAY)
        await clock.advance(25 * MINUTE + SECOND)
        assert (host.brains["ann"].times, host.brains["bob"].times) == ([], ["Mon 12:30"])
        del host.faults["ann"]
        await clock.advance(MINUTE)
    assert host.brains["ann"].times == ["Mon 12:30"]


@pytest.mark.sqlite_only
async def test_a_sender_does_not_wait_for_a_hanging_load(hosted, host, clock, monkeypatch):
    monkeypatch.setattr("reactor.runtime.presence._SENDER_WAITS", 0.01)
    async with hosted() as app:
        await host.sign_up(app, "ann")
        await clock.advance(5 * MINUTE)
        host.faults["ann"] = lambda: clock.sleep(20)
        await app.emit("ann", "Mail")
        await clock.advance(MINUTE)
    assert [event.text for wake in host.brains["ann"].wakes for event in wake.events] == ["Mail"]


async def test_an_agent_that_load_forgets_for_a_while_comes_back(hosted, host, clock, store):
    async with hosted() as app:
        await host.sign_up(app, "ann", triggers=[Every("check", "Look", "6h")])
        await clock.advance(HOUR)
        saved, host.brains["ann"] = host.agents.pop("ann"), Brain()
        await clock.advance(6 * HOUR)
        host.agents["ann"] = saved
        await clock.advance(6 * HOUR)
    assert host.brains["ann"].times[-1] == "Tue 00:00"


@pytest.mark.sqlite_only
async def test_what_load_must_not_return_is_explained(reactor):
    answers = {"ann": Agent("bob"), "cat": "an agent", "dan": Agent("dan", recipient="dan")}
    async with reactor(load=answers.get) as app:
        for name in ("ann", "cat"):
            with pytest.raises(ConfigError, match="must return an Agent of that name, or None"):
                await app.emit(name, "Hello")
        with pytest.raises(ConfigError, match="its Recipient, and not only a name"):
            await app.emit("dan", "Hello")
        for name in ("eve", "", "a\x00b", "x" * 500):
            with pytest.raises(NotFound):
                await app.emit(name, "Hello")
        assert in_memory(app) == NOBODY


async def test_a_person_is_loaded_with_all_their_agents(hosted, host, clock, store):
    async def forward(wake):
        await wake.emit("bob", "From ann")

    host.brains["ann"] = Brain("Hello to you")
    async with hosted() as app:
        await host.sign_up(app, "ann-mail", engine=forward, tools=[AgentTools()])
        await host.sign_up(app, "ann")
        await host.sign_up(app, "bob")
        await clock.advance(5 * MINUTE)
        await app.hear("Hello", recipient="ann")
        assert in_memory(app) == (["ann", "ann-mail"], ["ann"])
        await app.emit("ann-mail", "Mail")
        await app.idle()
    assert host.inboxes["ann"].texts == ["Hello to you"]
    assert [wake.events[0].text for wake in host.brains["bob"].wakes] == ["From ann"]


async def test_agents_of_a_given_recipient_come_one_by_one(hosted, host, clock, store, inbox):
    async with hosted() as app:
        for name in ("a", "b"):
            await host.sign_up(app, name, recipient="default", engine=None)
        await clock.advance(5 * MINUTE)
        await app.emit("a", "Hello")
        await app.idle()
        assert (in_memory(app), inbox.texts) == ((["a"], []), ["Hello"])


async def test_who_watches_stays_and_is_loaded_at_a_start(hosted, host, clock, store):
    async def ticks():
        await clock.sleep(HOUR)
        yield Event("Tick")

    async with hosted() as app:
        await host.sign_up(app, "ann", triggers=[ticks])
        await host.sign_up(app, "bob", triggers=[Subscribe("news")])
        await host.sign_up(app, "cat", triggers=[MORNING])
    async with hosted() as app:
        await clock.advance(HOUR + MINUTE)
        assert in_memory(app)[0] == ["ann", "bob"]
    assert host.brains["ann"].times == ["Mon 13:00"]


async def test_a_crowd_is_dropped_as_its_work_ends(hosted, host, clock, store, monkeypatch):
    monkeypatch.setattr(load_stage, "CROWD", 5)
    monkeypatch.setattr(load_stage, "_LOADS_AT_ONCE", 4)
    async with hosted() as app:
        for number in range(30):
            await host.sign_up(app, f"p{number}", triggers=[MORNING])
        await clock.advance(19 * HOUR)
        assert len(in_memory(app)[0]) < 20
    assert [brain.times for brain in host.brains.values()] == [["Tue 07:00"]] * 30


async def test_reload_applies_new_schedules_and_keeps_the_persons_own(hosted, host, clock, store):
    async with hosted() as app:
        await host.sign_up(app, "ann", triggers=[MORNING, Cron("evening", "Sum up", "0 20 * * *")])
        await app.schedule_cron("own", "Water the plants", "0 9 * * *", agent="ann")
        await app.remove_schedule("evening", agent="ann")
        await clock.advance(DAY)
        await host.sign_up(app, "ann")
        await clock.advance(DAY)
        await host.sign_up(app, "ann", triggers=[MORNING])
        await clock.advance(DAY)
    assert host.brains["ann"].times == ["Tue 07:00", "Tue 09:00", "Wed 09:00", "Thu 07:00", "Thu 09:00"]


async def test_no_wake_starts_without_the_standing_rules(hosted, host, store):
    text = "## Rules\n- Call me Captain.\n\n## Tax (Sundays 9:00)\nCheck it."
    async with hosted() as app:
        for _ in range(3):
            reloading = asyncio.create_task(host.sign_up(app, "ann", triggers=[Heartbeat(text=text)]))
            await asyncio.sleep(0)
            while not reloading.done():
                await app.emit("ann", "Hello")
            await app.idle()
    assert {"Captain" in wake.prompt for wake in host.brains["ann"].wakes} == {True}


async def test_a_trigger_may_call_the_reactor_while_its_agent_is_loaded(hosted, host, store):
    class Greeting(Trigger):
        async def prepare(self, context):
            await app.emit("ann", "Welcome")

    async with hosted() as app:
        await host.sign_up(app, "ann", triggers=[Greeting("greeting")])
        await app.idle()
    assert [wake.events[0].text for wake in host.brains["ann"].wakes] == ["Welcome"]


async def test_reload_removes_an_agent_that_load_no_longer_gives(hosted, host, clock, store):
    async with hosted() as app:
        await host.sign_up(app, "ann", triggers=[MORNING])
        del host.agents["ann"]
        for _ in range(2):
            await app.reload("ann")
        with pytest.raises(NotFound):
            await app.reload("bob")
        host.loads.clear()
        await clock.advance(2 * DAY)
        assert (host.loads, in_memory(app)) == ([], NOBODY)


async def test_a_reload_that_fails_is_tried_again_while_the_old_agent_works(hosted, host, clock, store):
    async def forever():
        await clock.sleep(DAY)
        yield

    new = Inbox()
    async with hosted() as app:
        await host.sign_up(app, "ann", triggers=[forever])
        host.settings["ann"]["sinks"], host.faults["ann"] = [new], OSError("no database")
        with pytest.raises(ReactorError, match="cannot be loaded"):
            await app.reload("ann")
        await app.notify("ann", "One")
        await clock.advance(SECOND)
        del host.faults["ann"]
        await clock.advance(MINUTE)
        await app.notify("ann", "Two")
        await app.idle()
    assert (host.inboxes["ann"].texts, new.texts) == (["One"], ["Two"])


async def test_a_reload_that_fails_is_tried_again_for_one_with_no_work(hosted, host, clock, store):
    async with hosted() as app:
        await host.sign_up(app, "ann")
        await clock.advance(HOUR)
        host.faults["ann"] = OSError("no database")
        with pytest.raises(ReactorError, match="cannot be loaded"):
            await host.sign_up(app, "ann", triggers=[MORNING])
        del host.faults["ann"]
        await clock.advance(DAY)
    assert host.brains["ann"].times == ["Tue 07:00"]


async def test_many_hanging_loads_delay_no_other(hosted, host, clock, store, monkeypatch):
    monkeypatch.setattr(load_stage, "_LOADS_AT_ONCE", 2)
    async with hosted() as app:
        for name in ("a", "b", "c", "d", "zoe-1", "zoe-2", "zoe"):
            await host.sign_up(app, name, triggers=[] if "-" in name else [MORNING])
        await clock.advance(HOUR)
        host.faults = dict.fromkeys(host.agents.keys() - {"zoe"}, lambda: clock.sleep(DAY))
        await clock.advance(18 * HOUR + 15 * SECOND)
    assert host.brains["zoe"].times == ["Tue 07:00"]


@pytest.mark.parametrize("recipient", [None, "default"])
async def test_words_and_reminders_find_the_agent_of_a_given_recipient(
    hosted, host, clock, store, inbox, recipient
):
    host.brains["a"] = Brain("Hello to you")
    async with hosted() as app:
        await host.sign_up(app, "a", recipient="default")
        await clock.advance(HOUR)
        await app.hear("Hello", recipient=recipient)
        await clock.advance(HOUR)
        await app.remind("Call home", at("15:00"), recipient=recipient)
        await clock.advance(2 * HOUR)
    assert [text.removeprefix("Reminder: ") for text in inbox.texts] == ["Hello to you", "Call home"]


@pytest.mark.sqlite_only
async def test_words_of_nobody_are_refused(hosted):
    async with hosted(sinks=None, policy=None) as app:
        with pytest.raises(ConfigError, match="whose words"):
            await app.hear("Hello")


async def test_commands_that_name_no_agent_see_those_that_are_not_loaded(hosted, host, clock, store):
    async with hosted() as app:
        for name in ("ann", "bob"):
            await host.sign_up(app, name, triggers=[MORNING])
        await clock.advance(5 * MINUTE)
        await app.emit("ann", "Hello")
        assert [each.agent for each in await app.list_schedules()] == ["ann", "bob"]
        with pytest.raises(ConfigError, match="say which"):
            await app.pause_schedule("morning")
        with pytest.raises(ConfigError, match="say which"):
            await app.add_schedule(Cron("noon", "Lunch", "0 12 * * *"))


async def test_it_works_while_not_running(hosted, host, clock, store):
    app, host.brains["ann"] = hosted(), Brain(Reply("Seen", urgency=4))
    await host.sign_up(app, "ann", triggers=[MORNING])
    await app.emit("ann", "Mail")
    assert [each.name for each in await app.list_schedules(agent="ann")] == ["morning"]
    assert in_memory(app) == NOBODY
    assert (await app.tick()).delivered == 1
    await clock.advance(19 * HOUR)
    assert ((await app.tick()).fired, in_memory(app)) == (1, NOBODY)


async def test_a_hook_loads_its_agent_and_no_other_can_take_its_name(hosted, host, clock, store):
    def hook():
        return [Webhook("door", auth="none")]

    async with hosted(listen="127.0.0.1:0") as app, aiohttp.ClientSession(app.url) as http:

        async def ring(name="door"):
            return (await http.post(f"/hooks/{name}", data="Ring")).status

        await host.sign_up(app, "ann", triggers=hook())
        await clock.advance(5 * MINUTE)
        with pytest.raises(ConfigError, match="two webhooks are named 'door'"):
            await host.sign_up(app, "bob", triggers=hook())
        host.faults["ann"] = OSError("no database")
        assert (await ring(), await ring("bob")) == (503, 404)
        del host.faults["ann"]
        assert await ring() == 202
        await clock.advance(MINUTE)
    assert len(host.brains["ann"].wakes) == 1


@pytest.mark.sqlite_only
class TestReplicas:
    @pytest.fixture
    def store(self, postgres_url):
        return postgres_url

    async def test_each_slot_fires_once(self, hosted, host, clock):
        async with hosted() as one, hosted() as other:
            for number in range(20):
                await host.sign_up((one, other)[number % 2], f"p{number}", triggers=[MORNING])
            await clock.advance(HOUR)
            host.loads.clear()
            await clock.advance(DAY)
        assert [brain.times for brain in host.brains.values()] == [["Tue 07:00"]] * 20
        assert len(host.loads) == 20

    async def test_the_other_takes_over_when_one_leaves(self, hosted, host, clock):
        async with hosted() as other:
            async with hosted() as one:
                await host.sign_up(one, "ann", triggers=[MORNING])
            await settled(other, until=lambda: True)
            await clock.advance(DAY)
        assert host.brains["ann"].times == ["Tue 07:00"]

    @pytest.mark.parametrize("how", ["reload", "update_recipient"])
    async def test_a_change_reaches_every_replica(self, hosted, host, how):
        new = Inbox()
        async with hosted() as one, hosted() as other:
            host.agents["ann"] = {}
            await other.add_agent(await host.load("ann"))
            host.settings["ann"]["sinks"] = [new]
            await (one.reload("ann") if how == "reload" else one.update_recipient(host.recipient("ann")))
            sinks = instance_of(other).registry.recipients["ann"]
            await settled(other, until=lambda: sinks.sinks == {"inbox": new})
            await other.notify("ann", "Hello")
            await settled(one, other, until=lambda: new.texts)
        assert (host.inboxes["ann"].texts, new.texts) == ([], ["Hello"])

    async def test_a_load_that_began_before_a_change_does_not_undo_it(self, hosted, reactor, host, clock):
        began, go_on = asyncio.Event(), asyncio.Event()

        async def slowly(name):
            agent = await host.load(name)
            began.set()
            await go_on.wait()
            return agent

        async with hosted() as one, reactor(load=slowly) as other:
            await host.sign_up(one, "ann", triggers=[MORNING])
            asking = asyncio.create_task(other.list_schedules(agent="ann"))
            await began.wait()
            await host.sign_up(one, "ann", triggers=[Cron("evening", "Sum up", "0 20 * * *")])
            go_on.set()
            assert [each.name for each in await asking] == ["evening"]
