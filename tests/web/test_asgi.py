"""What only ASGI has. The other tests of hooks and the dashboard run under ASGI too."""

import asyncio
import gzip
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import httpx
import pytest
from fastapi import FastAPI

from reactor import Agent, ConfigError
from reactor.app import instance_of
from reactor.triggers import Webhook
from reactor.web import site
from tests.servers import Client, on_uvicorn
from tests.support import Brain

pytestmark = pytest.mark.anyio


def home(*engine):
    return Agent("home", *engine, triggers=[Webhook("door", auth="none")])


def mounted(prefix, application, **options):
    host = FastAPI(**options)
    host.mount(prefix, application)
    return host


async def called(application, *messages, **scope):
    """Call an application as a server would, and return what it sends."""
    queue, sent = asyncio.Queue(), []
    for message in messages:
        queue.put_nowait(message)

    async def send(message):
        sent.append(message)

    await application({"type": "http", "method": "GET", "headers": []} | scope, queue.get, send)
    return sent


@pytest.mark.parametrize(
    ("wrap", "root_path", "prefix"),
    [
        (lambda ours: ours, "", ""),
        (lambda ours: ours, "/proxy", ""),
        (lambda ours: mounted("/", ours), "", ""),
        (lambda ours: mounted("/hooks", ours), "", "/hooks"),
        (lambda ours: mounted("/a", mounted("/b", ours)), "/proxy", "/a/b"),
        (lambda ours: mounted("/a", ours, root_path="/proxy"), "", "/a"),
        (lambda ours: mounted("/@caffè", ours), "", "/@caff%C3%A8"),
    ],
    ids=["bare", "bare behind a proxy", "at /", "at /hooks", "nested", "FastAPI's root_path", "not ASCII"],
)
@pytest.mark.filterwarnings("ignore:The `root_path` parameter")
async def test_all_is_served_under_any_prefix(reactor, wrap, root_path, prefix):
    app = reactor(home())
    async with on_uvicorn(wrap(app.asgi(dashboard=True)), root_path=root_path) as url, app:
        link = await app.login_link(url=url + prefix)
        async with httpx.AsyncClient(base_url=url + prefix, follow_redirects=True, trust_env=False) as client:
            week = await client.get(link)
            assert (week.status_code, str(week.url)) == (200, f"{url}{prefix}/")
            assert (await client.post("/hooks/door", content="Rang")).status_code == 202
            assert (await client.get("/healthz")).status_code == 200
            assert (await client.get("/style.css")).headers["Content-Type"] == "text/css"
            assert "reactor_events_total 1" in (await client.get("/metrics")).text
            assert (await client.post("/logout", headers={"Origin": url})).status_code == 401


async def test_the_dashboard_is_served_only_where_it_is_asked_for(reactor):
    app = reactor(home(), listen="127.0.0.1:0")
    async with on_uvicorn(app.asgi()) as url, app, Client(url) as client:
        login = (await app.login_link()).removeprefix(app.url)
        assert {(await client.get(path)).status for path in ("/", "/metrics", "/style.css", login)} == {404}
        assert (await client.post("/hooks/door", data="Rang")).status == 202


async def test_the_token_is_made_at_the_start_and_only_for_a_dashboard(reactor, tmp_path):
    app, file = reactor(), tmp_path / "dashboard-token"
    app.asgi()
    async with app:
        with pytest.raises(ConfigError, match="dashboard=True"):
            await app.login_link(url="https://example.org")
    app.asgi(dashboard=True)
    assert not file.exists()
    async with app:
        assert file.exists() and file in instance_of(app).resources.guarded.hidden
        with pytest.raises(ConfigError, match="Give url"):
            await app.login_link()


async def test_a_dashboard_may_be_mounted_while_the_reactor_runs(reactor):
    async with reactor() as app, on_uvicorn(app.asgi(dashboard=True)) as url, Client(url) as client:
        refusal = await (await client.get("/")).json()
        assert "login_link" in refusal["error"] and "reactor open" not in refusal["error"]
        assert (await client.get((await app.login_link(url=url)).removeprefix(url))).status == 200


async def test_all_is_503_before_and_after_each_run(reactor):
    app = reactor(home())
    async with on_uvicorn(app.asgi(dashboard=True)) as url, Client(url) as client:

        async def statuses():
            asked = (client.get("/healthz"), client.get("/"), client.post("/hooks/door", data="Rang"))
            return [(await each).status for each in asked]

        assert await statuses() == [503] * 3
        for _ in range(2):
            async with app:
                assert await statuses() == [200, 401, 202]
            assert await statuses() == [503] * 3


async def test_a_request_that_outlasts_the_stop_is_told_to_try_again(reactor, monkeypatch):
    monkeypatch.setattr(site, "_LEAST_PATIENCE", 0)
    app = reactor(home())
    async with on_uvicorn(app.asgi()) as url:
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        with closing(writer):
            async with app:
                writer.write(b"POST /hooks/door HTTP/1.1\r\nHost: x\r\n")
                writer.write(b"Content-Length: 4\r\nExpect: 100-continue\r\n\r\n")
                assert b" 100 " in await reader.readuntil(b"\r\n\r\n")
            writer.write(b"Late")
            assert b" 503 " in await reader.readline()


async def test_lifespan_is_answered_and_a_websocket_is_refused(reactor):
    ours = reactor().asgi()
    life = await called(ours, {"type": "lifespan.startup"}, {"type": "lifespan.shutdown"}, type="lifespan")
    assert life == [{"type": "lifespan.startup.complete"}, {"type": "lifespan.shutdown.complete"}]
    socket = await called(ours, {"type": "websocket.connect"}, type="websocket", path="/healthz")
    assert socket == [{"type": "websocket.close"}]


@pytest.mark.parametrize(
    ("root_path", "path"),
    [("/a", "/healthz"), ("/health", "/healthz"), ("/", "/healthz"), ("/a/", "/a//healthz")],
)
async def test_a_server_may_or_may_not_leave_the_prefix_on_the_path(reactor, root_path, path):
    _, body = await called(reactor().asgi(), root_path=root_path, path=path)
    assert body["body"] == b'{"status":"not running"}'


async def test_the_bare_prefix_leads_to_the_first_page(reactor):
    start, _ = await called(
        reactor().asgi(dashboard=True), root_path="/a/b", path="/a/b", query_string=b"x=1"
    )
    assert (start["status"], dict(start["headers"])[b"location"]) == (303, b"./b/?x=1")


async def test_a_login_is_found_among_cookies_in_several_headers(reactor):
    app = reactor()
    ours, host = app.asgi(dashboard=True), (b"host", b"example.org")
    async with app:
        query = urlsplit(await app.login_link(url="https://example.org")).query.encode()
        start, _ = await called(ours, path="/login", query_string=query, headers=[host])
        cookie = dict(start["headers"])[b"set-cookie"].partition(b";")[0]
        start, _ = await called(ours, path="/", headers=[host, (b"cookie", b"a=1"), (b"cookie", cookie)])
    assert start["status"] == 200


async def test_compressed_bytes_may_come_one_by_one_and_must_all_come(reactor):
    async def status(packed):
        pieces = [{"type": "http.request", "body": bytes([byte]), "more_body": True} for byte in packed]
        scope = {"method": "POST", "path": "/hooks/door", "headers": [(b"content-encoding", b"gzip")]}
        return (await called(app.asgi(), *pieces, {"type": "http.request"}, **scope))[0]["status"]

    packed = gzip.compress(b"Someone ") + gzip.compress(b"rang")
    async with reactor(home(brain := Brain())) as app:
        assert [await status(packed[:-1]), await status(packed)] == [400, 202]
        await app.idle()
    assert [event.text for wake in brain.wakes for event in wake.events] == ["Someone rang"]


def test_it_loads_no_server_and_no_framework():
    code = (
        "import sys, reactor; reactor.Reactor().asgi(dashboard=True);"
        "print({'aiohttp.web', 'starlette', 'uvicorn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
