import pytest

from reactor import Agent, Budget, ConfigError, Policy, SinkError
from tests.support import DAY, HOUR, MINUTE, SECOND, Brain, Inbox, at, lines, undated

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


async def test_each_sink_retries_on_its_own_in_order_without_waking_the_agent_again(reactor, clock, inbox):
    flaky, brain = Inbox(OSError("down"), SinkError("down"), name="flaky"), Brain("One", "Two")
    async with reactor(Agent("home", brain), sinks=[flaky, inbox]) as app:
        for _ in range(2):
            await app.emit("home", "Go")
            await app.idle()
        await clock.advance(14 * SECOND)
        assert (flaky.texts, inbox.texts) == ([], ["One", "Two"])
        await clock.advance(SECOND)
    assert (flaky.messages, len(brain.wakes)) == (inbox.messages, 2)


async def test_retry_after_is_honoured_across_a_restart(reactor, clock):
    sink = Inbox(SinkError("slow down", retry_after=600))
    async with reactor(Agent("home"), sinks=[sink]) as app:
        await app.emit("home", "Parcel")
        await app.idle()
    async with reactor(Agent("home"), sinks=[sink]) as app:
        journal = app.journal()
        await clock.advance(HOUR)
    assert [line.at for line in await lines(journal, "message_delivered")] == [at("12:10")]


async def test_an_alarm_overtakes_a_message_that_keeps_failing(reactor, clock):
    sink = Inbox(SinkError(retry_after=3600))
    async with reactor(Agent("home"), sinks=[sink]) as app:
        await app.emit("home", "Parcel")
        await clock.advance(MINUTE)
        await app.emit("home", "Fire", urgency=5)
        await app.idle()
    assert sink.texts[0] == "Fire"


async def test_a_permanent_failure_lets_the_next_message_through(reactor, clock):
    sink = Inbox(SinkError("refused", permanent=True))
    async with reactor(Agent("home"), sinks=[sink]) as app:
        await app.emit("home", "One")
        await app.emit("home", "Two")
        await clock.advance(HOUR)
    assert sink.texts == ["Two"]


async def test_a_send_that_hangs_is_cut_off_and_tried_again(reactor, clock, inbox):
    class Hanging:
        hangs = True

        async def send(self, message):
            if self.hangs:
                self.hangs = False
                await clock.sleep(DAY)
            await inbox.send(message)

    async with reactor(Agent("home"), sinks=[Hanging()]) as app:
        await app.emit("home", "Parcel")
        await clock.advance(2 * MINUTE)
    assert inbox.texts == ["Parcel"]


async def test_what_waited_for_a_sink_that_was_replaced_goes_to_the_new_one(reactor, clock, inbox):
    async with reactor(Agent("home"), sinks=[Inbox(SinkError(), name="old")]) as app:
        await app.emit("home", "Parcel")
        await app.idle()
    async with reactor(Agent("home")):
        await clock.advance(MINUTE)
    assert inbox.texts[0] == "Parcel"


async def test_an_alarm_does_not_inherit_the_back_off_of_a_send_that_was_under_way(reactor, clock, inbox):
    class Slow:
        async def send(self, message):
            if message.text == "Parcel":
                await clock.sleep(10)
                raise SinkError(retry_after=3600)
            await inbox.send(message)

    async with reactor(Agent("home"), sinks=[Slow()]) as app:
        await app.emit("home", "Parcel")
        await clock.advance(SECOND)
        await app.emit("home", "Fire", urgency=5)
        await clock.advance(9 * SECOND)
        assert inbox.texts == ["Fire"]


@pytest.mark.parametrize("retry_after", ["30", -1, float("nan"), None])
async def test_a_retry_after_that_makes_no_sense_gets_the_usual_back_off(reactor, clock, retry_after):
    sink = Inbox(SinkError(retry_after=retry_after))
    async with reactor(Agent("home"), sinks=[sink]) as app:
        await app.emit("home", "Parcel")
        await clock.advance(4 * SECOND)
        assert sink.texts == []
        await clock.advance(SECOND)
        assert sink.texts == ["Parcel"]


def routed(*faults, **options):
    sink = Inbox(*faults)
    vars(sink).update(options)
    return sink


async def test_a_sink_takes_only_its_own_urgencies(reactor, inbox):
    pager = routed(name="pager", min_urgency=5)
    async with reactor(Agent("home"), sinks=[pager, inbox]) as app:
        for text, urgency in (("Parcel", 4), ("Fire", 5)):
            await app.emit("home", text, urgency=urgency)
            await app.idle()
    assert (pager.texts, inbox.texts) == (["Fire"], ["Parcel", "Fire"])


async def test_what_no_sink_takes_waits_for_the_review_which_one_must_take(reactor):
    pager = routed(min_urgency=5)
    async with reactor(Agent("home"), sinks=[pager]) as app:
        await app.emit("home", "Parcel", urgency=4)
        await app.idle()
        await app.send_review()
        await app.idle()
    assert [(message.kind, "Parcel" in message.text) for message in pager.messages] == [("review", True)]


async def test_a_fallback_takes_over_the_queue_of_a_failing_sink_and_nothing_arrives_twice(reactor, clock):
    main, spare = Inbox(*[SinkError()] * 4, name="main"), routed(name="spare", fallback_for="main")
    async with reactor(Agent("home"), sinks=[main, spare]) as app:
        for text in ("One", "Two"):
            await app.emit("home", text)
        await clock.advance(14 * SECOND)
        assert spare.texts == []
        await clock.advance(HOUR)
        await app.emit("home", "Three")
        await clock.advance(HOUR)
    assert (main.texts, spare.texts) == (["Three"], ["One", "Two"])


async def test_an_alarm_goes_to_the_fallback_at_the_first_failure(reactor):
    spare = routed(name="spare", fallback_for="main")
    async with reactor(Agent("home"), sinks=[Inbox(SinkError(), name="main"), spare]) as app:
        await app.emit("home", "Fire", urgency=5)
        await app.idle()
    assert spare.texts == ["Fire"]


async def test_a_failure_for_good_is_told_once_through_another_sink(reactor, inbox):
    broken = Inbox(*[SinkError("blocked", permanent=True)] * 2, name="phone")
    async with reactor(Agent("home"), sinks=[broken, inbox]) as app:
        for text in ("One", "Two"):
            await app.emit("home", text)
            await app.idle()
        assert [(each.sink, each.failed) for each in (await app.status()).sinks] == [("phone", 2)]
        assert await app.retry(inbox.messages[0].id) == 1
        assert await app.retry() == 0
        await app.idle()
        assert (await app.status()).sinks == []
    assert broken.texts == ["One"]
    assert inbox.texts == [
        "One",
        "The sink 'phone' failed for good: blocked\nOnce it is mended: reactor retry",
        "Two",
    ]


async def test_what_reached_nobody_waits_in_the_review_until_it_is_retried(reactor):
    sink = Inbox(SinkError("blocked", permanent=True))
    async with reactor(Agent("home"), sinks=[sink]) as app:
        await app.emit("home", "Parcel")
        await app.idle()
        assert [item.flag for item in (await app.review()).items] == ["not delivered"]
        assert await app.retry() == 1
        await app.idle()
        assert (sink.texts, (await app.review()).items) == (["Parcel"], [])


async def test_a_sink_that_stays_down_is_given_up_after_four_days(reactor, clock):
    async with reactor(Agent("home"), sinks=[Inbox(*[SinkError(retry_after=3 * 3600)] * 99)]) as app:
        await app.emit("home", "Parcel")
        await clock.advance(4 * DAY - HOUR)
        assert (await app.status()).sinks[0].failed == 0
        await clock.advance(HOUR)
        assert (await app.status()).sinks[0].failed == 1


@pytest.mark.parametrize(("other", "says"), [("mian", "there are: main"), ("main", "for each other")])
def test_a_fallback_must_name_another_sink(reactor, other, says):
    with pytest.raises(ConfigError, match=says):
        reactor(sinks=[routed(name="main", fallback_for=other)])


async def test_a_sink_that_recovers_at_night_waits_for_the_morning_except_with_an_alarm(
    reactor, clock, inbox
):
    class Patchy:
        async def send(self, message):
            if clock.now() < at("2027-01-05 03:00"):
                raise SinkError(retry_after=3600)
            await inbox.send(message)

    async with reactor(Agent("home"), sinks=[Patchy()], policy=Policy()) as app:
        await app.emit("home", "Parcel")
        await clock.advance(16 * HOUR)
        await app.emit("home", "Fire", urgency=5)
        await clock.advance(3 * HOUR - SECOND)
        assert inbox.texts == ["Fire"]
        await clock.advance(SECOND)
        assert inbox.texts == ["Fire", "Parcel (from Mon 12:00)"]


class Choosy(Inbox):
    """Refuses everything until a time, and what starts with "Odd" for ever."""

    def __init__(self, clock, until, error, name="inbox"):
        super().__init__(name=name)
        self.now, self.until, self.error, self.tries = clock.now, at(until), error, []

    async def send(self, message):
        self.tries.append(self.now())
        if self.now() < self.until or message.text.startswith("Odd"):
            raise self.error
        await super().send(message)


@pytest.mark.parametrize("permanent", [False, True])
@pytest.mark.parametrize(("odd", "good"), [(3, 3), (5, 5), (5, 3), (3, 5)])
async def test_no_refused_message_holds_up_a_later_one(reactor, clock, odd, good, permanent):
    sink = Choosy(clock, "00:00", SinkError(permanent=permanent))
    async with reactor(Agent("home"), sinks=[sink]) as app:
        for text in ("Odd one", "Odd two"):
            await app.emit("home", text, urgency=odd)
        for text, pause in (("One", 12 * MINUTE), ("Two", HOUR), ("Three", HOUR)):
            await clock.advance(pause)
            await app.emit("home", text, urgency=good)
            await app.idle()
            assert sink.texts[-1] == text


async def test_what_queued_in_an_outage_keeps_its_order(reactor, clock):
    sink = Choosy(clock, "12:47", SinkError())
    async with reactor(Agent("home"), sinks=[sink]) as app:
        for text in "ABCDEFGH":
            await app.emit("home", text)
            await clock.advance(7 * MINUTE)
    assert [undated(text) for text in sink.texts] == ["• " + "\n• ".join("ABCDEFG"), "H"]


@pytest.mark.parametrize(("retry_after", "gap"), [(None, MINUTE), (600, 10 * MINUTE)])
async def test_an_alarm_is_tried_at_every_sink_until_one_takes_it(reactor, clock, retry_after, gap):
    error = SinkError("404", permanent=True, retry_after=retry_after)
    phone, mail = (
        Choosy(clock, "2027-02-01 00:00", error, "phone"),
        Choosy(clock, "2027-01-10 13:00", error, "mail"),
    )
    async with reactor(Agent("home"), sinks=[phone, mail]) as app:
        await app.emit("home", "Fire", urgency=5)
        await clock.advance(HOUR)
        assert len(phone.tries) >= HOUR / gap
        assert not retry_after or len(phone.tries) == 7
        clock.jump(6 * DAY - 10 * MINUTE)
        await clock.advance(10 * MINUTE + gap)
        assert mail.texts[0] == "Fire (from Mon 04 Jan 12:00)"


async def test_a_notice_that_was_refused_arrives_once_a_sink_works(reactor, clock):
    sink = Choosy(clock, "15:00", SinkError(permanent=True))
    async with reactor(Agent("home", Brain(), budget=Budget(wakes_per_day=0)), sinks=[sink]) as app:
        await app.emit("home", "Look")
        await clock.advance(3 * HOUR + 5 * MINUTE)
    assert [message.kind for message in sink.messages] == ["notice"]
