"""A reactor behind each server that can serve it, on loopback."""

from contextlib import asynccontextmanager

import aiohttp
import pytest
import uvicorn
from fastapi import FastAPI

SERVERS = ["aiohttp", "fastapi"]
PREFIX = "/any/prefix"

on_one_server = pytest.mark.parametrize("server", ["aiohttp"])
"""For a slow test of something that no server has a part in."""


@asynccontextmanager
async def on_uvicorn(application, **options):
    """Serve an ASGI application on this loop, and give its URL. `Server.serve` would take over the signals."""
    config = uvicorn.Config(application, host="127.0.0.1", port=0, log_config=None, lifespan="on", **options)
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup()
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        await server.shutdown()


class Mounted:
    """Stands in for a reactor under ASGI, and knows its address as one with `listen` does."""

    def __init__(self, app, url):
        self.app, self.url = app, url

    def __getattr__(self, name):
        return getattr(self.app, name)

    async def login_link(self, url=None):
        return await self.app.login_link(url=url or self.url)


@asynccontextmanager
async def serving(server, reactor, *agents, **options):
    """Run a reactor with its dashboard, on its own server or mounted in FastAPI."""
    if server == "aiohttp":
        async with reactor(*agents, listen="127.0.0.1:0", **options) as app:
            yield app
    else:
        app, host = reactor(*agents, **options), FastAPI()
        host.mount(PREFIX, app.asgi(dashboard=True))
        async with on_uvicorn(host) as url, app:
            yield Mounted(app, url + PREFIX)


class Client:
    """Keeps cookies, and takes paths from below the reactor's prefix."""

    def __init__(self, url, **options):
        self._url = url
        self._session = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True), **options)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self._session.close()

    def get(self, path, **options):
        return self._session.get(self._url + path, **options)

    def post(self, path, **options):
        return self._session.post(self._url + path, **options)
