"""An alarm arrives, and so does its end, on the default policy."""

import pytest

from reactor import Agent, Policy, Reply
from tests.support import DAY, HOUR, MINUTE, Brain, Inbox

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


@pytest.fixture
def home(reactor):
    return lambda engine=None, **options: reactor(
        Agent("home", engine), Agent("shed"), policy=Policy(), **options
    )


async def tell(app, clock, text, pause=MINUTE, **details):
    await app.emit("home", text, **details)
    await clock.advance(pause)


async def spend_the_quota(app, clock):
    for text in ("Parcel", "Rain", "Invoice", "Birthday"):
        await app.emit("shed", text)
        await clock.advance(HOUR)


@pytest.mark.parametrize("reply", [Reply("HEARTBEAT_OK but the cellar floods", urgency=5), None])
async def test_an_unsure_reply_at_urgency_five_is_sent(home, clock, inbox, reply):
    class Doubter(Brain):
        async def judge(self, text, wake):
            return False

    reply = reply or '{"urgency": 5, "message": "HEARTBEAT_OK but the cellar floods"}'
    async with home(Doubter(reply)) as app:
        await tell(app, clock, "Look")
    assert [(message.urgency, "floods" in message.text) for message in inbox.messages] == [(5, True)]


async def test_different_alarms_on_one_topic_all_arrive_and_each_only_once(home, clock, inbox):
    alarms = ["Smoke upstairs", "Water below", "Gas leak", "Freezer warm", "Window broken", "Power cut"]
    async with home() as app:
        for text in alarms * 2:
            await tell(app, clock, text, 0 * MINUTE, urgency=5, topic="house")
        await clock.advance(HOUR)
    assert [" ".join(inbox.texts).count(text) for text in alarms] == [1] * 6


@pytest.mark.parametrize("topic", ["site", None])
@pytest.mark.parametrize("reply", [None, "Credit balance is too low", ValueError(), ConnectionError()])
async def test_the_end_of_an_alarm_is_told_past_the_quota_whatever_the_engine_does(
    home, clock, inbox, topic, reply
):
    async with home(Brain(reply)) as app:
        await spend_the_quota(app, clock)
        await tell(app, clock, "The site is down", urgency=5, topic=topic)
        await tell(app, clock, "All is well again", urgency=2, topic=topic, resolves=True)
        assert inbox.texts[-1].startswith("All is well again")
        await tell(app, clock, "All is well again", urgency=2, topic=topic, resolves=True)
    assert sum("well again" in text for text in inbox.texts) == 1


async def test_the_end_of_an_alarm_is_told_while_the_agent_is_off_and_by_the_sink_of_alarms(
    home, clock, inbox
):
    pager = Inbox(name="pager")
    pager.min_urgency = 5
    async with home(Brain(), sinks=[inbox, pager]) as app:
        await app.disable("home")
        await tell(app, clock, "Down", urgency=5, topic="site")
        await tell(app, clock, "Up", topic="site", resolves=True)
    assert pager.texts == inbox.texts == ["Down", "Up"]


@pytest.mark.parametrize(("after", "arrives"), [(10 * MINUTE, "23:10"), (3 * HOUR, "07:00")])
async def test_the_end_of_an_alarm_wakes_nobody_who_has_gone_back_to_sleep(
    home, clock, inbox, after, arrives
):
    clock.jump(11 * HOUR)
    async with home() as app:
        await tell(app, clock, "Down", after, urgency=5, topic="site")
        await tell(app, clock, "Up", DAY, topic="site", resolves=True)
    assert [f"{message.at:%H:%M}" for message in inbox.messages] == ["23:00", arrives]


async def test_the_end_of_an_alarm_uses_none_of_the_quota(home, clock, inbox):
    async with home() as app:
        await tell(app, clock, "Down", urgency=5, topic="site")
        await tell(app, clock, "Up", HOUR, topic="site", resolves=True)
        await spend_the_quota(app, clock)
    assert inbox.texts == ["Down", "Up", "Parcel", "Rain", "Invoice"]


@pytest.mark.parametrize("topic", ["site", None])
@pytest.mark.parametrize("resolves", [True, False])
@pytest.mark.parametrize("urgency", [3, 5])
@pytest.mark.parametrize(
    "words", [("down", "up"), ("The NAS is offline", "NAS is back"), ("网站故障", "网站恢复")]
)
@pytest.mark.sqlite_only
async def test_after_down_and_up_down_is_news(home, clock, inbox, words, urgency, resolves, topic):
    down, up = words
    pause = 10 * MINUTE if urgency == 5 else HOUR
    async with home() as app:
        await tell(app, clock, down, pause, urgency=urgency, topic=topic)
        await tell(app, clock, up, pause, topic=topic, resolves=resolves)
        await tell(app, clock, down, pause, urgency=urgency, topic=topic)
        await tell(app, clock, down, 3 * HOUR, urgency=urgency, topic=topic)
    assert inbox.texts.count(down) == 2
    assert inbox.texts[-1].endswith(down)


@pytest.mark.parametrize("between", ["The printer is offline", "Disk 2 is full", "Disk 1 is still full"])
async def test_other_news_in_between_does_not_make_a_repeat_news(home, clock, inbox, between):
    async with home() as app:
        for text in ("Disk 1 is full", between, "Disk 1 is full"):
            await tell(app, clock, text, HOUR)
    assert inbox.texts == ["Disk 1 is full", between]
