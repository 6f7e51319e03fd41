import pytest

from reactor import Agent, Message, Recipient
from reactor.delivery.buttons import buttons_for
from tests.support import HOUR, Inbox, at

pytestmark = pytest.mark.anyio


def data_of(message):
    return {label: data for row in buttons_for(message) for label, data in row}


@pytest.mark.parametrize(
    ("kind", "topic", "labels"),
    [
        (
            "nudge",
            "冷" * 200,
            [["Useful", "Noise", "Too late"], ["Snooze 1h", "Mute topic"], ["Done", "Later"]],
        ),
        ("nudge", None, [["Useful", "Noise", "Too late"], ["Snooze 1h"], ["Done", "Later"]]),
        ("reminder", None, [["Done", "Later"]]),
        ("answer", None, []),
        ("digest", "news", [["Useful", "Noise", "Too late"]]),
        ("notice", None, []),
        ("review", None, []),
    ],
)
def test_a_message_gets_the_buttons_that_suit_its_kind(kind, topic, labels):
    message = Message(
        id="m" * 18, recipient="me", text="x", urgency=3, at=at("12:00"), kind=kind, topic=topic
    )
    assert [[label for label, _ in row] for row in buttons_for(message)] == labels
    assert all(len(data.encode()) <= 64 for data in data_of(message).values())


async def test_the_buttons_snooze_and_mute(reactor, inbox, clock):
    async with reactor(Agent("home")) as app:
        await app.emit("home", "Disk at 80%", topic="disk")
        await app.idle()
        data = data_of(inbox.messages[0])
        assert await app.press(data["Too late"]) == "Rated: too late."
        assert "until 13:00" in await app.press(data["Snooze 1h"])
        assert 'Muted "disk"' in await app.press(data["Mute topic"])
        await app.emit("home", "Disk at 81%", topic="disk")
        await app.emit("home", "A parcel", topic="post")
        await app.idle()
        assert inbox.texts == ["Disk at 80%"]
        await clock.advance(HOUR)
        assert inbox.texts == ["Disk at 80%", "A parcel (from Mon 12:00)"]


async def test_a_press_with_bad_data_or_on_anothers_message_does_nothing(reactor, inbox):
    async with reactor(Agent("home"), recipients=[Recipient("guest", sinks=[Inbox()])]) as app:
        await app.emit("home", "No topic here")
        await app.idle()
        id, journal = inbox.messages[0].id, app.journal()
        bad = [None, 7, "", ":", "noise", "noise:m", f"mute:{id}", f"other:{id}", "noise:\0", "noise:\ud800"]
        answers = [await app.press(data) for data in [*bad, "noise:" + "m" * 10_000]]
        answers += [await app.press(d, recipient="guest") for d in data_of(inbox.messages[0]).values()]
        journal.close()
        assert set(answers) == {"This button no longer works."}
        assert [line async for line in journal] == []
