"""Fixtures for the Telegram tests: the stand-in, sinks that talk to it, and a reactor around them."""

from contextlib import asynccontextmanager

import anyio
import pytest

from reactor import Agent, Recipient
from reactor.sinks import Telegram
from reactor.sinks.telegram import polling, rivals
from tests.sinks.receivers import ANN, TOKEN, TelegramServer
from tests.support import NO_LEVERS, SECOND


@pytest.fixture
async def server(monkeypatch):
    """The waits that go by real time are cut short."""
    monkeypatch.setattr(rivals, "TRIAL", 0)
    monkeypatch.setattr(polling, "QUICKEST_POLL", 0.02)
    async with TelegramServer() as server:
        yield server


@pytest.fixture
def telegram(server):
    return lambda chat=ANN, **options: Telegram(TOKEN, chat, base_url=server.url, **options)


@pytest.fixture
def serving(reactor):
    """A reactor with an agent and a recipient for each sink, all of one name."""

    @asynccontextmanager
    async def serve(engine=None, **sinks):
        async with reactor(*(agent(name, sink, engine) for name, sink in sinks.items())) as app:
            yield app

    return serve


def agent(name, sink, engine=None):
    return Agent(name, engine, recipient=Recipient(name, sinks=[sink], policy=NO_LEVERS))


async def say(app, server, name, text="Freezer at -2 °C", urgency=4):
    await app.emit(name, text, topic="freezer", urgency=urgency)
    await app.idle()
    return server.bodies[-1]


async def pass_pauses(clock, condition, step=SECOND):
    """Let the listener's pauses go by on the fake clock, until something holds."""
    with anyio.fail_after(30):
        while not condition():
            await clock.advance(step)
            await anyio.sleep(0.002)
