"""Done, Later, and an engine's word that it only repeats itself."""

import re

import pytest

from reactor import Agent, Cron, NotFound, Policy, Reply, SinkError
from reactor.app import instance_of
from reactor.delivery.buttons import buttons_for
from reactor.learning.replay import read_history, replay
from tests.support import DAY, HOUR, MINUTE, Brain, Inbox, at, undated

pytestmark = [pytest.mark.anyio, pytest.mark.contract]

BILLS = Cron("bills", "Look at the bills", "0 13 * * *")
RENT = "The rent is due"


def button(message, label):
    return next(data for row in buttons_for(message) for each, data in row if each == label)


def short_id(wake, text):
    return re.search(rf"(?m)^(m\d+) .*{text}", wake.prompt)[1]


async def test_what_is_done_does_not_interrupt_for_a_week_and_the_engine_is_told(reactor, inbox, clock):
    brain = Brain(RENT, "Your rent is due!", "The rent is still due", RENT)
    async with reactor(Agent("home", brain, triggers=[BILLS])) as app:
        await clock.advance(2 * HOUR)
        assert await app.done(inbox.messages[0].id) == [RENT]
    async with reactor(Agent("home", brain, triggers=[BILLS])) as app:
        await clock.advance(7 * DAY)
        assert inbox.texts == [RENT]
        assert {item.flag for item in (await app.review()).items} == {"marked as done"}
        await clock.advance(DAY)
    assert inbox.texts == [RENT, RENT]
    assert re.search(f"# Done\n.*marked these as done.*\nm1 .*{RENT}", brain.wakes[7].prompt)
    assert "# Reported lately" not in brain.wakes[1].prompt and "# Done" not in brain.wakes[8].prompt


async def test_other_news_and_an_alarm_pass_what_is_done(reactor, inbox, clock):
    brain = Brain(RENT, "The gas bill is due", Reply(RENT, urgency=4), Reply(RENT, urgency=5))
    async with reactor(Agent("home", brain, triggers=[BILLS]), policy=Policy()) as app:
        await clock.advance(2 * HOUR)
        await app.done("last")
        await clock.advance(3 * DAY)
    assert [(each.text, each.urgency) for each in inbox.messages] == [
        (RENT, 3),
        ("The gas bill is due", 3),
        (RENT, 5),
    ]


@pytest.mark.parametrize("engine", [None, lambda wake: f"Look: {wake.events[-1].text}"])
@pytest.mark.parametrize(
    ("events", "told"),
    [
        ([{"text": RENT}], False),
        ([{"text": "The rent payment has bounced"}], True),
        ([{"text": RENT, "key": "february"}], True),
        ([{"text": "Paid", "resolves": True, "urgency": 1}, {"text": RENT}], True),
        ([{"text": RENT, "urgency": 5}], True),
    ],
)
async def test_a_sender_raises_a_done_matter_anew(reactor, inbox, clock, engine, events, told):
    async with reactor(Agent("home", engine), policy=Policy()) as app:
        await app.emit("home", RENT, topic="rent")
        await app.idle()
        await app.done("Rent")
        for event in events:
            await clock.advance(HOUR)
            await app.emit("home", topic="rent", **event)
        await clock.advance(HOUR)
    assert len(inbox.texts) == 1 + told


async def test_done_on_one_topic_leaves_the_same_words_on_another(reactor, inbox):
    async with reactor(Agent("home")) as app:
        for host in ("web-1", "web-2"):
            await app.emit("home", "The disk is nearly full", topic=host)
            await app.idle()
            await app.done("last")
    assert len(inbox.texts) == 2


async def test_an_alarm_that_is_raised_again_after_done_rings_unless_an_engine_only_lags(
    reactor, inbox, clock
):
    async with reactor(
        Agent("home"), Agent("ops", Brain(Reply("Site down", urgency=5))), policy=Policy()
    ) as app:
        for pause in (10 * MINUTE, 2 * HOUR, HOUR):
            await app.emit("home", "Smoke", urgency=5)
            await app.emit("ops", "Look")
            await clock.advance(5 * MINUTE)
            for message in inbox.messages[-2:]:
                await app.done(message.id)
            await clock.advance(pause)
    text = "\n".join(inbox.texts)
    assert (text.count("Smoke"), text.count("Site down")) == (3, 2)


async def test_done_on_an_earlier_message_also_ends_what_came_after_or_is_held(reactor, inbox, clock):
    brain = Brain(*(Reply(text, topic="rent") for text in (RENT, "Pay the landlord", "Rent, please")))
    tasks = [Cron("bills", "Bills", "0 13 4,5 * *"), Cron("late", "Bills", "0 23 6-9 * *")]
    async with reactor(Agent("home", brain, triggers=tasks), policy=Policy()) as app:
        await clock.advance(at("2027-01-06 23:30") - clock.now())
        assert (await app.status()).held_count == 1
        await app.press(button(inbox.messages[0], "Done"))
        await clock.advance(3 * DAY)
    assert inbox.texts == [RENT, "Pay the landlord"]


async def test_done_on_a_merged_message_ends_each_of_its_matters(reactor, inbox, clock):
    async with reactor(Agent("home"), policy=Policy()) as app:
        for _ in range(2):
            await clock.advance(11 * HOUR)
            for text in (RENT, "A parcel waits"):
                await app.notify("home", text)
            await clock.advance(13 * HOUR)
            assert len(await app.done(inbox.messages[0].id)) == 2
        with pytest.raises(NotFound):
            await app.done("nothing like it")
    assert len(inbox.texts) == 1


async def test_same_as_marks_a_repeat_unless_it_is_more_urgent_or_names_nothing(reactor, inbox, clock):
    replies = [
        lambda wake: RENT,
        lambda wake: Reply("Your landlord wants his money", same_as=short_id(wake, RENT)),
        lambda wake: (
            f'{{"urgency": 3, "message": "Pay for the flat", "same_as": "[{short_id(wake, RENT)}]"}}'
        ),
        lambda wake: Reply("A parcel waits", same_as="m77"),
        lambda wake: Reply("Pay by tonight", urgency=4, same_as=short_id(wake, RENT)),
        lambda wake: Reply("Fire", urgency=5, same_as="m1"),
        lambda wake: Reply("Flood", urgency=5, same_as=short_id(wake, "Fire")),
    ]
    agent = Agent("home", lambda wake: replies.pop(0)(wake))
    async with reactor(agent, policy=Policy(min_gap=None)) as app:
        while replies:
            await app.emit("home", "Look")
            await clock.advance(10 * MINUTE)
        assert [item.flag for item in (await app.review()).items] == ["repeat", "repeat"]
    assert inbox.texts == [RENT, "A parcel waits", "Pay by tonight", "Fire", "Flood"]


async def test_same_as_keeps_other_words_for_a_done_matter_away(reactor, inbox, clock):
    async def think(wake):
        return Reply("Your landlord wants his money", same_as="m1") if inbox.texts else RENT

    async with reactor(Agent("home", think, triggers=[BILLS])) as app:
        await clock.advance(2 * HOUR)
        await app.done("m1")
        await clock.advance(6 * DAY)
    assert inbox.texts == [RENT]


@pytest.mark.parametrize(("pressed", "back"), [("15:00", "16:00"), ("21:30", "2027-01-05 07:00")])
async def test_later_brings_a_message_back_once_but_not_in_the_night(reactor, inbox, clock, pressed, back):
    async with reactor(Agent("home"), policy=Policy()) as app:
        await app.notify("home", RENT)
        await clock.advance(at(pressed) - clock.now())
        for _ in range(2):
            assert back[-5:] in await app.press(button(inbox.messages[0], "Later"))
        await clock.advance(DAY)
        await app.press(button(inbox.messages[1], "Done"))
        await app.notify("home", RENT)
        await app.idle()
    assert [(each.text, each.at) for each in inbox.messages] == [(RENT, at("12:00")), (RENT, at(back))]


async def test_done_takes_back_later(reactor, inbox, clock):
    async with reactor(Agent("home")) as app:
        await app.notify("home", RENT)
        await app.idle()
        for label in ("Later", "Done"):
            await app.press(button(inbox.messages[0], label))
        await clock.advance(DAY)
    assert list(map(undated, inbox.texts)) == [RENT]


async def test_a_replay_knows_what_was_done_and_when_the_person_was_away(reactor, inbox, clock):
    async with reactor(
        Agent("home", Brain(RENT, RENT, "A parcel"), triggers=[BILLS]), policy=Policy()
    ) as app:
        await clock.advance(2 * HOUR)
        await app.done("last")
        await app.away("3d")
        await clock.advance(2 * DAY)
        history = await instance_of(app).read(
            lambda tx: read_history(tx, "default", clock.now().timestamp(), 9)
        )
    replayed = replay(history, Policy(), at("12:00").tzinfo)
    assert [replayed[id].rule for id in sorted(replayed)] == ["allowed", "done", "away"]


@pytest.mark.parametrize(
    ("task", "reply", "expr", "days"),
    [
        ("Take your pill", None, "0 13 * * *", [4, 5, 6, 7, 8, 9, 10, 11]),
        ("Drink some water", None, "0 13-18 * * *", [4, 5, 6, 7, 8, 9, 10, 11]),
        ("Remind me to take my pill", "Time for your pill!", "0 13 * * *", [4, 5, 6, 7, 8, 9, 10, 11]),
        ("Which bin is it?", "The blue one goes out", "0 13 * * MON", [4, 11]),
        ("Check whether the rent is due", RENT, "0 13 * * *", [4]),
        ("Remind me to pay the rent if it is due", RENT, "0 13 * * *", [4]),
        ("- Look at the bills\n- Remind me to stretch", RENT, "0 13 * * *", [4]),
    ],
)
@pytest.mark.sqlite_only
async def test_done_ends_one_occasion_of_what_a_task_is_there_to_say(
    reactor, inbox, clock, task, reply, expr, days
):
    agent = Agent("home", reply and Brain(reply), triggers=[Cron("task", task, expr)])
    async with reactor(agent, policy=Policy()) as app:
        await clock.advance(70 * MINUTE)
        for _ in range(7):
            await app.done("last")
            await clock.advance(DAY)
    assert [message.at.day for message in inbox.messages if message.kind == "nudge"] == days


@pytest.mark.parametrize(
    ("again", "told"),
    [
        ({"text": "The disk is 82% full"}, False),
        ({"text": "The disk is 99% full"}, True),
        ({"text": "The disk is 83% full", "urgency": 4}, True),
        ({"text": "The disk is 81% full", "deadline": "18:00"}, True),
    ],
)
async def test_a_worse_reading_passes_what_is_done(reactor, inbox, clock, again, told):
    async with reactor(Agent("home"), policy=Policy()) as app:
        await app.emit("home", "The disk is 81% full", topic="disk")
        await app.idle()
        await app.done("last")
        await clock.advance(2 * DAY)
        await app.emit("home", topic="disk", **again)
        await app.idle()
    assert len(inbox.texts) == 1 + told


async def test_a_sink_that_comes_back_does_not_ring_for_what_is_done(reactor, inbox, clock):
    phone = Inbox(SinkError(retry_after=7200), name="phone")
    async with reactor(Agent("home"), sinks=[inbox, phone]) as app:
        await app.emit("home", "Smoke", urgency=5)
        await app.idle()
        await app.done("last")
        await clock.advance(DAY)
    assert (inbox.texts, phone.texts) == (["Smoke"], [])


async def test_words_after_done_pick_one_matter_of_a_merged_message(reactor, inbox, clock):
    async with reactor(Agent("home"), policy=Policy()) as app:
        await app.snooze()
        for text in (RENT, "The car tax is due"):
            await app.notify("home", text)
        await clock.advance(HOUR)
        for words in ("/done not yet", "/done due", "/done the Rent"):
            await app.hear(words, about=inbox.messages[0].id)
        await app.idle()
    assert ["several matters" in text for text in inbox.texts[1:3]] == [True, True]
    assert inbox.texts[3] == f'Done: "{RENT}".'
