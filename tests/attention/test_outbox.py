import pytest

from reactor import Agent, SinkError
from tests.support import DAY, HOUR, MINUTE, SECOND, Brain, Inbox, at, lines

pytestmark = pytest.mark.anyio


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
