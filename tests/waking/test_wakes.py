import asyncio
import sys
import threading
from decimal import Decimal

import anyio
import pytest

from reactor import ActionClass, Agent, ConfigError, Cron, Event, Every, Policy, Reply
from reactor.testing import FakeClock
from reactor.triggers import Stream
from tests.support import HOUR, MINUTE, SECOND, Brain, Judge, at, lines

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


async def one_wake(reactor, engine, text="Something happened", agent=None, **event):
    async with reactor(Agent("home", engine, **agent or {})) as app:
        journal = app.journal()
        await app.emit("home", text, **event)
        await app.idle()
    return await lines(journal)


@pytest.mark.parametrize(
    "reply", [None, "", "HEARTBEAT_OK", Reply("**HEARTBEAT_OK**", urgency=4), '{"urgency": 3, "message": ""}']
)
async def test_silence_is_swallowed_and_leaves_a_line(reactor, inbox, reply):
    journal = await one_wake(reactor, Brain(reply))
    assert (inbox.texts, journal[-1].kind, journal[-1].detail["outcome"]) == ([], "wake_completed", "silent")


async def test_a_message_leaves_a_line_for_every_step(reactor, inbox):
    journal = await one_wake(reactor, Brain(Reply("Disk full!", urgency=4, topic="disk")))
    assert [line.kind for line in journal] == [
        "event_accepted",
        "wake_started",
        "wake_completed",
        "nudge_decided",
        "message_queued",
        "message_delivered",
    ]
    [message] = inbox.messages
    assert (message.text, message.urgency, message.topic, message.agent) == ("Disk full!", 4, "disk", "home")


async def test_the_engine_is_given_the_event_whole(reactor):
    brain = Brain()
    await one_wake(reactor, brain, "Freezer at -2 °C", topic="freezer", urgency=4, key="r-1", data={"c": -2})
    [event] = brain.wakes[0].events
    assert (event.text, event.topic, event.key, event.data) == (
        "Freezer at -2 °C",
        "freezer",
        "r-1",
        {"c": -2},
    )
    assert (brain.wakes[0].action, brain.wakes[0].slot) == (ActionClass.READ, None)


async def test_a_plain_function_runs_off_the_event_loop(reactor, inbox):
    await one_wake(
        reactor, lambda wake: f"On the loop: {threading.current_thread() is threading.main_thread()}"
    )
    assert inbox.texts == ["On the loop: False"]


async def test_without_an_engine_each_event_is_its_own_nudge(reactor, inbox):
    async with reactor(Agent("home")) as app:
        await asyncio.gather(app.emit("home", "OK", urgency=2), app.emit("home", "Leak", urgency=4))
        await app.idle()
    assert [(message.text, message.urgency) for message in inbox.messages] == [("Leak", 4), ("OK", 2)]


async def test_text_with_no_urgency_takes_its_events_highest_else_its_triggers_else_three(
    reactor, clock, inbox
):
    async def mixed():
        for urgency in (1, 4, None):
            yield Event("Seen", urgency=urgency)

    triggers = [
        Stream(mixed, debounce="1s", urgency=2),
        Cron("low", "Look", "1 12 * * *", urgency=2),
        Cron("plain", "Look", "2 12 * * *"),
    ]
    async with reactor(Agent("home", Brain("News"), triggers=triggers)):
        await clock.advance(5 * MINUTE)
    assert [message.urgency for message in inbox.messages] == [4, 2, 3]


async def test_a_repeated_key_is_accepted_once_across_restarts(reactor, inbox):
    async with reactor(Agent("home"), Agent("shop")) as app:
        first, second = await asyncio.gather(
            app.emit("home", "One", key="k"), app.emit("home", "Two", key="k")
        )
        await app.emit("shop", "Another agent's", key="k")
        await app.idle()
    async with reactor(Agent("home")) as app:
        assert first == second == await app.emit("home", "Three", key="k")
        await app.idle()
    assert inbox.texts == ["One", "Another agent's"]


async def test_text_that_no_database_takes_is_spelled_out(reactor, inbox):
    await one_wake(reactor, lambda wake: f"{wake.events[0].text} \udcfe", "a\0b\udcff", data="\udcff")
    assert inbox.texts == ["a\\x00b\\udcff \\udcfe"]


@pytest.mark.parametrize(
    ("event", "says"),
    [
        ({"text": " "}, "text must be"),
        ({"text": "x" * 100_001}, "text must be"),
        ({"urgency": 6}, "from 1 to 5"),
        ({"urgency": True}, "from 1 to 5"),
        ({"topic": "a\nb"}, "one line"),
        ({"key": 7}, "key must be"),
        ({"data": object()}, "JSON"),
        ({"expires_at": at("13:00").replace(tzinfo=None)}, "time zone"),
    ],
)
async def test_a_bad_event_is_refused(reactor, event, says):
    with pytest.raises(ConfigError, match=says):
        await reactor(Agent("home")).emit("home", **{"text": "Fine"} | event)


@pytest.mark.parametrize(
    ("engine", "error"),
    [
        (Brain(RuntimeError("model gone")), "RuntimeError: model gone"),
        (Brain(42), "an engine returns a Reply, a string or None, not int"),
        (Brain(asyncio.CancelledError()), "something that it awaited was cancelled"),
        (lambda wake: sys.exit(3), "it called sys.exit(3)"),
        (lambda wake: next(iter(())), "RuntimeError: StopIteration()"),
    ],
)
async def test_a_failing_engine_fails_its_wake_and_the_event_waits_in_the_review(
    reactor, inbox, engine, error
):
    *_, failed, decided = await one_wake(reactor, engine)
    assert (failed.detail["error"], decided.detail["decision"], inbox.texts) == (error, "review", [])


async def test_wakes_run_side_by_side_up_to_the_bound(reactor, clock):
    brain = Brain(takes=MINUTE, clock=clock)
    async with reactor(Agent("home", brain), concurrency=2) as app:
        for topic in "abcde":
            await app.emit("home", "Go", topic=topic)
        await clock.advance(HOUR)
    assert brain.times == ["Mon 12:00", "Mon 12:00", "Mon 12:01", "Mon 12:01", "Mon 12:02"]


async def test_a_hung_wake_times_out_and_blocks_nothing_else(reactor, inbox):
    clock = FakeClock(at("12:00"), patience=0.05)
    hung = Agent("hung", lambda wake: anyio.sleep_forever(), timeout="2m")
    async with reactor(hung, Agent("door"), clock=clock) as app:
        journal = app.journal()
        await app.emit("hung", "Think")
        await app.emit("door", "Ring")
        await anext(line async for line in journal if line.kind == "message_delivered")
        await clock.advance(2 * MINUTE)
        await app.idle()
    [failed] = await lines(journal, "wake_failed")
    assert (inbox.texts, failed.detail["error"], failed.at) == (["Ring"], "timed out after 2m", at("12:02"))


async def cut_off(reactor, clock, brain, action):
    async with reactor(Agent("home", brain, triggers=[Every("job", "Pay the rent", "30d", action=action)])):
        await clock.advance(SECOND)


async def test_a_wake_that_was_cut_off_runs_twice_more_and_then_the_person_is_told(reactor, clock, inbox):
    brain = Brain(takes=MINUTE, clock=clock)
    for _ in range(5):
        await cut_off(reactor, clock, brain, ActionClass.WRITE_LOCAL)
    assert (len(brain.wakes), len({wake.id for wake in brain.wakes})) == (3, 1)
    [notice] = inbox.texts
    assert "this happened 3 times" in notice


async def test_a_wake_that_may_have_acted_outside_is_not_run_again(reactor, clock, inbox):
    brain = Brain(takes=MINUTE, clock=clock)
    for _ in range(3):
        await cut_off(reactor, clock, brain, ActionClass.EXTERNAL_SEND)
    [notice] = inbox.texts
    assert len(brain.wakes) == 1
    assert "Pay the rent" in notice
    assert f"reactor why {brain.wakes[0].id}" in notice


@pytest.mark.parametrize(
    ("reply", "arrives"),
    [
        ("HEARTBEAT_OK", "Smoke in the kitchen"),
        ("HEARTBEAT_OK, probably just toast", "Smoke in the kitchen"),
        (RuntimeError(), "Smoke in the kitchen"),
        (Reply("The kitchen is smoky", urgency=1), "Smoke in the kitchen\n\nThe kitchen is smoky"),
        ("Smoke in the kitchen. Get out.", "Smoke in the kitchen. Get out."),
    ],
)
async def test_an_engine_may_add_to_an_alarm_but_not_replace_silence_or_lower_it(
    reactor, inbox, reply, arrives
):
    await one_wake(reactor, Brain(reply), "Smoke in the kitchen", urgency=5)
    assert [(message.text, message.urgency) for message in inbox.messages] == [(arrives, 5)]


async def test_an_alarm_waits_one_minute_for_a_slow_engine_and_arrives_once(reactor, clock, inbox):
    async with reactor(Agent("home", Brain("Reworded", takes=3 * MINUTE, clock=clock))) as app:
        await app.emit("home", "Smoke", urgency=5)
        await clock.advance(HOUR)
    assert [(message.text, message.at) for message in inbox.messages] == [("Smoke", at("12:01"))]


async def test_an_alarm_does_not_wait_for_a_free_worker(reactor, clock, inbox):
    async with reactor(
        Agent("busy", Brain(takes=MINUTE, clock=clock)), Agent("home", Brain()), concurrency=1
    ) as app:
        await app.emit("busy", "Work")
        await app.emit("home", "Smoke", urgency=5)
        await clock.advance(HOUR)
    assert [(message.text, message.at) for message in inbox.messages] == [("Smoke", at("12:00"))]


async def test_the_prompt_gives_the_time_the_events_the_scale_and_the_budget_of_attention(reactor, clock):
    brain = Brain(Reply("Rain at five", topic="weather"), None)
    async with reactor(Agent("home", brain), policy=Policy()) as app:
        await app.emit("home", "Forecast")
        await clock.advance(25 * MINUTE)
        await app.emit("home", "Door opened", data={"door": "back"})
        await app.idle()
    for part in (
        "Monday 2027-01-04 12:25 (Europe/Rome)",
        'Door opened Data: {"door": "back"}',
        '"finding" and "verdict"',
        "a loss unless they know within the hour",
        "Mon 04 Jan 12:00, weather: Rain at five",
        "Messages sent today: 1. Daily limit: 4. Minutes since the last one: 25.",
    ):
        assert part in brain.wakes[1].prompt


@pytest.mark.parametrize(
    ("options", "decisions"),
    [
        ({}, ["review"]),
        ({"on_unsure": "send"}, ["send"]),
        ({"judge": Judge(True)}, ["send"]),
        ({"judge": Judge(False)}, []),
        ({"judge": Judge(None)}, ["review"]),
        ({"judge": Judge(OSError())}, ["review"]),
    ],
)
async def test_an_unsure_reply_is_judged_or_kept(reactor, options, decisions):
    journal = await one_wake(reactor, Brain("HEARTBEAT_OK, but the milk is off"), agent=options)
    assert [line.detail["decision"] for line in journal if line.kind == "nudge_decided"] == decisions
    assert journal[2].detail["reply"] == "HEARTBEAT_OK, but the milk is off"


async def test_min_reply_chars_makes_a_short_reply_unsure(reactor):
    journal = await one_wake(reactor, Brain("Hm, well"), agent={"min_reply_chars": 15})
    assert (journal[2].detail["outcome"], journal[3].detail["rule"]) == ("unsure", "unsure")


async def test_a_task_that_only_works_writes_a_report_and_speaks_from_urgency_four(
    reactor, clock, inbox, tmp_path
):
    brain = Brain("Score 80", Reply("Score 70, down 10", urgency=4))
    night = Cron("../score", "Score it", "0 3 * * *", speak="work")
    async with reactor(Agent("home", brain, triggers=[night], reports=tmp_path / "out")):
        await clock.advance(48 * HOUR)
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {
        "2027-01-05--score.md": "## 03:00\n\nScore 80\n\n",
        "2027-01-06--score.md": "## 03:00\n\nScore 70, down 10\n\n",
    }
    assert inbox.texts == ["Score 70, down 10"]


@pytest.mark.parametrize(
    ("reply", "arrives"),
    [
        ("<think>Calm.</think>Nothing new.", ["Nothing new."]),
        ('{"urgency": 1, "message": "All checks passed.", "topic": "day"}', ["All checks passed."]),
        ("Two parcels came. HEARTBEAT_OK", ["Two parcels came."]),
        ("**HEARTBEAT_OK**", []),
        ('{"urgency": 1, "message": "HEARTBEAT_OK", "topic": "day"}', []),
    ],
)
async def test_in_a_report_that_was_asked_for_all_is_well_is_an_answer(reactor, inbox, reply, arrives):
    await reactor(Agent("home", Brain(reply), triggers=[Every("day", "Sum up", "1d", speak="always")])).tick()
    assert inbox.texts == arrives


async def test_an_engine_cannot_make_one_alarm_a_repeat_of_another(reactor, inbox):
    async with reactor(Agent("home", Brain(Reply("Come home", topic="house"))), policy=Policy()) as app:
        for text in ("Freezer warm", "Smoke", "Smoke"):
            await app.emit("home", text, urgency=5)
            await app.idle()
    assert len(inbox.texts) == 2


async def test_an_alarm_whose_wake_is_cut_off_by_a_stop_is_passed_on(reactor, clock, inbox):
    async with reactor(Agent("home", Brain(takes=HOUR, clock=clock)), grace=0.02) as app:
        journal = app.journal()
        await app.emit("home", "Smoke", urgency=5)
    assert len(await lines(journal, "alarm_passed_on", "message_queued")) == 2


@pytest.mark.parametrize(("cost", "counted"), [(Decimal("0.25"), 0.25), (float("nan"), 0), (None, 0)])
async def test_odd_figures_of_usage_do_not_cost_the_reply(reactor, inbox, cost, counted):
    def think(wake):
        wake.usage.tokens_in, wake.usage.cost = 7, cost
        return "News"

    journal = await one_wake(reactor, think)
    assert (inbox.texts, journal[2].detail["usage"]) == (
        ["News"],
        {"tokens_in": 7, "tokens_out": 0, "cost": counted},
    )


async def test_a_result_that_cannot_be_stored_fails_its_wake(reactor):
    reply = Reply("News")
    object.__setattr__(reply, "expires_at", "tomorrow")
    journal = await one_wake(reactor, Brain(reply))
    assert journal[2].detail["error"].startswith("its result could not be stored")
