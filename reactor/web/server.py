"""The adapter for aiohttp: the reactor's own server, and hooks in a host's application."""

import errno
import logging
import re
import sys
import traceback
from functools import partial
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from reactor.errors import ConfigError
from reactor.system import logs
from reactor.web.body import STRIDE
from reactor.web.request import BrokenBody, HttpRequest
from reactor.web.router import Handler

_BROKEN = (web.RequestPayloadError, HttpProcessingError, OSError)


def mount_hooks(application: web.Application, prefix: str, handle: Handler) -> None:
    if not isinstance(prefix, str) or re.search(r"[{}?#\s]", prefix):
        raise ConfigError(f'prefix must be a plain path such as "/reactor", not {prefix!r}')
    if application.router.frozen:
        raise ConfigError("mount the hooks before the application starts")

    async def hook(request: web.Request) -> web.Response:
        return await _respond(handle, request, f"/hooks/{request.match_info['name']}")

    application.router.add_post(f"/{prefix.strip('/')}".rstrip("/") + "/hooks/{name}", hook)


async def _respond(handle: Handler, request: web.Request, path: str | None = None) -> web.Response:
    url = request.rel_url
    ours = await handle(
        HttpRequest(request.method, path or url.path, url.raw_query_string, request.headers, _Body(request))
    )
    response = web.Response(status=ours.status, body=ours.body, headers=ours.headers)
    if ours.closes:
        response.force_close()
    return response


class _Body:
    def __init__(self, request: web.Request) -> None:
        self._request = request

    async def whole(self) -> bytes | None:
        stream = self._request.content
        try:
            if stream.at_eof():  # there is none, or a host's middleware has read it and aiohttp kept it
                return await self._request.read()
            return stream.read_nowait() if stream.is_eof() else None
        except _BROKEN:
            raise BrokenBody from None

    async def read(self) -> bytes:
        try:
            return await self._request.content.read(STRIDE)
        except _BROKEN:
            raise BrokenBody from None


class _Discreet(logging.LoggerAdapter[logging.Logger]):
    """Logs an error's type only. aiohttp quotes the line that it could not parse, which may be a credential."""

    def log(self, level: int, msg: object, *args: object, **options: Any) -> None:
        given = options.get("exc_info")
        error = given if isinstance(given, BaseException) else sys.exception()
        if error and level >= logging.ERROR:
            theirs = isinstance(error, HttpProcessingError | web.RequestPayloadError | ConnectionError)
            where = "" if theirs else "\n" + "".join(traceback.format_tb(error.__traceback__))
            level = logging.DEBUG if theirs else level
            self.logger.log(level, "a request failed with %s%s", type(error).__name__, where)


class Server:
    def __init__(self, handle: Handler) -> None:
        application = web.Application()
        application.router.add_route("*", r"/{path:[\s\S]*}", partial(_respond, handle))
        self._runner = web.AppRunner(
            application,
            access_log=None,
            logger=_Discreet(logs.logger("reactor.web")),
            keepalive_timeout=75,
            shutdown_timeout=0.5,
        )

    async def start(self, host: str, port: int) -> str:
        """Start listening, and return the URL."""
        name = f"[{host}]" if ":" in host else host
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, host, port, backlog=1024).start()
        except (OSError, UnicodeError) as error:
            taken = getattr(error, "errno", None) == errno.EADDRINUSE
            cause = "the port is in use" if taken else getattr(error, "strerror", None) or error
            problem = f"cannot listen on {name}:{port}: {cause}. Set listen to another address."
            raise ConfigError(problem) from None
        return f"http://{name}:{self._runner.addresses[0][1]}"

    async def stop(self) -> None:
        await self._runner.cleanup()
