import asyncio
import gc

import anyio
import pytest
from aiohttp import web

from reactor import Agent, EngineError
from reactor.system import connections

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("error::ResourceWarning")]

SILENT = {"choices": [{"message": {"content": "HEARTBEAT_OK"}}]}


@pytest.fixture
def lines():
    """The server's end of the connection, for each request."""
    return []


@pytest.fixture
def answer(lines):
    async def answer(request):
        lines.append(request.transport)
        return web.json_response(SILENT, headers={"Set-Cookie": "who=ann"})

    return answer


@pytest.fixture
def all_closed(lines, caplog):
    async def all_closed():
        with anyio.fail_after(30):
            while not all(line.is_closing() for line in lines):
                await anyio.sleep(0.01)
        gc.collect()
        return "Unclosed" not in caplog.text

    return all_closed


async def hang_up(request):
    request.transport.close()
    return web.Response()


async def test_wakes_share_a_connection_but_no_cookie_until_the_reactor_stops(
    server, reactor, answer, lines, all_closed
):
    server.url = server.url.replace("127.0.0.1", "localhost")  # aiohttp takes no cookie from a bare address
    async with reactor(Agent("ann", server.chat(answer)), Agent("bob", server.chat(answer))) as app:
        for agent in ("ann", "bob", "ann"):
            await app.emit(agent, "Look")
            await app.idle()
        assert lines == [lines[0]] * 3 and not lines[0].is_closing()
    assert not any("Cookie" in request.headers for request in server.requests)
    assert await all_closed()


async def test_outside_a_reactor_a_tool_loop_shares_one_and_closes_it(
    server, wake, answer, lines, all_closed
):
    async def look():
        return "rain"

    async def call(request):
        lines.append(request.transport)
        return web.json_response({"choices": [{"message": {"tool_calls": [{"function": {"name": "look"}}]}}]})

    look.__dict__.update(name="look", description="", schema={})
    wake.tools = [look]
    await server.chat(call, call, answer)(wake)
    assert lines == [lines[0]] * 3 and await all_closed()


async def test_other_loops_and_late_tasks_use_connections_of_their_own(
    server, wake, answer, lines, all_closed
):
    chat, ended = server.chat(answer), asyncio.Event()

    async def late():
        await ended.wait()
        await chat(wake)

    async with connections.kept():
        await chat(wake)
        for _ in range(2):
            await asyncio.to_thread(lambda: asyncio.run(chat(wake)))
        task = asyncio.create_task(late())
    ended.set()
    await task
    assert len(set(lines)) == 4 and await all_closed()


async def test_a_dead_connection_costs_no_retry(server, wake, answer, lines):
    chat = server.chat(answer, hang_up, answer, retries=0)
    async with connections.kept():
        assert [await chat(wake), await chat(wake)] == ["HEARTBEAT_OK"] * 2
    assert lines[0] is not lines[1]


async def test_a_new_connection_that_breaks_is_not_tried_again_for_free(server, wake):
    async with connections.kept():
        with pytest.raises(EngineError, match="no answer"):
            await server.chat(hang_up, retries=0)(wake)
    assert len(server.requests) == 1
