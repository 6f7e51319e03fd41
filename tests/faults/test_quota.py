from dataclasses import replace

import pytest

from reactor import Agent
from tests.support import DAY, HOUR, NO_LEVERS

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("leap", [13 * HOUR, 3 * DAY, -3 * DAY, 400 * DAY], ids=str)
async def test_a_clock_that_leaps_away_and_back_opens_no_second_quota(reactor, clock, inbox, leap):
    async with reactor(Agent("home"), policy=replace(NO_LEVERS, max_per_day=2)) as app:
        for text, then in [("One", 0), ("Two", 1), ("Elsewhen", -1), ("Three", 0)]:
            await app.emit("home", text)
            await app.idle()
            clock.jump(then * leap)
    assert inbox.texts == ["One", "Two", "Elsewhen"]
