"""The cheap engine that decides whether the costly one wakes."""

import sys
from datetime import timedelta

import pytest

from reactor import Agent, Budget, EngineError, Event, Reply, tool
from reactor.agents.trigger import Trigger
from reactor.commands.wire import jsonable
from reactor.reports import figures_text
from reactor.reports.story_text import story_lines
from reactor.triggers import At, Every, Stream
from tests.support import MINUTE, SECOND, Brain, at

pytestmark = pytest.mark.anyio

CONTEXT = [["echo", "The disk is half full"]]


class Metered(Brain):
    def __init__(self, *replies, tokens, cost, **options):
        super().__init__(*replies, **options)
        self.tokens, self.cost = tokens, cost

    async def __call__(self, wake):
        wake.usage.tokens_in, wake.usage.cost = self.tokens, self.cost
        return await super().__call__(wake)


async def emit_each(app, clock, count, apart):
    for number in range(count):
        await app.emit("home", f"Event {number}")
        await clock.advance(apart)


@pytest.mark.parametrize("reply", [None, "HEARTBEAT_OK", '{"urgency": 1, "message": "HEARTBEAT_OK"}'])
async def test_clear_silence_stops_the_wake(reactor, clock, inbox, reply):
    engine = Brain("News")
    async with reactor(Agent("home", engine, gate=Brain(reply))) as app:
        await emit_each(app, clock, 1, MINUTE)
    assert (engine.wakes, inbox.texts) == ([], [])


@pytest.mark.parametrize(
    "reply",
    [
        "Look at this",
        "HEARTBEAT_OK but the boiler leaks",
        "[maybe]",
        Reply("", urgency=5),
        7,
        ValueError("bug"),
    ],
)
async def test_anything_else_wakes_the_engine_and_only_its_words_are_sent(reactor, clock, inbox, reply):
    async with reactor(Agent("home", Brain("News"), gate=Brain(reply))) as app:
        await emit_each(app, clock, 1, MINUTE)
    assert inbox.texts == ["News"]


async def test_the_gate_reads_the_same_wake_but_can_change_nothing(reactor, clock):
    @tool(action="read")
    def look() -> str:
        """Look."""
        return "nothing"

    seen = []

    async def gate(wake):
        seen.append(
            (wake.prompt, list(wake.tools), await wake.emit("other", "Hello"), await wake.publish("t", "Hi"))
        )
        return Reply("Wake it", notes="The gate's notes")

    engine, other = Brain(), Brain()
    async with reactor(Agent("home", engine, gate=gate, tools=[look]), Agent("other", other)) as app:
        await emit_each(app, clock, 2, MINUTE)
    assert all("Event" in prompt and rest == [[], None, []] for prompt, *rest in seen) and len(seen) == 2
    assert [(wake.notes, len(wake.tools)) for wake in engine.wakes] == [("", 1), ("", 1)]
    assert not other.wakes


async def test_before_a_wake_that_may_act_the_gate_may_only_read_and_is_asked_about_the_work(reactor, clock):
    gate, engine = Brain("File it"), Brain()
    async with reactor(Agent("home", engine, gate=gate)) as app:
        await app.emit("home", "An invoice", action="write_local")
        await clock.advance(MINUTE)
    assert [each.wakes[0].action.name for each in (gate, engine)] == ["READ", "WRITE_LOCAL"]
    assert "If anything is to be done" in gate.wakes[0].prompt


async def test_a_hung_gate_delays_few_wakes_and_takes_nothing_from_their_timeout(reactor, clock, inbox):
    gate, engine = Brain(takes=9999, clock=clock), Brain("News", takes=50, clock=clock)
    async with reactor(Agent("home", engine, gate=gate, timeout="1m")) as app:
        await emit_each(app, clock, 24, 5 * MINUTE)
    late = [wake.now - wake.events[0].at for wake in engine.wakes]
    assert inbox.texts.count("News") == 24
    assert max(late) == timedelta(seconds=30) and sum(map(bool, late)) == len(gate.wakes) <= 6
    [notice] = [text for text in inbox.texts if text != "News"]
    assert "the gate has been failing" in notice and "timed out after 30s" in notice


async def test_a_gate_that_works_again_is_used_again(reactor, clock):
    gate, engine = Brain(EngineError("down"), None), Brain()
    async with reactor(Agent("home", engine, gate=gate)) as app:
        await emit_each(app, clock, 4, 40 * SECOND)
        assert not (await app.status()).agents[0].problems
    assert (len(gate.wakes), len(engine.wakes)) == (3, 2)


@pytest.mark.parametrize("pressing", [{"urgency": 4}, {"deadline": "23:00"}])
async def test_the_gate_stands_before_nothing_that_its_sender_calls_pressing(reactor, clock, pressing):
    gate, engine = Brain(), Brain()
    async with reactor(Agent("home", engine, gate=gate)) as app:
        await app.emit("home", "Backup failed", **pressing)
        await clock.advance(MINUTE)
    assert (len(engine.wakes), gate.wakes) == (1, [])


async def test_the_gate_stands_before_no_alarm_no_end_of_one_and_no_chat(reactor, clock):
    async def monitor():
        yield Event("Fire", topic="fire", urgency=5)
        await clock.sleep(120)
        yield Event("The fire is out", topic="fire", resolves=True)

    gate, engine = Brain(), Brain("Seen")
    async with reactor(Agent("home", engine, gate=gate, triggers=[Stream(monitor)])) as app:
        await clock.advance(5 * MINUTE)
        await app.hear("Is all well?")
        await clock.advance(MINUTE)
    assert (len(engine.wakes), gate.wakes) == (3, [])


@pytest.mark.parametrize(
    "task",
    [
        Every("a", "Report", "1d", speak="always", context=CONTEXT),
        Every("a", "Work", "1d", speak="work", context=CONTEXT),
        Every("a", "Watch", "1d", urgency=5, context=CONTEXT),
        At("a", "Once", at("12:01"), context=CONTEXT),
        Every("a", "Find out by your tools", "1d"),
    ],
    ids=lambda task: task.text,
)
async def test_the_gate_stands_before_no_task_that_is_wanted_anyway_or_shows_it_nothing(reactor, clock, task):
    gate, engine = Brain(), Brain()
    async with reactor(Agent("home", engine, gate=gate, triggers=[task])):
        await clock.advance(2 * MINUTE)
    assert (len(engine.wakes), gate.wakes) == (1, [])


async def test_the_gate_stops_a_task_with_context_unless_it_is_run_by_hand(reactor, clock):
    gate, engine = Brain(), Brain()
    async with reactor(
        Agent("home", engine, gate=gate, triggers=[Every("a", "Disk", "1d", context=CONTEXT)])
    ) as app:
        await clock.advance(MINUTE)
        assert "half full" in gate.wakes[0].prompt and not engine.wakes
        await app.run_schedule("a")
        await clock.advance(MINUTE)
    assert (len(gate.wakes), len(engine.wakes)) == (1, 1)


async def test_the_gate_stands_before_no_reminder_of_an_agenda(reactor, clock):
    class Appointments(Trigger):
        async def run(self, context):
            await context.emit(Event("Dentist at 12:15"), reminders=True)

    gate, engine = Brain(), Brain()
    async with reactor(
        Agent("home", engine, gate=gate, triggers=[Appointments("agenda", text="Skip lunches")])
    ):
        await clock.advance(MINUTE)
    assert (len(engine.wakes), gate.wakes) == (1, [])


async def test_the_gate_reads_every_part_of_a_long_context_and_of_a_long_event(reactor, clock, inbox):
    def gate(wake):
        return "Look" if "zebra" in wake.prompt else None

    def engine(wake):
        return f"Found in {wake.name}" if "zebra" in wake.prompt else "Woken in vain"

    task = Every(
        "log", "Read", "1d", context=[[sys.executable, "-c", "print('hay\\n' * 700 + 'ze' + 'bra')"]]
    )
    async with reactor(Agent("home", engine, gate=gate, triggers=[task], prompt_chars=1000)) as app:
        await app.emit("home", "hay " * 700 + "zebra")
        await clock.advance(MINUTE)
    assert sorted(inbox.texts) == ["Found in emit", "Found in log"]


async def test_a_wake_that_was_let_through_is_not_put_to_the_gate_again(reactor, clock, inbox):
    gate = Brain("Look", None)
    async with reactor(Agent("home", Brain(EngineError("busy", transient=True), "News"), gate=gate)) as app:
        await emit_each(app, clock, 1, MINUTE)
    assert (len(gate.wakes), inbox.texts) == (1, ["News"])


async def test_stopped_wakes_do_not_hide_a_broken_engine_from_the_breaker(reactor, clock, inbox):
    gate = Brain("Look", None, "Look", None, "Look")
    async with reactor(Agent("home", Brain(EngineError("bad key")), gate=gate)) as app:
        await emit_each(app, clock, 5, MINUTE)
    assert "switched off" in inbox.texts[0] and "bad key" in inbox.texts[0]


@pytest.mark.contract
async def test_why_and_report_show_what_was_stopped_and_saved(reactor, clock):
    gate = Metered(None, None, None, "Look", tokens=100, cost=0.001)
    async with reactor(Agent("home", Metered(tokens=2000, cost=0.05), gate=gate)) as app:
        await emit_each(app, clock, 3, MINUTE)
        early = await app.report()
        await emit_each(app, clock, 1, MINUTE)
        report, story, passed = await app.report(), await app.why(gate.wakes[0].id), await app.why()
    assert (early.gate.stopped, early.gate.saved_cost) == (3, None)
    assert "not known" in figures_text.notes(early)[-1]
    assert jsonable(report)["gate"] == pytest.approx(
        {"stopped": 3, "saved_tokens": 6000, "saved_cost": 0.15, "gate_tokens": 400, "gate_cost": 0.004}
    )
    assert (report.total.tokens, report.total.silences, report.days[-1].stopped) == (2400, 4, 3)
    assert "stopped 3 wakes. That saved the engine about 6000 tokens" in figures_text.notes(report)[
        -1
    ].replace(",", "")
    [wake] = story.wakes
    assert (wake.answered_by, wake.gate.saved_tokens, wake.gate.gate_tokens) == ("gate", 2000, 100)
    assert "the gate stopped it" in "\n".join(story_lines(story)) and "0.0500" in "\n".join(
        story_lines(story)
    )
    assert 'the gate let it through: "Look"' in "\n".join(story_lines(passed))


async def test_the_gates_tokens_count_toward_the_budget(reactor, clock):
    gate = Metered(tokens=400, cost=0)
    async with reactor(Agent("home", Brain(), gate=gate, budget=Budget(tokens_per_day=1000))) as app:
        await emit_each(app, clock, 6, MINUTE)
    assert len(gate.wakes) == 3


@pytest.mark.parametrize("first", [None, "Look"])
async def test_many_stopped_wakes_do_not_let_a_burst_overshoot_the_budget(reactor, clock, first):
    gate = Metered(first, *[None] * 41, "Look", tokens=1, cost=0)
    engine = Metered(tokens=1000, cost=0, takes=5, clock=clock)
    async with reactor(Agent("home", engine, gate=gate, budget=Budget(tokens_per_day=4000))) as app:
        await emit_each(app, clock, 41, 10 * SECOND)
        for number in range(20):
            await app.emit("home", "News", topic=f"topic {number}")
        await clock.advance(5 * MINUTE)
    assert len(engine.wakes) == 4
