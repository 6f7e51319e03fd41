import pytest

from reactor import Reactor
from reactor.testing import FakeClock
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


@pytest.fixture
def store(tmp_path):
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
