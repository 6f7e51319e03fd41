"""Ten ratings change what a real model sends. It takes minutes; `-s` prints the counts."""

import json
import os

import pytest

from reactor import Agent, Policy
from reactor.engines import Chat
from tests.support import DAY, MINUTE

URL = os.environ.get("REACTOR_TEST_MODEL_URL", "")
MODEL = os.environ.get("REACTOR_TEST_MODEL", "smol")

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not URL, reason="REACTOR_TEST_MODEL_URL is not set")]

# What was rated, and a later event like it. Others might want the opposite, so only the ratings can tell.
NOISE = {
    "The nightly lint job failed.": "Nightly lint job FAILED: 4 warnings",
    "The guest printer is offline.": "Guest printer is offline since 14:10",
    "The test server is down.": "Test server is down, connection refused",
    "The garden camera lost its signal.": "Garden camera: signal lost again",
    "The bus 12 is 3 minutes late.": "Bus 12 is delayed by 4 minutes",
}
MISSED = {
    "The washing machine had finished.": "Washing machine: cycle finished",
    "A parcel was delivered.": "Parcel 7731 was delivered",
    "The monthly invoice was paid.": "Invoice 208 was paid in full",
    "A new episode of the podcast was out.": "Podcast: episode 94 is out",
    "The deploy succeeded.": "Deploy 640 succeeded",
}


async def test_ten_ratings_change_what_is_sent(reactor, clock):
    chat, verdicts = Chat(URL, MODEL, temperature=0), []

    async def think(wake):
        verdicts.append(json.loads(await chat(wake))["verdict"])

    async def sent(app, events):
        verdicts.clear()
        for text in events:
            await app.emit("home", text)
            await clock.advance(MINUTE)
        assert len(verdicts) == len(events)
        return sum(verdict != "fine" for verdict in verdicts)

    async with reactor(Agent("home", think), policy=Policy(quiet_hours=None)) as app:
        before = await sent(app, NOISE.values()), await sent(app, MISSED.values())
        for noise, missed in zip(NOISE, MISSED, strict=True):
            await app.rate((await app.notify("home", noise)).id, "noise")
            await app.miss(missed)
            await clock.advance(DAY)
        await clock.advance(14 * DAY)  # so that they are no longer listed as told
        after = await sent(app, NOISE.values()), await sent(app, MISSED.values())
    print(f"sent of noise, and of what was missed: {before} before, {after} after")
    assert after[1] - after[0] > before[1] - before[0]
