"""The proxy here answers by itself and forwards nothing, so the hosts need not exist."""

import asyncio
import base64
import os
import socket
import traceback
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import aiohttp
import pytest

from reactor import EngineError, McpTools, ReactorError
from reactor.engines import Chat
from reactor.model.records import ActionClass, Guarded, Wake
from reactor.system import connections, http, proxies

pytestmark = pytest.mark.anyio

LOGIN = base64.b64encode(b"ann:hunter2/@").decode()


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def answer(status, body="", **headers):
    lines = [f"HTTP/1.1 {status} Status", f"Content-Length: {len(body)}"]
    return "\r\n".join([*lines, *(f"{name}: {value}" for name, value in headers.items()), "", body]).encode()


@asynccontextmanager
async def listening():
    """A server on loopback that plays `answers`, and keeps the head of each request."""
    state = SimpleNamespace(answers=[answer(200)], heads=[], connections=0)

    async def serve(reader, writer):
        state.connections += 1
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).decode():
                state.heads.append(head)
                await reader.readexactly(int(head.partition("Content-Length: ")[2].partition("\r")[0] or 0))
                writer.write(state.answers.pop(0) if state.answers[1:] else state.answers[0])
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        state.place = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield state


@pytest.fixture
async def proxy(monkeypatch):
    async with listening() as state:
        monkeypatch.setenv("ALL_PROXY", f"http://ann:hunter2%2F@@{state.place}")
        yield state


async def get(url, **options):
    async with http.request("GET", url, **options) as response:
        return await http.read_text(response)


async def failure_of(base_url):
    now = datetime(2027, 1, 4, tzinfo=UTC)
    wake = Wake(id="w1", agent="home", name="look", now=now, _write_prompt=lambda wake: "Look")
    with pytest.raises(EngineError) as caught:
        await Chat(base_url, "m", retries=0)(wake)
    told = "".join(traceback.format_exception(caught.value))
    assert "hunter2" not in told and LOGIN not in told
    return caught.value


@pytest.mark.parametrize(
    ("variables", "chosen"),
    [
        ({"HTTP_PROXY": "http://a"}, None),
        ({"HTTPS_PROXY": "a:3128", "ALL_PROXY": "http://b"}, "http://a:3128"),
        ({"HTTPS_PROXY": "http://a", "https_proxy": "https://b/"}, "https://b"),
        ({"HTTPS_PROXY": "http://a", "https_proxy": ""}, None),
        ({"all_proxy": "http://[fd00::1]:3128"}, "http://[fd00::1]:3128"),
        ({"ALL_PROXY": "socks5://ann:hunter2@a:1080"}, None),
        ({"HTTPS_PROXY": "http://ann:hunter2@a:port"}, None),
    ],
)
def test_the_usual_variables_choose_the_proxy(monkeypatch, caplog, variables, chosen):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    proxy = proxies.for_url("https://model.invalid/v1")
    assert (proxy and proxy.url) == chosen and "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("host", "no_proxy", "direct"),
    [
        *[(host, "", True) for host in ("localhost", "a.localhost.", "127.0.0.2", "[::1]", "0.0.0.0")],
        ("[::ffff:127.0.0.1]", "", True),
        ("localhost.invalid", "", False),
        ("192.168.1.5", "", False),
        ("192.168.1.5", "nas, 192.168.0.0/16", True),
        ("192.168.1.5", "192.168.1.50,fd00::/8", False),
        ("[fd00::5]:81", "[fd00::5]:81", True),
        ("[fd00::5]", "fd00::5", True),
        *[("gpu.home.invalid", entry, True) for entry in ("*", "HOME.invalid", ".invalid", "*.invalid")],
        ("myhome.invalid", "home.invalid,,.", False),
        ("gpu:8080", "gpu:8080", True),
        ("gpu", "gpu:8080", False),
    ],
)
def test_loopback_and_what_no_proxy_names_are_direct(monkeypatch, host, no_proxy, direct):
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.invalid")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxies.for_url(f"http://{host}/") is None) == direct


async def test_each_request_brings_the_proxys_login_and_none_from_netrc(proxy, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login bob password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    async with connections.kept():
        for _ in range(3):
            await get("http://model.invalid/a", reuse=True)
    assert (len(proxy.heads), proxy.connections) == (3, 1)
    for head in proxy.heads:
        assert head.startswith("GET http://model.invalid/a ") and "\nAuthorization" not in head
        assert f"Proxy-Authorization: Basic {LOGIN}" in head


async def test_a_redirect_out_of_loopback_and_back_changes_its_way_each_time(proxy):
    async with listening() as local:
        local.answers = [answer(302, Location="http://far.invalid/"), answer(200, "home")]
        proxy.answers = [answer(302, Location=f"http://{local.place}/back")]
        assert await get(f"http://{local.place}/", redirects=2, headers=http.bearer("key")) == "home"
    [outside] = proxy.heads
    assert outside.startswith("GET http://far.invalid/ ") and "Bearer" not in outside
    assert len(local.heads) == 2 and LOGIN not in "".join(local.heads)


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize(("status", "transient"), [(403, False), (407, False), (503, True)])
async def test_a_model_that_the_proxy_cannot_reach_points_to_no_proxy(proxy, scheme, status, transient):
    proxy.answers = [answer(status, "<html>")]
    error = await failure_of(f"{scheme}://gpu.invalid/v1")
    assert all(word in str(error) for word in (f"HTTP {status}", "ALL_PROXY", "NO_PROXY"))
    assert error.transient == transient
    assert proxy.heads[0].startswith("CONNECT gpu.invalid:443" if scheme == "https" else "POST http://gpu")
    assert LOGIN in proxy.heads[0]


async def test_a_proxy_that_echoes_its_login_is_not_quoted_with_it(proxy):
    proxy.answers = [answer(400, f"Bad request from ann:hunter2/@ with {LOGIN}")]
    assert "NO_PROXY" in str(await failure_of("http://gpu.invalid/v1"))


async def test_a_proxy_that_is_down_is_named(monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://ann:hunter2@127.0.0.1:{unused.getsockname()[1]}")
        error = await failure_of("http://gpu.invalid/v1")
    assert error.transient and "the proxy in http_proxy" in str(error)


async def test_sinks_and_sources_are_told_of_no_proxy_too_but_not_their_address(proxy):
    proxy.answers = [answer(502)]
    with pytest.raises(aiohttp.ClientError) as caught:
        await get("http://nas.invalid/topic")
    cause = http.cause(caught.value)
    assert "HTTP 502" in cause and "NO_PROXY" in cause and "nas" not in cause


async def test_an_mcp_server_is_reached_through_the_proxy(proxy):
    pytest.importorskip("mcp")
    proxy.answers = [answer(502)]
    binding = SimpleNamespace(action=ActionClass.READ, guarded=Guarded())
    with pytest.raises(ReactorError, match="NO_PROXY"):
        async with McpTools(url="http://wiki.invalid/mcp", action="read").bind(binding):
            pass
    assert proxy.heads[0].startswith("POST http://wiki.invalid/mcp ") and LOGIN in proxy.heads[0]
