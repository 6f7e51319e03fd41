import json
from dataclasses import replace

import pytest

from reactor import Agent, Cron, Escalation, SinkError
from reactor.sinks import File
from tests.support import HOUR, MINUTE, NO_LEVERS, Brain, Inbox, at

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


def cards(message):
    return [(item.text, item.urgency, item.topic, item.data) for item in message.items]


class Refusing(Inbox):
    """Keeps each message, and refuses it."""

    async def send(self, message):
        self.messages.append(message)
        raise SinkError("down")


async def test_items_follow_the_text_and_are_the_same_after_a_restart(reactor, clock, inbox):
    down = Refusing()
    async with reactor(Agent("home"), Agent("bank"), sinks=[down]) as app:
        await app.snooze("1h")
        parcel = await app.notify("home", "A parcel", data=[1, "é"])
        await app.emit("bank", "The rent is due", topic="rent", urgency=4, data={"eur": 900})
        await clock.advance(MINUTE)
        await app.notify("home", "A letter")
        await clock.advance(HOUR)
    async with reactor(Agent("home"), Agent("bank")):
        await clock.advance(HOUR)
    [message] = inbox.messages
    assert message.items == down.messages[0].items
    assert cards(message) == [
        ("The rent is due", 4, "rent", {"eur": 900}),
        ("A parcel", 3, None, [1, "é"]),
        ("A letter", 3, None, None),
    ]
    assert message.text.splitlines() == [f"• {each.text} (from {each.at:%a %H:%M})" for each in message.items]
    assert (message.items[1].id, message.items[0].agent) == (parcel.id, "bank")
    assert message in {message}


async def test_a_reply_has_the_data_of_its_latest_event_and_a_digest_has_none(reactor, clock, inbox):
    report = Cron("report", "Report", "30 12 * * *", speak="always")
    app = reactor(Agent("home", Brain("It is thawing", "Sunny"), triggers=[report]))
    for data in ({"celsius": -9}, {"celsius": -2}, None):
        await app.emit("home", "A reading", topic="freezer", data=data)
    async with app:
        await clock.advance(HOUR)
    assert list(map(cards, inbox.messages)) == [
        [("It is thawing", 3, "freezer", {"celsius": -2})],
        [("Sunny", 3, None, None)],
    ]


async def test_merged_alarms_and_their_repeats_have_an_item_each(reactor, clock, inbox):
    policy = replace(NO_LEVERS, escalate=Escalation(every="30m", times=1))
    async with reactor(Agent("home"), policy=policy) as app:
        for number in range(5):
            await app.emit("home", f"Host {number} is down", topic=f"h{number}", urgency=5, data=number)
            await app.idle()
        await clock.advance(HOUR)
    found = [[item.data for item in message.items] for message in inbox.messages]
    assert found[:4] == [[0], [1], [2], [3, 4]]
    assert [sorted(each) for each in found[4:]] == [[0, 1, 2, 3, 4]]


async def test_what_an_outage_merges_has_the_items_that_have_not_expired(reactor, clock, inbox):
    async with reactor(Agent("home"), sinks=[Refusing()]) as app:
        await app.notify("home", "A parcel", data=1)
        await app.notify("home", "The bus is near", data=2, expires_at=at("12:05"))
        await app.notify("home", "A letter", data=3)
    clock.jump(HOUR)
    await reactor(Agent("home")).tick()
    assert [[item.data for item in message.items] for message in inbox.messages] == [[1, 3]]


async def test_a_review_has_the_items_that_it_lists_at_every_sink(reactor, clock, inbox):
    late = Inbox(SinkError("down"), name="late")
    async with reactor(Agent("home"), sinks=[inbox, late], policy=replace(NO_LEVERS, min_urgency=4)) as app:
        await app.notify("home", "A bird", urgency=2, data="robin")
        await app.notify("home", "A leaf", urgency=1)
        await app.notify("home", "A parcel", urgency=3)
        await app.send_review()
        await clock.advance(MINUTE)
    assert cards(inbox.messages[0]) == [("A parcel", 3, None, None), ("A bird", 2, None, "robin")]
    assert late.messages == inbox.messages


async def test_a_senders_data_stays_out_of_the_file_and_of_a_repr(reactor, inbox, tmp_path):
    async with reactor(Agent("home"), sinks=[inbox, File(tmp_path / "out")]) as app:
        await app.emit("home", "A parcel", data={"pin": "hunter2"})
        await app.idle()
    line = (tmp_path / "out").read_text()
    assert json.loads(line)["text"] == "A parcel" and inbox.messages[0].items[0].data == {"pin": "hunter2"}
    assert "hunter2" not in line + repr(inbox.messages)
