"""Our log records carry ids, and the exceptions of a host's code reach its handlers."""

import logging
import re
import subprocess
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import aiohttp
import pytest

from reactor import Agent, EngineError, Policy, ReactorError, SinkError, tool
from reactor.errors import log_failure
from reactor.triggers import Poll, Stream, Webhook
from tests.support import HOUR, MINUTE, Brain, Inbox

pytestmark = pytest.mark.anyio

ROOT = Path(__file__).parents[2]


def failures(caplog):
    return [record for record in caplog.records if record.exc_info and record.levelno >= logging.ERROR]


def ids(record):
    return record.agent, record.wake, record.recipient


@pytest.mark.parametrize("kind", [KeyError, ConnectionError, ReactorError], ids=["bug", "passing", "ours"])
@pytest.mark.parametrize(
    "part", ["engine", "gate", "sink", "tool", "swallowed tool", "rule", "stream", "poll"]
)
async def test_an_exception_reaches_the_handlers_once_with_its_ids(reactor, caplog, kind, part):
    error = kind("broken")

    async def fail(*_):
        raise error

    @tool(action="read")
    async def look() -> str:
        """Look around."""
        raise error

    async def use(wake):
        with suppress(*([Exception] if part == "swallowed tool" else [])):
            await wake.tools[0]()

    async def events():
        yield await fail()

    agent, options = {
        "engine": ({"engine": fail}, {}),
        "gate": ({"engine": Brain(), "gate": fail}, {}),
        "sink": ({}, {"sinks": [Inbox(error)]}),
        "tool": ({"engine": use, "tools": [look]}, {}),
        "swallowed tool": ({"engine": use, "tools": [look]}, {}),
        "rule": ({}, {"policy": Policy(rules=[fail], min_urgency=None)}),
        "stream": ({"triggers": [Stream(events, name="in")]}, {}),
        "poll": ({"triggers": [Poll("in", fail)]}, {}),
    }[part]
    async with reactor(Agent("home", **agent), **options) as app:
        event = await app.emit("home", "Drip")
        await app.idle()
        wake = None if "triggers" in agent else (await app.why(event)).wakes[0].id
    assert [(record.exc_info[1], *ids(record)) for record in failures(caplog)] == [
        (error, "home", wake, "default")
    ]


async def test_a_sink_is_logged_again_only_when_its_error_changes(reactor, clock, inbox, caplog):
    inbox.faults += [SinkError("down"), SinkError("down"), KeyError("bug")]
    async with reactor(Agent("home")) as app:
        await app.emit("home", "Drip")
        await clock.advance(5 * MINUTE)
    assert [record.exc_info[0] for record in failures(caplog)] == [SinkError, KeyError]


async def test_a_fault_that_hits_everyone_is_logged_ten_times_an_hour(reactor, clock, caplog):
    async def think(wake):
        if wake.events[0].text == "Other":
            raise KeyError
        if wake.events[0].text == "Drip":
            raise EngineError("no")

    agents = [Agent(f"a{number}", think) for number in range(27)]
    async with reactor(*agents) as app:
        for agent in agents[:25]:
            await app.emit(agent.name, "Drip")
        await app.emit("a25", "Other")
        await app.idle()
        assert sorted(each.exc_info[0].__name__ for each in failures(caplog)) == [
            *["EngineError"] * 10,
            "KeyError",
        ]
        await clock.advance(HOUR)
        await app.emit("a26", "Drip")
        await app.idle()
    assert caplog.text.count("(15 more like this were not logged)") == 1


async def test_a_token_in_an_address_reaches_neither_the_text_nor_the_exception(reactor, caplog):
    token = "hush"

    async def events():
        try:
            raise OSError(f"Max retries exceeded with url: /bot{token}/send")
        except OSError as cause:
            error = ValueError(f"404 for https://ann:{token}@example.org/{token}?key={token}")
            raise ExceptionGroup("both", [error]) from cause
        yield

    async with reactor(Agent("home", triggers=[Stream(events, name="in")])) as app:
        await app.idle()
    [record] = failures(caplog)
    as_tracked = "".join(traceback.format_exception(*record.exc_info))
    assert "ValueError: 404 for https://example.org\n" in as_tracked and "OSError: Max" in as_tracked
    assert "in events" in as_tracked and "the trigger in of home failed" in caplog.text
    assert token not in as_tracked + caplog.text + str([each.args for each in caplog.records])


async def test_a_webhooks_check_is_logged_without_the_header_that_it_quotes(reactor, caplog):
    hook = Webhook("in", auth=lambda headers, body: int(headers["X-Key"]))
    async with (
        reactor(Agent("home", triggers=[hook]), listen="127.0.0.1:0") as app,
        aiohttp.request("POST", f"{app.url}/hooks/in", data="Drip", headers={"X-Key": "hush"}),
    ):
        [record] = failures(caplog)
    assert (record.exc_info[0].__name__, *ids(record)) == ("ValueError", "home", None, "default")
    assert "hush" not in caplog.text + repr(record.exc_info[1])


def test_a_record_about_nobody_has_the_attributes_too(caplog):
    error = KeyError()
    error.__cause__ = error
    log_failure(error, "something")
    logging.getLogger("host").error("not ours")
    ours, theirs = caplog.records
    assert ids(ours) == (None, None, None) and not hasattr(theirs, "agent")


def test_each_logger_below_ours_is_made_with_the_filter():
    paths = [path for top in ("reactor", "triggers", "sinks") for path in (ROOT / top).rglob("*.py")]
    unfiltered = re.compile(r'getLogger\((__name__|"reactor\.)')
    assert paths and [path for path in paths if unfiltered.search(path.read_text())] == []


def test_with_no_logging_set_up_the_terminal_shows_only_what_is_unexpected():
    program = """
import asyncio, logging, reactor
factory = logging.getLogRecordFactory()
async def think(wake):
    raise {"a": reactor.EngineError, "b": ConnectionError, "c": KeyError}[wake.agent]
async def main():
    async with reactor.Reactor(*(reactor.Agent(name, think) for name in "abc"), store=":memory:") as app:
        for name in "abc":
            await app.emit(name, "Fire", urgency=5)
        await app.idle()
asyncio.run(main())
assert not logging.root.handlers and not logging.root.filters and logging.getLogRecordFactory() is factory
"""
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stderr
    assert shown.count("Traceback") == 1 and shown.endswith("KeyError\n")
