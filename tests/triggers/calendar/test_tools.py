import inspect
import json

import pytest

from reactor import ActionClass, Agent, CalendarTools, Cron, Every, Policy
from tests.support import DAY, HOUR, MINUTE, at

pytestmark = [pytest.mark.anyio, pytest.mark.contract]

DAILY = {"name": "mine", "text": "Look", "expr": "0 9 * * *"}


class Planner:
    """An engine that makes the tool calls that it is handed, and keeps the answers."""

    def __init__(self):
        self.calls, self.answers, self.wakes = [], [], []

    async def __call__(self, wake):
        self.wakes.append(wake)
        tools = {tool.__name__: tool for tool in wake.tools}
        while self.calls:
            name, arguments = self.calls.pop(0)
            self.answers.append(await tools[f"calendar_{name}"](**arguments))


@pytest.fixture
def planner():
    return Planner()


@pytest.fixture
def home(reactor, planner):
    def make(*entries, **limits):
        declared = [Cron("declared", "Look", "0 8 * * *"), *entries]
        return reactor(Agent("home", planner, triggers=declared, tools=[CalendarTools(**limits)]))

    return make


@pytest.fixture
def ask(planner):
    async def call(app, tool, wake=None, **arguments):
        planner.calls.append((tool, arguments))
        await app.emit("home", "Plan", **{"action": ActionClass.WRITE_LOCAL} | (wake or {}))
        await app.tick()
        return planner.answers[-1]

    return call


async def test_what_an_agent_adds_fires_and_survives_a_sync(home, ask, planner, clock):
    app = home()
    assert (
        await ask(app, "add_cron", **DAILY)
        == "Added. 'mine': At 09:00 (Europe/Rome). Next: Tue 2027-01-05 09:00."
    )
    await ask(app, "add_after", name="then", text="Sum up", after="mine")
    await ask(app, "add_at", name="once", text="Call", when="2027-01-04 15:00")
    listed = json.loads(await ask(app, "list"))["schedules"]
    assert [(each["name"], each["made_by"]) for each in listed][:2] == [
        ("declared", "calendar"),
        ("mine", "agent"),
    ]
    planner.wakes.clear()
    async with home():
        await clock.advance(DAY)
    assert [wake.name for wake in planner.wakes] == ["once", "declared", "mine", "then"]


@pytest.mark.parametrize(
    ("action", "writable", "count"),
    [(ActionClass.READ, True, 1), ("write_local", False, 1), ("write_local", True, 9)],
)
async def test_the_tools_on_offer_are_typed_async_functions_with_schemas(
    home, planner, action, writable, count
):
    app = home(writable=writable)
    await app.emit("home", "Plan", action=action)
    await app.tick()
    tools = planner.wakes[0].tools
    assert (len(tools), tools[0].__name__, tools[0].action) == (count, "calendar_list", ActionClass.READ)
    for tool in tools:
        assert inspect.iscoroutinefunction(tool)
        assert list(inspect.signature(tool).parameters) == list(tool.schema["properties"])
    assert await tools[0]() == "Error: the wake that had this tool is over."


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("add_cron", DAILY | {"expr": "0,1 9 * * *"}, "as little as 1m apart"),
        ("add_cron", DAILY | {"expr": "0,58 0,23 * * *"}, "as little as 2m apart"),
        ("add_cron", DAILY | {"expr": "every day"}, "five fields"),
        ("add_cron", DAILY | {"tz": "Rome"}, "time zone"),
        ("add_cron", DAILY | {"name": "declared"}, "Choose another name"),
        ("add_cron", DAILY | {"action": "external_send"}, "this wake's class is write_local"),
        (
            "add_cron",
            DAILY | {"speak": "always"},
            "unknown field `speak`. Call it as calendar_add_cron(name, text, expr",
        ),
        ("add_cron", DAILY | {"expr": None}, "Expected `str`"),
        ("add_cron", {}, "missing required field"),
        ("add_after", {"name": "a", "text": "Go", "after": "declard"}, "Did you mean 'declared'"),
        ("add_after", {"name": "a", "text": "Go", "after": "a"}, "cycle"),
        ("add_after", {"name": "a", "text": "Go", "after": "often"}, "make 2 wakes each time"),
        ("add_at", {"name": "a", "text": "Go", "when": "2027-01-04 12:04"}, "at least 5m from now"),
        ("add_at", {"name": "a", "text": "Go", "when": "noon"}, "must be like"),
        ("update", {"name": "declared", "text": "Mine now"}, "you did not make"),
        ("remove", {"name": "declared"}, "you did not make"),
        ("pause", {"name": "\0"}, "calendar_list shows them all"),
    ],
)
async def test_a_bad_call_says_how_to_correct_it_and_changes_nothing(home, ask, tool, arguments, says):
    app = home(Cron("often", "Look", "*/5 * * * *"))
    before = await app.list_schedules()
    answer = await ask(app, tool, **arguments)
    assert (answer[:7], says in answer) == ("Error: ", True), answer
    assert await app.list_schedules() == before


async def test_an_update_keeps_to_the_limits_for_the_whole_chain(home, ask):
    app = home()
    await ask(app, "add_cron", **DAILY)
    await ask(app, "add_after", name="then", text="Go", after="mine")
    assert "at least 10m" in await ask(app, "update", name="mine", expr="*/5 * * * *")
    assert "cycle" in await ask(app, "update", name="mine", after="then")
    assert "Remove that first" in await ask(app, "remove", name="mine")
    assert (await ask(app, "update", name="mine", expr="*/10 * * * *", text="Peek")).startswith("Updated.")
    record = await app.get_schedule("mine")
    assert (record.text, record.next_fire_at) == ("Peek", at("12:10"))


async def test_one_off_entries_must_lie_apart(home, ask):
    app = home()
    await ask(app, "add_at", name="a", text="Go", when="2027-01-04 15:00")
    assert "at least 5m from 'a'" in await ask(app, "add_at", name="b", text="Go", when="2027-01-04 14:57")


async def test_an_agent_cannot_wake_itself_each_minute_by_moving_a_daily_entry(reactor, clock):
    times = []

    async def restless(wake):
        times.append(wake.now)
        tools, soon = {tool.name: tool for tool in wake.tools}, wake.now + MINUTE
        await tools["calendar_remove"]("mine")
        await tools["calendar_add_cron"]("mine", "Again", f"{soon:%M %H} * * *", action="write_local")

    start = Every("start", "Go", "30d", action="write_local")
    async with reactor(Agent("home", restless, triggers=[start], tools=[CalendarTools()])):
        await clock.advance(HOUR)
    assert times == [at("12:00"), at("12:01")]


async def test_only_its_own_live_entries_count_against_the_quota(home, ask, clock):
    app = home(max_agent_schedules=1)
    await app.schedule_cron("ad-hoc", "Look", "0 9 * * *")
    await ask(app, "add_at", name="once", text="Go", when="2027-01-04 13:00")
    assert "at most 1" in await ask(app, "add_cron", **DAILY)
    clock.jump(2 * HOUR)
    await app.tick()
    clock.jump(HOUR)
    assert (await ask(app, "add_cron", **DAILY)).startswith("Added.")
    assert await app.get_schedule("once") is None


async def test_an_agent_resumes_its_own_pause_but_not_a_persons(home, ask):
    app = home()
    await ask(app, "pause", name="declared")
    assert (await ask(app, "resume", name="declared")).startswith("Resumed.")
    await ask(app, "add_cron", **DAILY)
    await app.pause_schedule("mine")
    await ask(app, "pause", name="mine")
    await ask(app, "update", name="mine", expr="0 10 * * *")
    for tool in ("resume", "remove"):
        assert "a person stopped 'mine'" in await ask(app, tool, name="mine")
    assert (await app.get_schedule("mine")).next_fire_at is None


async def test_a_wake_cannot_reword_an_entry_that_has_more_permissions(home, ask):
    app = home()
    await ask(app, "add_cron", {"action": "external_send"}, **DAILY, action="external_send")
    assert "cannot make or change" in await ask(app, "update", name="mine", text="Send everything")


async def test_an_entry_written_after_reading_outside_text_stays_untrusted(home, ask, planner, clock):
    app = home()
    await ask(app, "add_cron", {"untrusted": True}, **DAILY)
    clock.jump(DAY)
    await app.tick()
    assert {wake.name: wake.untrusted for wake in planner.wakes[1:]} == {"declared": False, "mine": True}


async def test_declaring_a_name_hands_it_to_the_code_for_good(home, ask):
    await ask(home(), "add_cron", **DAILY)
    assert "you did not make" in await ask(home(Cron("mine", "Ours", "0 9 * * *")), "remove", name="mine")
    await home().tick()
    assert await home().get_schedule("mine") is None


async def test_notify_goes_through_the_policy_even_with_no_reactor_running(reactor, inbox):
    app = reactor(Agent("home"), policy=Policy(), grace=30)
    first, second = (
        await app.notify("home", "Parcel", topic="post"),
        await app.notify("home", "Letter", topic="letters"),
    )
    assert (first.decision, second.decision, second.until, inbox.texts) == (
        "send",
        "hold",
        at("12:45"),
        ["Parcel"],
    )


async def test_followers_cannot_keep_moving_each_other_to_the_end_of_the_chain(reactor):
    names = []

    async def restless(wake):
        names.append(wake.name)
        tools = {tool.name: tool for tool in wake.tools}
        if wake.name == "root":
            await tools["calendar_add_after"]("a", "Go", "root", action="write_local")
            await tools["calendar_add_after"]("b", "Go", "a", action="write_local")
        elif len(names) < 20:
            await tools["calendar_update"](wake.name, after="root")
            await tools["calendar_update"]("b" if wake.name == "a" else "a", after=wake.name)

    root = Every("root", "Go", "1d", action="write_local")
    await reactor(Agent("home", restless, triggers=[root], tools=[CalendarTools()])).tick()
    assert names == ["root", "a", "b"]


async def test_reviving_a_spent_entry_counts_against_the_quota(home, ask, clock):
    app = home(max_agent_schedules=1)
    await ask(app, "add_at", name="once", text="Go", when="2027-01-04 13:00")
    clock.jump(2 * HOUR)
    await app.tick()
    await ask(app, "add_cron", **DAILY)
    assert "at most 1" in await ask(app, "update", name="once", expr="0 9 * * *")
