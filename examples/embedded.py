"""The reactor inside an existing aiohttp application, on that application's event loop.

Start it with `python examples/embedded.py`, and then:

    curl 127.0.0.1:8080/readings -d celsius=-19    # the agent wakes and stays silent
    curl 127.0.0.1:8080/readings -d celsius=-2     # an alarm
    curl 127.0.0.1:8080/inbox
"""

import argparse
import math
from collections import deque
from collections.abc import AsyncIterator

from aiohttp import web

from reactor import Agent, BacklogFull, Message, Reactor, Reply, StoreError, Wake

WARMEST = -12


async def think(wake: Wake) -> Reply | None:
    celsius = max(event.data["celsius"] for event in wake.events)
    return Reply(f"The freezer is at {celsius:g} °C.", urgency=5) if celsius > WARMEST else None


class Inbox:
    """A sink is any object with this one method."""

    def __init__(self) -> None:
        self.messages: deque[Message] = deque(maxlen=100)

    async def send(self, message: Message) -> None:
        self.messages.append(message)


REACTOR = web.AppKey("reactor", Reactor)
INBOX = web.AppKey("inbox", Inbox)


async def run_reactor(app: web.Application) -> AsyncIterator[None]:
    """The reactor starts and stops with the application, which keeps its own signal handling."""
    async with Reactor(Agent("freezer", think), store=".reactor/embedded.db", sinks=[app[INBOX]]) as reactor:
        app[REACTOR] = reactor
        yield


async def post_reading(request: web.Request) -> web.Response:
    try:
        celsius = float(str((await request.post()).get("celsius")))
    except ValueError:
        celsius = math.nan
    if not math.isfinite(celsius):
        raise web.HTTPBadRequest(text="Send a number, as in celsius=-18\n")
    try:
        event = await request.app[REACTOR].emit(
            "freezer", f"Freezer at {celsius:g} °C", topic="freezer", data={"celsius": celsius}
        )
    except (BacklogFull, StoreError):
        raise web.HTTPServiceUnavailable(text="The reading was not stored. Send it again later.\n") from None
    return web.json_response({"event": event}, status=202)


async def get_inbox(request: web.Request) -> web.Response:
    return web.json_response([{"text": m.text, "urgency": m.urgency} for m in request.app[INBOX].messages])


def make_app() -> web.Application:
    app = web.Application()
    app[INBOX] = Inbox()
    app.cleanup_ctx.append(run_reactor)
    app.add_routes([web.post("/readings", post_reading), web.get("/inbox", get_inbox)])
    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, default=8080)
    web.run_app(make_app(), host="127.0.0.1", port=parser.parse_args().port)
