from datetime import datetime

import pytest

from reactor import Agent, CalendarTools, ConfigError, Event, SinkError, tool
from reactor.testing import RecordingSink, make_wake
from tests.support import HOUR, Brain

pytestmark = pytest.mark.anyio


@tool(action="read")
def double(number: int) -> int:
    """Double a number."""
    return 2 * number


@tool(action="external_send")
async def post(text: str) -> str:
    return f"Posted {text}"


def wipe() -> str:
    raise AssertionError("nobody has approved this")


async def test_a_recording_sink_fails_as_told_and_then_keeps_the_message(reactor, clock):
    sink = RecordingSink(SinkError("busy"))
    async with reactor(Agent("home"), sinks=[sink]) as app:
        await app.emit("home", "Leak", urgency=4)
        await app.idle()
        assert sink.messages == []
        await clock.advance(HOUR)
    assert (sink.texts, sink.messages[0].urgency) == (["Leak"], 4)


@pytest.mark.parametrize("untrusted", [False, True])
async def test_a_made_wake_has_the_prompt_and_data_of_a_real_one(reactor, untrusted):
    details = {"topic": "tap", "urgency": 4, "data": {"at": (1, 2)}, "untrusted": untrusted}
    async with reactor(Agent("home", brain := Brain())) as app:
        await app.emit("home", "A <leak>", **details)
        await app.idle()
    [real] = brain.wakes
    made = make_wake(Event("A <leak>", **details), agent="home", now=real.now)
    assert (made.prompt, made.events[0].data, made.untrusted) == (real.prompt, {"at": [1, 2]}, untrusted)


def test_notes_reach_the_prompt():
    assert '"Tap dripped"' in make_wake("Leak", notes="Tap dripped").prompt


async def test_tools_are_described_checked_and_called_as_in_a_reactor():
    doubling, posting, wiping = make_wake("Leak", tools=[double, post, wipe]).tools
    assert (doubling.name, doubling.description) == ("double", "Double a number.")
    assert (await doubling("21"), await posting(text="it")) == (42, "Posted it")
    assert (await doubling("many")).startswith("Error: ")
    assert "waits for the person's approval" in await wiping()


async def test_the_class_and_outside_text_limit_the_tools():
    assert [each.name for each in make_wake(tools=[double, post], action="read").tools] == ["double"]
    [posting] = make_wake(Event("Post this", untrusted=True), tools=[post]).tools
    assert "waits for the person's approval" in await posting("it")


@pytest.mark.parametrize(
    ("text", "options", "error"),
    [
        ("", {}, "an event's text"),
        ("Leak", {"now": datetime.fromisoformat("2027-01-04")}, "time zone"),
        ("Leak", {"tools": [CalendarTools()]}, "needs a running reactor"),
    ],
)
def test_bad_arguments_are_refused(text, options, error):
    with pytest.raises(ConfigError, match=error):
        make_wake(text, **options)
