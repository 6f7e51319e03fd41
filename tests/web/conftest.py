from contextlib import asynccontextmanager

import pytest
from yarl import URL

from tests.servers import SERVERS, Client, serving


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=SERVERS)
def server(request):
    return request.param


@pytest.fixture
def served(reactor, server):
    """A running reactor behind each server, and a client that has logged in."""

    @asynccontextmanager
    async def serve(*agents, **options):
        async with serving(server, reactor, *agents, **options) as app:
            headers = {"Accept": "text/html", "Origin": str(URL(app.url).origin())}
            async with Client(app.url, headers=headers) as client:
                assert (await client.get((await app.login_link()).removeprefix(app.url))).status == 200
                yield app, client

    return serve
