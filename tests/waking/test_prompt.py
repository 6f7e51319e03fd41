"""The prompt says what the person was told, apart from what they were not."""

import pytest

from reactor import Agent, Policy
from tests.support import HOUR, Brain

pytestmark = [pytest.mark.anyio, pytest.mark.contract]

TOLD, HELD, UNTOLD = "Reported lately", "Waiting to be sent", "Only in the weekly review"


@pytest.fixture
async def home(reactor):
    """A running reactor, and a function that gives the title of each section in which a text stands."""
    brain = Brain()
    async with reactor(Agent("home", brain), policy=Policy()) as app:

        async def sections_with(text):
            await app.emit("home", "Anything new?")
            await app.idle()
            return [part.split("\n")[0] for part in brain.wakes[-1].prompt.split("\n# ") if text in part]

        yield app, sections_with


async def test_what_was_sent_is_reported(home):
    app, sections_with = home
    await app.notify("home", "The rent is due")
    assert await sections_with("The rent is due") == [TOLD]


async def test_what_only_waits_in_the_review_is_apart_until_the_review_is_sent(home):
    app, sections_with = home
    await app.notify("home", "A robin nests", urgency=2)
    assert await sections_with("A robin nests") == [UNTOLD]
    await app.send_review()
    await app.idle()
    assert await sections_with("A robin nests") == [TOLD]


async def test_what_is_held_is_apart_until_it_is_sent(home, clock):
    app, sections_with = home
    await app.snooze("1h")
    await app.notify("home", "The rent is due")
    assert await sections_with("The rent is due") == [HELD]
    await clock.advance(HOUR)
    assert await sections_with("The rent is due") == [TOLD]


async def test_many_items_for_the_review_do_not_crowd_out_what_was_told(home):
    app, sections_with = home
    await app.notify("home", "The rent is due")
    for number in range(20):
        await app.notify("home", f"Bird number {number}", urgency=2)
    assert await sections_with("The rent is due") == [TOLD]
