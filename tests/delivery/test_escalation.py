"""An alarm repeats until someone answers."""

import pytest

from reactor import Agent, ConfigError, Escalation, Policy, SinkError
from reactor.delivery.buttons import buttons_for
from tests.support import DAY, HOUR, MINUTE, Inbox

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


@pytest.fixture
def siren():
    return Inbox(name="siren")


@pytest.fixture
def escalating(reactor, inbox, siren):
    def make(**options):
        policy = Policy(escalate=Escalation(every="10m", times=3, then="siren"))
        return reactor(Agent("home"), **{"sinks": [inbox, siren], "policy": policy} | options)

    return make


def times(sink):
    return [f"{message.at:%H:%M}" for message in sink.messages]


def button(message, label):
    return next(data for row in buttons_for(message) for each, data in row if each == label)


async def test_an_alarm_repeats_at_night_and_then_goes_to_the_further_sink(escalating, inbox, siren, clock):
    async with escalating() as app:
        await app.notify("home", "A parcel", urgency=4)
        await clock.advance(11 * HOUR)
        await app.away("1d")
        await app.emit("home", "Smoke", urgency=5)
        await clock.advance(2 * DAY)
        assert (await app.rate(inbox.messages[2].id, "useful"))[0].id in [
            each.id for each in (await app.why(inbox.messages[1].id)).nudges
        ]
        assert [each.text for each in await app.unrated()] == ["A parcel"]
    assert (times(inbox), times(siren)) == (["12:00", "23:00", "23:10", "23:20", "23:30"], ["23:40"])
    assert inbox.texts[3].startswith("Smoke (from Mon 23:00)\nRepeat 2 of 3.")
    assert siren.texts == ["Smoke (from Mon 23:00)\nNobody has answered this alarm."]
    assert {(each.kind, each.urgency) for each in inbox.messages[1:]} == {("nudge", 5)}
    assert len({each.id for each in inbox.messages}) == 5


async def test_it_is_off_unless_set(reactor, inbox, clock):
    async with reactor(Agent("home"), policy=Policy()) as app:
        await app.emit("home", "Smoke", urgency=5)
        await clock.advance(DAY)
        assert await app.acknowledge(inbox.messages[0].id) == 0
    assert inbox.texts == ["Smoke"]


ANSWERS = {
    "the first message": lambda app, sent: app.acknowledge(sent[0].id),
    "a repeat": lambda app, sent: app.acknowledge(sent[1].id),
    "all": lambda app, sent: app.acknowledge(),
    "done": lambda app, sent: app.done(sent[1].id),
    "seen": lambda app, sent: app.press(button(sent[1], "Seen")),
    "any button": lambda app, sent: app.press(button(sent[0], "Useful")),
    "a reply": lambda app, sent: app.hear("on my way", about=sent[1].id),
    "resolve": lambda app, sent: app.resolve("fire"),
    "an all-clear": lambda app, sent: app.emit("home", "Clear", topic="fire", resolves=True),
}


@pytest.mark.parametrize("answer", ANSWERS)
async def test_an_answer_or_the_end_of_the_alarm_stops_it(escalating, inbox, siren, clock, answer):
    async with escalating() as app:
        await app.emit("home", "Smoke", urgency=5, topic="fire")
        await clock.advance(15 * MINUTE)
        await ANSWERS[answer](app, inbox.messages)
        await clock.advance(DAY)
    assert sum(text.startswith("Smoke") for text in inbox.texts) == 2 and not siren.messages


@pytest.mark.parametrize("end", [{"text": "It is over", "resolves": True}, {"text": "The site is up again"}])
async def test_an_alarm_with_no_topic_stops_at_its_all_clear(escalating, inbox, clock, end):
    async with escalating() as app:
        await app.emit("home", "The site is down", urgency=5)
        await clock.advance(5 * MINUTE)
        await app.emit("home", **end)
        await clock.advance(DAY)
    assert inbox.texts == ["The site is down", end["text"]]


async def test_answering_one_alarm_leaves_another_and_those_left_ring_together(escalating, inbox, clock):
    async with escalating() as app:
        for text in ("Smoke", "Flood", "Burglar"):
            await app.emit("home", text, urgency=5, topic="house")
            await clock.advance(MINUTE)
        assert await app.acknowledge(inbox.messages[1].id) == 1
        await clock.advance(10 * MINUTE)
        assert await app.acknowledge(inbox.messages[3].id) == 2
        await clock.advance(DAY)
    [repeat] = inbox.texts[3:]
    assert "Smoke" in repeat and "Burglar" in repeat and "Flood" not in repeat


async def test_a_storm_is_repeated_in_few_and_short_messages(escalating, inbox, siren, clock):
    async with escalating() as app:
        for number in range(60):
            await app.emit("home", f"Host web-{number} is down", urgency=5, topic=f"web-{number}")
            await clock.advance(MINUTE / 6)
        await clock.advance(DAY)
    repeats = [text for text in inbox.texts + siren.texts if "Repeat" in text or "Nobody" in text]
    assert len(repeats) <= 10 and max(map(len, inbox.texts)) < 4000
    assert all(f"web-{number} is down" in "".join(siren.texts) for number in range(60))


@pytest.mark.parametrize(("seen", "repeats", "further"), [(True, 0, 0), (False, 3, 1)])
async def test_an_alarm_that_keeps_coming_is_escalated_once(
    escalating, inbox, siren, clock, seen, repeats, further
):
    async with escalating() as app:
        for number in range(24):
            await app.emit("home", "Smoke", urgency=5)
            await app.idle()
            if seen and not number:
                await app.acknowledge()
            await clock.advance(HOUR / 2)
    assert (sum("Repeat" in text for text in inbox.texts), len(siren.texts)) == (repeats, further)


async def test_it_goes_on_after_a_restart_with_one_repeat_for_the_time_between(
    escalating, inbox, siren, clock
):
    async with escalating() as app:
        await app.emit("home", "Smoke", urgency=5)
        await clock.advance(15 * MINUTE)
    await clock.advance(45 * MINUTE)
    async with escalating():
        await clock.advance(DAY)
    assert (times(inbox), times(siren)) == (["12:00", "12:10", "13:00", "13:10"], ["13:20"])


async def test_a_sender_that_repeats_itself_does_not_start_the_count_again(escalating, inbox, siren, clock):
    policy = Policy(escalate=Escalation(every="40m", times=2, then="siren"))
    async with escalating(policy=policy) as app:
        for _ in range(3):
            await app.emit("home", "Smoke", urgency=5)
            await clock.advance(61 * MINUTE)
    assert times(siren) == ["14:42"]


async def test_an_alarm_that_comes_again_after_an_answer_is_repeated_again(escalating, inbox, siren, clock):
    async with escalating() as app:
        await app.emit("home", "Smoke", urgency=5)
        await app.idle()
        await app.acknowledge()
        await clock.advance(2 * HOUR)
        await app.emit("home", "Smoke", urgency=5)
        await clock.advance(HOUR)
    assert times(siren) == ["14:40"]


async def test_the_further_sink_takes_an_alarm_at_once_if_the_first_is_down(escalating, inbox, siren, clock):
    inbox.faults = [SinkError()] * 1000
    async with escalating() as app:
        await app.emit("home", "Smoke", urgency=5)
        await clock.advance(MINUTE)
        assert siren.texts == ["Smoke"]
        await clock.advance(24 * MINUTE)
        await app.acknowledge()
        inbox.faults.clear()
        await clock.advance(HOUR)
    assert [text[:5] for text in inbox.texts] == ["Smoke"]


async def test_repeats_wait_until_the_alarm_has_arrived(reactor, inbox, clock):
    inbox.faults = [SinkError(retry_after=3590)]
    async with reactor(Agent("home"), policy=Policy(escalate=Escalation(times=2))) as app:
        await app.emit("home", "Smoke", urgency=5)
        await clock.advance(DAY)
    assert times(inbox) == ["12:00", "13:10", "13:20"]


async def test_replicas_never_double_a_repeat(escalating, postgres_url, inbox, siren, clock):
    async with escalating(store=postgres_url) as one, escalating(store=postgres_url) as other:
        await one.emit("home", "Smoke", urgency=5)
        for _ in range(50):
            await clock.advance(MINUTE)
            await one.idle()
            await other.idle()
    assert (len(inbox.messages), len(siren.messages)) == (4, 1)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"then": "sirne"}, "there are: inbox"),
        ({"then": "inbox"}, "the only one"),
        ({"every": "often"}, "every must be"),
        ({"times": 0}, "does nothing"),
    ],
)
@pytest.mark.sqlite_only
def test_a_setting_that_cannot_work_is_refused(reactor, options, complaint):
    with pytest.raises(ConfigError, match=complaint):
        reactor(policy=Policy(escalate=Escalation(**options)))


async def test_status_shows_the_alarm_and_seen_stops_it_in_reply_to_any_message(escalating, inbox, clock):
    async with escalating() as app:
        await app.emit("home", "Smoke", urgency=5)
        await app.idle()
        await app.hear("/status")
        await app.idle()
        await app.hear("/seen", about=inbox.messages[1].id)
        await clock.advance(DAY)
    assert inbox.texts[1].startswith('An alarm waits for your answer: "Smoke"')
    assert inbox.texts[2:] == ["Seen. 1 alarm will not be repeated."]


@pytest.mark.parametrize("topic", ["gas", None])
async def test_later_says_when_the_alarm_has_ended_meanwhile(escalating, inbox, clock, topic):
    async with escalating() as app:
        await app.emit("home", "Gas leak", urgency=5, topic=topic)
        await app.idle()
        await app.press(button(inbox.messages[0], "Later"))
        await app.emit("home", "All clear", resolves=True, topic=topic)
        await clock.advance(DAY)
    assert inbox.texts == ["Gas leak", "All clear", "Gas leak\nThis has been resolved since."]
