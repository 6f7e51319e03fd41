"""Nothing goes unread for lack of room, and no agent's backlog stops another's."""

import asyncio
import re

import pytest

from reactor import After, Agent, Budget, Cron, Event, Reply, tool
from reactor.agents.trigger import Trigger
from tests.support import DAY, HOUR, MINUTE, SECOND, Brain

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


class Reader(Brain):
    """Reads its prompts, as a model does."""

    async def __call__(self, wake):
        assert wake.prompt
        return await super().__call__(wake)

    @property
    def numbers(self):
        return [int(number) for wake in self.wakes for number in re.findall(r"#(\d+)#", wake.prompt)]


def lines(count):
    return [f'#{number}# says "<hello>" ' + "word " * 30 for number in range(count)]


class Burst(Trigger):
    def __init__(self, events):
        super().__init__("burst", debounce="1s")
        self.events = events

    async def prepare(self, context):
        await context.emit(*self.events)


def briefing(text, **options):
    @tool(action="read")
    async def diary() -> str:
        return text

    return {
        "triggers": [Cron("brief", "Read it", "1 12 * * *", context=["diary"], **options)],
        "tools": [diary],
    }


def section(prompt, title):
    return prompt.partition(f"# {title}\n")[2].partition("\n\n# ")[0]


@pytest.mark.parametrize("untrusted", [False, True])
@pytest.mark.parametrize("room", [1000, 6000])
async def test_a_burst_is_read_whole_and_the_most_urgent_first(reactor, clock, room, untrusted):
    reader, texts = Reader(), lines(60)
    events = [Event(t, urgency=4 if t == texts[50] else 2, data={"t": t}, untrusted=untrusted) for t in texts]
    async with reactor(Agent("home", reader, triggers=[Burst(events)], prompt_chars=room)):
        await clock.advance(MINUTE)
    assert sorted(event.text for wake in reader.wakes for event in wake.events) == sorted(texts)
    assert set(reader.numbers) == set(range(60))
    assert "#50#" in reader.wakes[0].prompt
    assert max(len(section(wake.prompt, "Seen")) for wake in reader.wakes) < room + 100


async def test_past_the_budget_the_rest_of_a_burst_waits_and_the_most_urgent_goes_first(reactor, clock):
    reader = Reader()
    async with reactor(Agent("home", reader, budget=Budget(wakes_per_day=2))) as app:
        await app.disable("home")
        for number, text in enumerate(lines(90)):
            await app.emit("home", text, urgency=4 if number == 80 else 2)
        await app.emit("home", "#90#", urgency=1, topic="least")
        await app.enable("home")
        await clock.advance(HOUR)
        assert (len(reader.wakes), 80 in reader.numbers) == (2, True)
        await clock.advance(3 * DAY)
    assert sorted(reader.numbers) == list(range(91))


async def test_a_backlog_is_worked_off_most_urgent_first(reactor, clock):
    brain = Brain()
    async with reactor(Agent("home", brain), concurrency=1) as app:
        await app.disable("home")
        for urgency in (1, 3, 2, 4):
            await app.emit("home", "Look", urgency=urgency, topic=str(urgency))
        await app.enable("home")
        await app.idle()
    assert [wake.events[0].urgency for wake in brain.wakes] == [4, 3, 2, 1]


@pytest.mark.parametrize(
    ("engine", "read"), [(Reader, list(range(200))), (Brain, None)], ids=["prompt", "events"]
)
async def test_a_long_text_is_read_to_its_end_by_an_engine_that_needs_a_prompt(reactor, engine, read):
    brain = engine()
    async with reactor(Agent("home", brain)) as app:
        await app.emit("home", "A letter.\n" + "\n".join(lines(200)))
        await app.idle()
    assert brain.numbers == read if read else len(brain.wakes) == 1


async def test_a_wake_is_bounded_in_bytes(reactor, monkeypatch):
    monkeypatch.setattr("reactor.waking.further_wakes.HEAVIEST", 25_000)
    brain = Brain()
    async with reactor(Agent("home", brain, prompt_chars=10**6)) as app:
        await asyncio.gather(*(app.emit("home", "Scan", data="x" * 10_000) for _ in range(5)))
        await app.idle()
    assert [len(wake.events) for wake in brain.wakes] == [2, 2, 1]


async def test_without_an_engine_no_budget_stops_an_agent_or_is_spent_by_it(reactor, inbox):
    brain, budget = Brain(), Budget(wakes_per_day=1)
    async with reactor(Agent("home", budget=budget), Agent("model", brain), budget=budget) as app:
        for text in lines(3):
            await app.emit("home", text)
        await app.emit("model", "Look")
        await app.idle()
    assert (len(inbox.texts), len(brain.wakes)) == (3, 1)


async def test_long_context_is_read_in_parts_and_answered_in_one_message(reactor, clock, inbox):
    reader = Reader("First", None, Reply("Third", urgency=4), None)
    async with reactor(Agent("home", reader, **briefing("\n".join(lines(150)) + "x" * 7000))):
        await clock.advance(HOUR)
    assert reader.numbers == list(range(150))
    assert sum(wake.prompt.count("xx") for wake in reader.wakes) >= 3499
    assert max(len(section(wake.prompt, "Seen")) for wake in reader.wakes) < 6300
    assert [(message.text, message.urgency) for message in inbox.messages] == [("Third\n\nFirst", 4)]


async def test_a_follower_reads_all_that_came_before_it(reactor, clock):
    reader = Reader("\n".join(lines(100)), None)
    triggers = [Cron("a", "Work", "1 12 * * *"), After("b", "Check", after="a")]
    async with reactor(Agent("home", reader, triggers=triggers)):
        await clock.advance(HOUR)
    assert set(reader.numbers) == set(range(100))


@pytest.mark.parametrize(
    ("budget", "wakes", "why"),
    [(None, 20, "raise prompt_chars"), (Budget(wakes_per_day=3), 3, "budget is spent")],
)
async def test_context_that_is_not_read_is_told_once_and_stays_in_the_review(
    reactor, clock, inbox, budget, wakes, why
):
    reader = Reader()
    async with reactor(Agent("home", reader, budget=budget, **briefing("\n".join(lines(1000))))) as app:
        await clock.advance(DAY + HOUR)
        assert [why in line for line in (await app.review()).broken] == [True]
    assert len(reader.wakes) == 2 * wakes
    assert sum("has not read all of its context" in text for text in inbox.texts) == 1


@pytest.mark.parametrize(("workers", "waits"), [(16, 2 * SECOND), (1, 6 * MINUTE)])
async def test_one_agents_backlog_does_not_stop_anothers(reactor, clock, inbox, workers, waits):
    slow = Brain(takes=MINUTE, clock=clock)
    async with reactor(Agent("busy", slow), Agent("home"), concurrency=workers) as app:
        await asyncio.gather(*(app.emit("busy", "Work", topic=f"t{n}", urgency=4) for n in range(100)))
        await app.emit("home", "Parcel")
        await clock.advance(waits)
    assert inbox.texts == ["Parcel"]


async def test_heavy_wakes_of_one_agent_do_not_all_run_at_once(reactor, clock, monkeypatch):
    monkeypatch.setattr("reactor.waking.shares._HEAVIEST_TOGETHER", 15_000)
    brain = Brain(takes=MINUTE, clock=clock)
    async with reactor(Agent("home", brain)) as app:
        await asyncio.gather(*(app.emit("home", "Scan", topic=topic, data="x" * 10_000) for topic in "abcde"))
        await clock.advance(HOUR)
    assert brain.times == ["Mon 12:00"] * 2 + ["Mon 12:01"] * 2 + ["Mon 12:02"]


async def test_without_an_engine_a_burst_is_shown_whole(reactor, clock, inbox):
    async with reactor(Agent("home", triggers=[Burst([Event(text) for text in lines(900)])])):
        await clock.advance(MINUTE)
    assert "\n".join(inbox.texts).splitlines() == lines(900)


async def test_a_topics_flood_is_read_in_order(reactor, clock):
    reader = Reader()
    async with reactor(
        Agent("home", reader, triggers=[Burst([Event(f"#{n}#", topic="t") for n in range(2100)])])
    ):
        await clock.advance(MINUTE)
    assert reader.numbers == list(range(2100))
