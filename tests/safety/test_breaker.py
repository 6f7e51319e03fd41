from itertools import pairwise

import pytest

from reactor import Agent, At, ConfigError, Cron, Every, NotFound, Policy
from tests.support import DAY, HOUR, MINUTE, SECOND, Brain, at, lines

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


class Patchy:
    """An engine for which the tasks named in `broken` fail."""

    def __init__(self, *broken):
        self.broken, self.names = set(broken), []

    async def __call__(self, wake):
        self.names.append(wake.name)
        if wake.name in self.broken:
            raise OSError("x" * 500)


def hourly(name, minute=0, **options):
    return Cron(name, "Look", f"{minute} * * * *", **options)


async def test_three_failures_stop_a_schedule_whatever_the_others_do_with_one_notice(reactor, clock, inbox):
    engine = Patchy("my task")
    agent = Agent("home", engine, triggers=[hourly("my task", retry=2), hourly("fine", 30)], cool_down=None)
    for _ in range(2):
        async with reactor(agent) as app:
            await clock.advance(6 * HOUR)
    [notice] = inbox.texts
    assert (engine.names.count("my task"), engine.names.count("fine")) == (6, 12)
    assert (
        f"Last error: OSError: {'x' * 190}…\nTo switch it on: reactor enable 'my task' --agent home" in notice
    )
    assert (await app.get_schedule("my task")).paused_by == "breaker"
    await app.enable("my task", agent="home")
    async with app:
        await clock.advance(2 * HOUR + 10 * MINUTE)
        record = await app.get_schedule("my task")
    assert (record.paused, record.consecutive_failures, len(inbox.texts)) == (False, 2, 1)


async def test_timeouts_count_and_a_success_resets_the_count(reactor, clock, inbox):
    slow = iter([True, True, False, True, True, False, True, True, True])

    async def think(wake):
        await clock.sleep(600 * next(slow))

    async with reactor(Agent("home", think, triggers=[hourly("a")])):
        await clock.advance(DAY)
    assert [(message.at, "timed out" in message.text) for message in inbox.messages] == [(at("21:05"), True)]


async def test_failures_that_span_tasks_stop_the_agent_and_its_events_are_kept(reactor, clock, inbox):
    engine = Patchy("a", "b")
    async with reactor(Agent("home", engine, triggers=[hourly("a"), hourly("b", 30)], cool_down=None)) as app:
        await clock.advance(5 * HOUR)
        await app.emit("home", "Parcel")
        await app.emit("home", "Fire", urgency=5)
        await clock.advance(MINUTE)
        assert (engine.names, (await app.status()).agents[0].enabled) == (["b", "a", "b"], False)
        assert await app.enable("home") == "the agent home"
        await app.idle()
    assert engine.names[3:] == ["emit", "emit"]
    assert (inbox.texts[0].endswith("reactor enable home"), inbox.texts[1:]) == (True, ["Fire"])


@pytest.mark.parametrize("mended", [True, False])
async def test_a_cool_down_lets_one_wake_try_again_once(reactor, clock, inbox, mended):
    engine = Patchy("emit")
    async with reactor(Agent("home", engine, cool_down="1h")) as app:
        for topic in "abcdef":
            await app.emit("home", "Go", topic=topic)
            await clock.advance(MINUTE)
        engine.broken = set() if mended else engine.broken
        await clock.advance(DAY)
    assert (len(engine.names), len(inbox.texts)) == (6 if mended else 4, 1)


@pytest.mark.parametrize(("mended", "runs"), [(True, 10), (False, 4)])
async def test_a_cool_down_tries_a_schedule_again_once(reactor, clock, inbox, mended, runs):
    engine = Patchy("a")
    async with reactor(Agent("home", engine, triggers=[hourly("a")], cool_down="150m")):
        await clock.advance(4 * HOUR)
        engine.broken = set() if mended else engine.broken
        await clock.advance(8 * HOUR)
    assert (len(engine.names), len(inbox.texts)) == (runs, 1)


async def test_a_notice_waits_for_the_morning_and_uses_no_quota(reactor, clock, inbox):
    clock.jump(10 * HOUR)
    async with reactor(
        Agent("home", Patchy("a"), triggers=[hourly("a")]), Agent("door"), policy=Policy(max_per_day=1)
    ) as app:
        await clock.advance(9 * HOUR + MINUTE)
        await app.emit("door", "Ring")
        await app.idle()
        assert (await app.review()).items == []
    assert [(m.kind, f"{m.at:%H:%M}") for m in inbox.messages] == [("notice", "07:00"), ("nudge", "07:01")]


async def test_switching_everything_off_misses_slots_but_keeps_a_one_off(reactor, clock):
    engine = Patchy()
    agents = (
        Agent("home", engine, triggers=[hourly("a"), At("call", "Call", at("13:30"))]),
        Agent("shop", engine),
    )
    async with reactor(*agents) as app:
        journal = app.journal()
        await app.disable("shop")
        assert await app.disable() == "everything"
        await app.emit("shop", "Delivery")
        await clock.advance(150 * MINUTE)
        await app.enable()
        await app.idle()
    assert engine.names == ["call"]
    assert [line.detail["reason"] for line in await lines(journal, "schedule_missed")] == ["disabled"] * 2


async def test_a_name_must_be_known_and_unambiguous(reactor):
    app = reactor(Agent("home", triggers=[Every("a", "Look", "1d")]), Agent("shop"))
    assert await app.disable("a") == "'a' of the agent home"
    assert await app.disable("emit", agent="shop") == "'emit' of the agent shop"
    with pytest.raises(ConfigError, match="say which agent"):
        await app.disable("emit")
    with pytest.raises(NotFound, match="Did you mean 'home'"):
        await app.enable("hom")


async def test_one_stop_is_one_failure_and_one_message(reactor, clock, inbox):
    agent = Agent("home", Brain(takes=HOUR, clock=clock))
    async with reactor(agent) as app:
        for topic in "abcd":
            await app.emit("home", "Send it", topic=topic, action="external_send")
        await clock.advance(MINUTE)
    await reactor(agent).tick()
    [text] = inbox.texts
    assert (text.count("cut off"), "switched off" in text) == (4, False)


async def test_by_default_it_tries_again_after_ever_longer_pauses_and_says_no_more(reactor, clock, inbox):
    brain = Brain(*[ValueError()] * 10, None)
    async with reactor(Agent("home", brain, triggers=[Every("a", "Look", "5m")])):
        await clock.advance(28 * HOUR)
    pauses = [(later.now - earlier.now) / MINUTE for earlier, later in pairwise(brain.wakes[:12])]
    assert pauses == [5, 5, 20, 35, 65, 125, 245, 365, 365, 365, 5]  # each cool-down, and the wait for a slot
    assert len(inbox.texts) == 1


@pytest.mark.parametrize(("options", "runs"), [({}, 3), ({"cool_down": None}, 3), ({"cool_down": "15m"}, 4)])
async def test_a_task_that_acts_outside_stays_off_unless_a_cool_down_was_chosen(
    reactor, clock, options, runs
):
    engine = Patchy("a")
    async with reactor(Agent("home", engine, triggers=[hourly("a", action="external_send")], **options)):
        await clock.advance(DAY)
    assert len(engine.names) == runs


async def test_failures_of_events_that_act_outside_do_not_stop_the_others_for_good(reactor, clock, inbox):
    brain = Brain(*[ValueError()] * 3, "Parcel")
    async with reactor(Agent("home", brain)) as app:
        for action in ["external_send"] * 4 + ["read"]:
            await app.emit("home", "Go", action=action)
            await clock.advance(MINUTE)
        await clock.advance(HOUR)
    assert [wake.action.name for wake in brain.wakes[3:]] == ["READ", "EXTERNAL_SEND"]


@pytest.mark.parametrize("takes", [None, MINUTE])
async def test_wakes_that_fail_together_count_once(reactor, clock, inbox, takes):
    async with reactor(Agent("home", Brain(ValueError(), takes=takes, clock=clock))) as app:
        for topic in "abcde":
            await app.emit("home", "Go", topic=topic)
            await clock.advance(10 * SECOND if takes else SECOND / 10)
        await clock.advance(HOUR)
        assert ((await app.status()).agents[0].problems, inbox.texts) == ([], [])


async def test_a_weekly_slot_waits_while_the_breaker_has_its_agent_off(reactor, clock):
    engine = Patchy("a", "b")
    tasks = [hourly("a"), hourly("b", 30), Cron("rent", "Pay", "35 13 * * MON")]
    async with reactor(Agent("home", engine, triggers=tasks)):
        await clock.advance(2 * HOUR)
    assert engine.names[:4] == ["b", "a", "b", "rent"]
