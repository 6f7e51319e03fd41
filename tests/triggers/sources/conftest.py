import os

import pytest

from tests.triggers.sources import servers


@pytest.fixture(scope="session")
def start_dovecot():
    if not servers.DOVECOT:
        # CI installs it, and must not pass without it.
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Dovecot is not installed")
    started = []

    def start(*settings):
        started.append(servers.Dovecot(*settings))
        return started[-1]

    yield start
    for server in started:
        server.remove()


@pytest.fixture(scope="session")
def dovecot(start_dovecot):
    return start_dovecot()


@pytest.fixture
def box(dovecot):
    return servers.Mailbox(dovecot)


@pytest.fixture(scope="session")
def radicale(tmp_path_factory):
    server = servers.Radicale(tmp_path_factory.mktemp("radicale"))
    yield server
    server.stop()


@pytest.fixture
async def site():
    async with servers.Site() as site:
        yield site
