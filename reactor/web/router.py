"""Finds the handler of a request, and counts the requests in flight. Every server comes in here."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

import anyio

from reactor.runtime.instance import Instance
from reactor.web.body import Bodies
from reactor.web.health import health
from reactor.web.request import HttpRequest
from reactor.web.responses import Response, answer
from reactor.web.webhooks import Hooks

Handler = Callable[[HttpRequest], Awaitable[Response]]

GET, POST = ("GET", "HEAD"), ("POST",)
_HOOK = re.compile(r"/hooks/\w[\w.-]*")


class Route(NamedTuple):
    methods: tuple[str, ...]
    handler: Handler


class Router:
    def __init__(self, instance: Instance, bodies: Bodies) -> None:
        self._hook = Route(POST, Hooks(instance, bodies).handle)
        self._fixed = {"/healthz": Route(GET, lambda _: health(instance))}
        self._in_flight = 0
        self._drained: asyncio.Event | None = None

    async def handle(self, dashboard: Mapping[str, Route], request: HttpRequest) -> Response:
        """Answer a request. `dashboard` has the dashboard's routes by path, or none if it is not offered."""
        path = request.path
        route = self._hook if _HOOK.fullmatch(path) else self._fixed.get(path) or dashboard.get(path)
        if not route:
            return answer(404, error="there is nothing at this address")
        if request.method not in route.methods:
            response = answer(405, error=f"this address takes {' or '.join(route.methods)}")
            response.headers["Allow"] = ", ".join(route.methods)
            return response
        self._in_flight += 1
        try:
            return await route.handler(request)
        finally:
            self._in_flight -= 1
            if self._drained and not self._in_flight:
                self._drained.set()

    async def drain(self, patience: float) -> None:
        """Wait for the requests that have begun."""
        if self._in_flight:
            self._drained = asyncio.Event()
            with anyio.move_on_after(patience):
                await self._drained.wait()
