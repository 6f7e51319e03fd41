"""An alarm arrives, and so does its end, on the default policy."""

import pytest

from reactor import Agent, Policy, Reply, SinkError
from reactor.sinks import Console, File
from tests.support import DAY, HOUR, MINUTE, Brain, Inbox, undated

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
        await tell(
            app, clock, down, DAY, urgency=urgency, topic=topic
        )  # a topic's third message waits a night
    assert [undated(text) for text in inbox.texts].count(down) == 2
    assert undated(inbox.texts[-1]).endswith(down)


@pytest.mark.parametrize(
    "between", ["The printer is offline", "Disk 2 is full", "Disk 1 is full of logs and mail"]
)
async def test_other_news_in_between_does_not_make_a_repeat_news(home, clock, inbox, between):
    async with home() as app:
        for text in ("Disk 1 is full", between, "Disk 1 is full"):
            await tell(app, clock, text, HOUR)
    assert inbox.texts == ["Disk 1 is full", between]


@pytest.mark.parametrize("topic", ["db", None])
@pytest.mark.parametrize(
    ("text", "told"),
    [("db is up again", True), ("db is still not up", False), ("Milk is back in stock", False)],
)
async def test_the_end_of_an_alarm_in_plain_words_passes_the_quota_once(
    home, clock, inbox, topic, text, told
):
    async with home() as app:
        await spend_the_quota(app, clock)
        await tell(app, clock, "db is down", urgency=5, topic=topic)
        for words in (text, "db is OK now"):
            await tell(app, clock, words, urgency=2, topic=topic)
    assert inbox.texts[5:] == [text if told else "db is OK now"]


@pytest.mark.parametrize("topic", ["db", None])
@pytest.mark.parametrize("outage", [30 * MINUTE, 5 * HOUR])
async def test_news_that_waited_for_the_engine_is_not_the_last_word_after_an_alarm(
    home, clock, inbox, topic, outage
):
    mended = clock.now() + outage

    def think(wake):
        if clock.now() < mended:
            raise ConnectionError
        return wake.events[0].text

    async with home(think) as app:
        for text, urgency in (("db DOWN", 5), ("db up", 4), ("db DOWN", 5)):
            await tell(app, clock, text, 10 * MINUTE, urgency=urgency, topic=topic)
        await clock.advance(8 * HOUR)
    assert [message.text for message in inbox.messages if message.kind == "nudge"][-1].endswith("db DOWN")


async def test_an_alarm_that_a_sink_brings_late_at_night_is_followed_by_its_end(home, clock, inbox):
    clock.jump(11 * HOUR)
    inbox.faults += [SinkError(retry_after=3 * 3600)]
    async with home() as app:
        await tell(app, clock, "Down", HOUR, urgency=5, topic="site")
        await tell(app, clock, "Up", 2 * HOUR, topic="site", resolves=True)
    assert inbox.texts == ["Down (from Mon 23:00)", "Up (from Tue 00:00)"]


async def test_an_alarm_in_a_log_file_is_still_tried_on_the_phone(home, clock, inbox, tmp_path):
    inbox.faults += [SinkError(permanent=True)] * 5
    async with home(sinks=[Console(), File(tmp_path / "log"), inbox]) as app:
        await tell(app, clock, "Fire", 10 * MINUTE, urgency=5)
    assert inbox.texts == ["Fire"]
