import os
import uuid

import pytest

from reactor import Reactor
from reactor.testing import FakeClock
from tests import postgres
from tests.cli.harness import Cli
from tests.support import NO_LEVERS, Inbox, at


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    return FakeClock(at("12:00"), patience=30)


@pytest.fixture
def inbox():
    return Inbox()


def pytest_generate_tests(metafunc):
    """A test marked `contract` runs on every store."""
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "contract" in marks and "sqlite_only" not in marks and "store" in metafunc.fixturenames:
        metafunc.parametrize("store", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="session")
def postgres_server():
    if not postgres.programs():
        # CI installs it, and must not pass without it.
        (pytest.fail if os.environ.get("CI") else pytest.skip)(postgres.MISSING)
    server = postgres.Server("fsync = off")
    yield server
    server.remove()


@pytest.fixture
def postgres_url(postgres_server):
    return f"{postgres_server.url}?schema=t{uuid.uuid4().hex}"


@pytest.fixture
def bouncer(postgres_server):
    """Starts a PgBouncer in a given pool mode, by default before the shared server."""
    if not postgres.bouncer_program():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(postgres.NO_BOUNCER)
    started = []

    def start(mode, *settings, server=postgres_server):
        started.append(postgres.Bouncer(server, mode, *settings))
        return started[-1]

    yield start
    for each in started:
        each.remove()


@pytest.fixture
def store(request, tmp_path):
    if getattr(request, "param", None) == "postgres":
        return request.getfixturevalue("postgres_server").emptied()
    return tmp_path / "state.db"


@pytest.fixture
def reactor(store, clock, inbox):
    """Makes a reactor on the test's store, clock and inbox, with no lever on. Call it again to restart."""

    def make(*agents, **options):
        usual = {
            "store": store,
            "tz": "Europe/Rome",
            "clock": clock,
            "sinks": [inbox],
            "policy": NO_LEVERS,
            "grace": 0,
        }
        return Reactor(*agents, **usual | options)

    return make


@pytest.fixture
def cli(tmp_path):
    cli = Cli(tmp_path)
    yield cli
    for each in cli.started:
        each.kill()
