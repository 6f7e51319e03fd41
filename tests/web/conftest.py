from contextlib import asynccontextmanager

import aiohttp
import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def served(reactor):
    """A running reactor with its server, and a client that has logged in."""

    @asynccontextmanager
    async def serve(*agents, **options):
        async with reactor(*agents, **{"listen": "127.0.0.1:0"} | options) as app:
            url, jar = app.url.replace("0.0.0.0", "127.0.0.1"), aiohttp.CookieJar(unsafe=True)
            headers = {"Accept": "text/html", "Origin": url}
            async with aiohttp.ClientSession(url, cookie_jar=jar, headers=headers) as client:
                assert (await client.get((await app.login_link()).removeprefix(url))).status == 200
                yield app, client

    return serve
