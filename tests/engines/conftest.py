import inspect
from datetime import UTC, datetime

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from reactor.engines import Chat
from reactor.model.records import Wake


@pytest.fixture
def wake():
    return Wake(
        id="w1",
        agent="home",
        name="freezer",
        now=datetime(2027, 1, 4, 7, tzinfo=UTC),
        _write_prompt=lambda wake: "The freezer is at -2 °C.",
    )


class StandIn:
    """A chat server that plays a script. Its last step repeats."""

    def __init__(self):
        self.steps, self.requests, self.bodies = [], [], []

    def chat(self, *steps, **options):
        self.steps = list(steps)
        return Chat(self.url, "m", **{"backoff": 0, **options})

    async def handle(self, request):
        self.requests.append(request)
        self.bodies.append(await request.json())
        step = self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]
        if inspect.iscoroutinefunction(step):
            return await step(request)
        status, body, *headers = step
        content = {"text": body} if isinstance(body, str) else {"data": body}
        return web.json_response(**content, status=status, headers=dict(*headers))


@pytest.fixture
async def server():
    stand_in = StandIn()
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", stand_in.handle)
    async with TestServer(app, host="127.0.0.1") as running:
        stand_in.url = str(running.make_url("/v1"))
        yield stand_in
