import asyncio

import pytest

from reactor import Agent
from tests.support import MINUTE, Brain

pytestmark = pytest.mark.anyio


class Unprintable(Exception):
    def __str__(self):
        return self.never_set


class Abort(BaseException):
    pass


ODD = [
    Unprintable(),
    Abort(),
    BaseExceptionGroup("exit", [SystemExit(1)]),
    BaseExceptionGroup("stray", [asyncio.CancelledError()]),
]


@pytest.mark.parametrize("error", ODD, ids=["unprintable", "base", "grouped exit", "grouped cancellation"])
async def test_an_odd_error_of_an_engine_or_sink_stops_nothing(reactor, clock, inbox, error):
    inbox.faults.append(error)
    async with reactor(Agent("home", Brain(error))) as app:
        await app.emit("home", "Smoke", urgency=5)
        await clock.advance(MINUTE)
    assert inbox.texts == ["Smoke"]
