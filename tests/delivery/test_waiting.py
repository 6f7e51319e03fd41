"""What a sink's outage has held up."""

import pytest

from reactor import Agent, Cron, SinkError
from tests.support import HOUR, MINUTE, Inbox, undated

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


class Phone(Inbox):
    down = True

    def __init__(self, refuses=lambda text: False):
        super().__init__(name="phone")
        self.refuses, self.tried = refuses, []

    async def send(self, message):
        self.tried.append(message)
        if self.down or self.refuses(message.text):
            raise SinkError("refused", permanent=not self.down)
        await super().send(message)


async def recover(phone, clock):
    await clock.advance(HOUR)
    phone.down = False
    await clock.advance(10 * MINUTE)


async def test_it_goes_as_one_message_apart_from_alarms_and_without_what_has_expired(reactor, clock):
    phone = Phone()
    agent = Agent("home", triggers=[Cron("report", "Report", "5 12 * * *", speak="always")])
    async with reactor(agent, sinks=[phone]) as app:
        await app.notify("home", "Leave for the train", expires_at="12:30")
        parcel = await app.notify("home", "Parcel")
        await app.notify("home", "Fire", urgency=5, expires_at="12:30")
        await app.remind("Call the vet", "12:10")
        await recover(phone, clock)
        assert phone.texts == [
            "Fire (from Mon 12:00)",
            "• Call the vet (from Mon 12:10)\n• Parcel (from Mon 12:00)\n• Report (from Mon 12:05)",
        ]
        assert [(item.text, item.flag) for item in (await app.review()).items] == [
            ("Leave for the train", "expired")
        ]
        merged = phone.messages[1].id
        assert parcel.id in [nudge.id for nudge in (await app.why(merged)).nudges]
        assert "Parcel" in [each.text for each in await app.rate(merged, "useful")]
        assert (await app.status()).sinks == []


async def test_a_merged_message_has_one_id_for_as_long_as_it_has_the_same_parts(reactor, clock):
    phone = Phone()
    async with reactor(Agent("home"), sinks=[phone]) as app:
        for text in "ABC":
            await app.notify("home", text)
            await clock.advance(HOUR)
    pairs = {(message.id, undated(message.text)) for message in phone.tried}
    assert len(pairs) == len({id for id, _ in pairs}) == len({text for _, text in pairs}) == 5


@pytest.mark.parametrize(
    ("refuses", "arrives"),
    [
        (lambda text: "•" in text, "ABCD"),
        (lambda text: "B" in text, "ACD"),
        (lambda text: "D" in text, "ABC"),
    ],
)
async def test_if_the_sink_refuses_that_it_is_tried_in_parts(reactor, clock, refuses, arrives):
    phone = Phone(refuses)
    async with reactor(Agent("home"), sinks=[phone]) as app:
        for text in "ABCD":
            await app.notify("home", text)
        await recover(phone, clock)
    assert [letter for letter in undated("".join(phone.texts)) if letter.isalpha()] == list(arrives)


async def test_a_long_queue_fits_one_message_and_the_rest_is_in_the_review(reactor, clock):
    phone = Phone()
    async with reactor(Agent("home"), sinks=[phone]) as app:
        for number in range(40):
            await app.notify("home", f"Item {number} " + "word " * 100)
        await recover(phone, clock)
        rest = (await app.review()).items
    [text] = phone.texts
    assert (len(text) < 8200, text.count("• ") + len(rest)) == (True, 40)


async def test_what_another_sink_has_delivered_is_not_listed_as_expired(reactor, clock, inbox):
    phone = Phone()
    async with reactor(Agent("home"), sinks=[phone, inbox]) as app:
        await app.notify("home", "Leave for the train", expires_at="12:20")
        await clock.advance(30 * MINUTE)
        phone.down = False
        await clock.advance(HOUR)
        assert (phone.texts, inbox.texts, (await app.review()).items) == ([], ["Leave for the train"], [])


async def test_a_storm_of_alarms_that_waited_is_one_message_in_their_order(reactor, clock):
    phone = Phone()
    async with reactor(Agent("home"), sinks=[phone]) as app:
        for _ in range(2):
            await app.emit("home", "Down", topic="host", urgency=5)
            await clock.advance(HOUR)
            await app.emit("home", "Up", topic="host", resolves=True)
            await clock.advance(HOUR)
        await recover(phone, clock)
    assert [undated(text) for text in phone.texts] == ["• Down\n• Up\n• Down\n• Up"]


async def test_what_an_engine_adds_cannot_make_a_sink_refuse_an_alarm(reactor):
    phone = Phone(lambda text: len(text) > 1000)
    phone.down = False
    async with reactor(Agent("home", lambda wake: "Well. " * 300), sinks=[phone]) as app:
        await app.emit("home", "Smoke in the kitchen", urgency=5)
        await app.idle()
    assert phone.texts == [f"Smoke in the kitchen\n(reactor why {phone.messages[0].id})"]
