"""Deadlines, expiry, and the mark on what comes late."""

import pytest

from reactor import Agent, At, Budget, ConfigError, Cron, Event, Policy, Reply
from reactor.triggers import Stream
from tests.support import DAY, HOUR, MINUTE, Brain, at

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


def arrivals(inbox):
    return [(f"{message.at:%a %H:%M}", message.text) for message in inbox.messages if message.kind == "nudge"]


@pytest.fixture
def home(reactor):
    return lambda engine=None, **levers: reactor(Agent("home", engine), policy=Policy(**levers))


async def test_a_deadline_that_the_gap_would_miss_goes_at_once_until_the_overdraft_is_spent(home, clock):
    async with home() as app:
        await app.notify("home", "First")
        told = [await app.notify("home", f"Train {n}", deadline="in 20 minutes") for n in range(3)]
        assert [each.decision for each in told] == ["send", "send", "hold"]
        assert "needed by Mon 12:20" in told[0].reason
        await clock.advance(DAY)
        await app.notify("home", "Second")
        assert (await app.notify("home", "Bus", deadline=clock.now() + MINUTE)).decision == "send"


@pytest.mark.parametrize(
    ("start", "deadline", "levers", "arrives"),
    [
        ("12:00", "14:00", {}, "Mon 12:45"),  # the gap ends in time, so no overdraft is needed
        ("21:30", "23:00", {}, "Mon 21:30"),  # the gap ends in quiet hours
        ("12:00", "20:00", {"max_per_day": 1}, "Mon 12:00"),
        ("12:00", "20:00", {"max_per_day": 1, "overdraft": 0}, None),
        ("12:00", "2027-01-20 12:00", {"max_per_day": 1}, None),  # the review comes in time
        ("23:00", "2027-01-05 03:00", {}, "Tue 07:00"),
        ("23:00", "2027-01-05 09:00", {"min_urgency": 4}, "Tue 07:00"),
    ],
)
async def test_when_an_event_with_a_deadline_arrives(home, clock, inbox, start, deadline, levers, arrives):
    async with home(**levers) as app:
        await clock.advance(at(start) - clock.now())
        await app.notify("home", "Fire", urgency=5)
        await app.emit("home", "Sign the form", deadline=at(deadline))
        await clock.advance(2 * DAY)
    assert [when for when, text in arrivals(inbox) if "form" in text] == ([arrives] if arrives else [])


async def test_a_deadline_passes_a_snooze_but_no_mute(home):
    async with home() as app:
        await app.snooze("3h")
        await app.mute("ads")
        assert (await app.notify("home", "Sale", topic="ads", deadline="13:00")).decision == "review"
        assert (await app.notify("home", "Form", deadline="13:00")).decision == "send"


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Gate closes", deadline=at("12:30")),
        '{"urgency": 3, "message": "Gate closes", "deadline": "2027-01-04 12:30", "expires_at": null}',
        '{"urgency": 3, "message": "Gate closes", "deadline": "12:30", "expires_at": "2020-01-01"}',
    ],
)
async def test_a_reply_can_have_a_deadline(home, inbox, reply):
    async with home(Brain(reply)) as app:
        await app.notify("home", "First")
        await app.emit("home", "Look")
        await app.idle()
    assert inbox.texts == ["First", "Gate closes"]


async def test_a_time_that_a_model_garbles_costs_no_message(home, inbox):
    async with home(Brain('{"urgency": 3, "message": "Hello", "deadline": "soon", "expires_at": 7}')) as app:
        await app.emit("home", "Look")
        await app.idle()
    assert inbox.texts == ["Hello"]


async def test_other_words_by_another_deadline_are_no_repeat_of_their_topic(home, clock, inbox):
    async with home() as app:
        for text, deadline in (("Platform 2", None), ("Platform 7", "13:30"), ("Platform 7", "14:30")):
            await app.emit("home", text, topic="train", deadline=deadline)
            await clock.advance(HOUR)
    assert inbox.texts == ["Platform 2", "Platform 7"]


@pytest.mark.parametrize("obstacle", ["outage", "slow", "budget"])
async def test_a_deadline_is_met_without_the_engine(reactor, clock, inbox, obstacle):
    brain = Brain(ConnectionError()) if obstacle == "outage" else Brain(takes=2 * HOUR, clock=clock)
    budget = Budget(wakes_per_day=0) if obstacle == "budget" else None
    async with reactor(Agent("home", brain, budget=budget, timeout="3h"), policy=Policy()) as app:
        await app.emit("home", "Sign the form", deadline=at("12:30"))
        await clock.advance(HOUR)
    assert arrivals(inbox) == [("Mon 12:28", "Sign the form (from Mon 12:00)")]


async def test_no_debounce_outlasts_a_deadline(reactor, clock):
    async def source():
        yield Event("Sign the form", deadline=at("12:30"))
        await clock.sleep(DAY)

    brain = Brain()
    async with reactor(Agent("home", brain, triggers=[Stream(source, debounce="2h")])):
        await clock.advance(HOUR)
    assert brain.times == ["Mon 12:20"]
    assert "deadline 2027-01-04 12:30" in brain.wakes[0].prompt


async def test_the_persons_one_off_is_not_left_for_the_review(reactor, clock, inbox):
    agent = Agent("home", Brain("Call the vet"), triggers=[At("vet", "Remind me", at("15:00"))])
    async with reactor(agent, policy=Policy(max_per_day=1)) as app:
        await app.notify("home", "First")
        await clock.advance(4 * HOUR)
    assert arrivals(inbox)[1:] == [("Mon 15:00", "Call the vet")]


@pytest.mark.parametrize(("minutes", "text"), [(15, "Parcel"), (16, "Parcel (from Mon 12:00)")])
async def test_only_what_is_over_fifteen_minutes_late_says_when_it_is_from(home, clock, inbox, minutes, text):
    async with home() as app:
        await app.snooze(minutes * MINUTE)
        await app.emit("home", "Parcel")
        await clock.advance(HOUR)
    assert inbox.texts == [text]


async def test_a_late_report_says_when_it_was_due_and_a_late_check_is_fresh(reactor, clock, inbox):
    tasks = [Cron("report", "Report", "0 13 * * *", speak="always"), Cron("check", "Check", "0 13 * * *")]
    app = reactor(Agent("home", triggers=tasks))
    await app.tick()
    clock.jump(3 * HOUR)
    await app.tick()
    assert sorted(inbox.texts) == ["Check", "Report (from Mon 13:00)"]


async def test_what_expired_while_it_waited_costs_no_engine_call_and_is_in_the_review(home, clock, inbox):
    brain = Brain()
    async with home(brain) as app:
        await app.disable("home")
        await app.emit("home", "Bus at 12:10", topic="bus", expires_at="12:10")
        await app.emit("home", "Train at 12:10", expires_at="12:10")
        await app.emit("home", "The rent is due")
        await app.emit("home", "Fire", urgency=5, expires_at="11:00 today")
        await clock.advance(HOUR)
        await app.enable("home")
        await app.idle()
        review = await app.review()
    assert sorted(event.text for wake in brain.wakes for event in wake.events) == ["Fire", "The rent is due"]
    assert sorted((item.text, item.flag) for item in review.items) == [
        ("Bus at 12:10", "expired"),
        ("Train at 12:10", "expired"),
    ]
    assert inbox.texts == ["Fire"]


@pytest.mark.parametrize("time", ["soon", at("13:00").replace(tzinfo=None), 7])
async def test_an_unclear_deadline_is_refused(home, time):
    with pytest.raises(ConfigError, match="deadline must be a time such as"):
        await home().emit("home", "Look", deadline=time)
