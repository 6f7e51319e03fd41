"""The engine that answers when the first one fails."""

import pytest

from reactor import Agent, EngineError, Policy, tool
from reactor.reports.story_text import story_lines
from reactor.system import retrying
from reactor.tools.base import Toolset
from reactor.triggers import Every
from tests.support import DAY, HOUR, MINUTE, SECOND, Brain

pytestmark = pytest.mark.anyio

DOWN, NO_LOGIN = EngineError("overloaded", transient=True), EngineError("not logged in")


def every(interval, **options):
    return [Every("check", "Look", interval, **options)]


async def problems(app):
    return [problem.text for problem in (await app.status()).agents[0].problems]


@pytest.mark.parametrize("fault", [DOWN, NO_LOGIN, ConnectionError(), 7, "hangs"], ids=repr)
async def test_the_fallback_answers_the_same_wake_and_why_says_so(reactor, clock, inbox, fault):
    first = Brain(takes=9999, clock=clock) if fault == "hangs" else Brain(fault)
    second = Brain("News", takes=50, clock=clock)
    async with reactor(Agent("home", first, fallback=second, timeout="1m")) as app:
        await app.emit("home", "An event")
        await clock.advance(2 * MINUTE)
        story = await app.why()
    assert (inbox.texts, second.wakes[0].id) == (["News"], first.wakes[0].id)
    assert story.wakes[0].answered_by == "fallback"
    told = "\n".join(story_lines(story))
    assert "the agent's engine failed: " in told and "the fallback replied" in told


async def test_the_fallback_is_not_called_while_the_engine_works(reactor, clock):
    second = Brain()
    async with reactor(Agent("home", Brain(), fallback=second, triggers=every("1h"))) as app:
        await clock.advance(3 * HOUR)
        assert (await app.why()).wakes[0].answered_by == "engine"
    assert not second.wakes


async def test_a_long_outage_delays_few_wakes_and_the_engine_is_used_again_by_itself(reactor, clock):
    retries = []

    async def first(wake):
        retries.append(retrying.is_wanted())
        if wake.now.hour < 18:
            raise DOWN

    second = Brain()
    async with reactor(Agent("home", first, fallback=second, triggers=every("5m"))) as app:
        await clock.advance(355 * MINUTE)
        assert len(second.wakes) == 72
        assert retries == [True] + [False] * 9
        assert "is passed over until" in "\n".join(story_lines(await app.why()))
        await clock.advance(2 * HOUR)
        assert await problems(app) == []
    assert second.times[-1] < "Mon 19:00"


async def test_after_a_rest_one_wake_tries_the_engine_and_the_others_do_not_wait(reactor, clock):
    first, second = Brain(takes=9999, clock=clock), Brain()
    async with reactor(Agent("home", first, fallback=second, timeout="1m")) as app:
        await app.emit("home", "An event")
        await clock.advance(3 * MINUTE)
        for topic in "abcd":
            await app.emit("home", "An event", topic=topic)
        await clock.advance(SECOND)
        assert (len(first.wakes), len(second.wakes)) == (2, 4)


async def test_a_resting_engine_is_tried_if_the_fallback_fails(reactor, clock, inbox):
    async with reactor(Agent("home", Brain(DOWN, "Second"), fallback=Brain("First", NO_LOGIN))) as app:
        for _ in range(2):
            await app.emit("home", "An event")
            await clock.advance(SECOND)
    assert inbox.texts == ["First", "Second"]


async def test_when_both_fail_the_wake_waits_for_either_and_one_notice_names_both(reactor, clock, inbox):
    second = Brain(DOWN)
    async with reactor(Agent("home", Brain(NO_LOGIN), fallback=second)) as app:
        await app.emit("home", "An event")
        await clock.advance(2 * HOUR)
        [notice] = inbox.texts
        second.replies = ["News"]
        await clock.advance(10 * MINUTE)
    assert "not logged in; and the fallback: overloaded" in notice
    assert any(text.startswith("News") for text in inbox.texts)


@pytest.mark.parametrize("action", ["external_send", "irreversible"])
async def test_a_wake_that_has_acted_outside_or_asked_to_is_not_given_to_the_fallback(reactor, clock, action):
    @tool(action=action)
    def send() -> str:
        """Send the mail."""
        return "sent"

    async def first(wake):
        await wake.tools[0]()
        raise DOWN

    second = Brain()
    async with reactor(Agent("home", first, fallback=second, tools=[send])) as app:
        await app.emit("home", "An event", action=action)
        await clock.advance(10 * MINUTE)
        assert (await app.why()).wakes[0].state == (
            "failed" if action == "external_send" else "awaiting_approval"
        )
    assert not second.wakes


@pytest.mark.parametrize("is_chat", [True, False])
async def test_an_engine_that_may_have_sent_by_its_own_means_is_not_followed(reactor, clock, is_chat):
    first, second = Brain(takes=9999, clock=clock), Brain()
    if is_chat:
        first.judge = Brain()
    async with reactor(Agent("home", first, fallback=second, timeout="1m")) as app:
        await app.emit("home", "An event", action="external_send")
        await clock.advance(2 * MINUTE)
    assert len(second.wakes) == is_chat


async def test_an_engine_that_has_timed_out_has_lost_its_tools_when_the_fallback_runs(reactor, clock, inbox):
    @tool(action="read")
    def look() -> str:
        """Look."""
        return "seen"

    first = Brain(takes=9999, clock=clock)

    async def second(wake):
        return f"{await wake.tools[0]()} / {await first.wakes[0].tools[0]()}"

    async with reactor(Agent("home", first, fallback=second, tools=[look], timeout="1m")) as app:
        await app.emit("home", "An event")
        await clock.advance(2 * MINUTE)
    assert inbox.texts[0].startswith("seen / Error:")


async def test_tools_that_cannot_be_set_up_are_not_blamed_on_the_engine(reactor, clock):
    class Broken(Toolset):
        def tools(self, binding):
            raise EngineError("no MCP server")

    async with reactor(Agent("home", Brain(), fallback=Brain(), tools=[Broken()])) as app:
        await app.emit("home", "An event")
        await clock.advance(MINUTE)
        [wake] = (await app.why()).wakes
    assert wake.outcome == "no MCP server" and "engine_failed" not in [step.kind for step in wake.steps]


async def test_a_chat_is_answered_by_the_fallback_and_both_engines_are_paid(reactor, clock, inbox):
    async def first(wake):
        wake.usage.tokens_in = 10
        raise NO_LOGIN

    async def second(wake):
        wake.usage.tokens_in = 5
        return "All is well"

    async with reactor(Agent("home", first, fallback=second)) as app:
        await app.hear("How are things?")
        await clock.advance(SECOND)
        assert (await app.report()).total.tokens == 15
    assert inbox.texts == ["All is well"]


async def test_a_tasks_broken_engine_does_not_take_the_agents_out_of_use(reactor, clock):
    usual, second = Brain(), Brain()
    tasks = [Every("own", "Look", "10m", engine=Brain(NO_LOGIN)), Every("usual", "Look", "10m")]
    async with reactor(Agent("home", usual, fallback=second, triggers=tasks)) as app:
        await clock.advance(25 * MINUTE)
        [problem] = await problems(app)
    assert [[wake.name for wake in each.wakes] for each in (usual, second)] == [["usual"] * 3, ["own"] * 3]
    assert problem.startswith("the engine of the task 'own' has been failing")


@pytest.mark.contract
async def test_an_engine_that_stays_broken_is_told_once_for_all_agents_and_across_restarts(
    reactor, clock, inbox
):
    def agents(**options):
        return [Agent(name, Brain(NO_LOGIN), triggers=every("1h"), **options) for name in ("home", "work")]

    async with reactor(*agents(fallback=Brain())):
        await clock.advance(59 * MINUTE)
        assert not inbox.texts
        await clock.advance(2 * MINUTE)
        assert "has been failing since Mon 12:00: not logged in" in inbox.texts[0]
    async with reactor(*agents(fallback=Brain())) as app:
        await clock.advance(26 * HOUR)
        assert len(await problems(app)) == 1
    assert len(inbox.texts) == 1
    async with reactor(*agents()) as app:
        assert await problems(app) == []


async def test_a_quota_that_runs_out_every_day_is_told_once_and_again_if_it_stays_out(reactor, clock, inbox):
    async def first(wake):
        if wake.now.hour >= 15 or wake.now.day >= 8:
            raise EngineError("the quota is used up")

    async with reactor(Agent("home", first, fallback=Brain(), triggers=every("1h"))):
        await clock.advance(4 * DAY)
        assert len(inbox.texts) == 1
        await clock.advance(DAY)
    assert len(inbox.texts) == 2


async def test_the_weekly_review_opens_with_an_engine_that_is_still_broken(reactor, clock, inbox):
    async with reactor(
        Agent("home", Brain(NO_LOGIN), fallback=Brain(), triggers=every("12h")), policy=Policy()
    ):
        await clock.advance(8 * DAY)
    [review] = [message.text for message in inbox.messages if message.kind == "review"]
    assert "not logged in" in review


async def test_one_failure_is_not_called_still_broken(reactor, clock, inbox):
    async with reactor(Agent("home", Brain(NO_LOGIN), fallback=Brain()), policy=Policy()) as app:
        await app.emit("home", "A letter came")
        await clock.advance(15 * DAY)
    assert inbox.texts == []
