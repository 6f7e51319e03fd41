"""The reactor's own web server. What is added here is not offered to a host's application."""

import errno
import logging
import sys
import traceback
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from reactor.errors import ConfigError
from reactor.runtime.instance import Instance
from reactor.web.dashboard import Dashboard
from reactor.web.responses import answer
from reactor.web.webhooks import Hooks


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
    def __init__(self, instance: Instance, hooks: Hooks, dashboard: Dashboard) -> None:
        self._instance = instance
        application = web.Application()
        hooks.add_to(application)
        dashboard.add_to(application)
        application.router.add_get("/healthz", self._health)
        self._runner = web.AppRunner(
            application,
            access_log=None,
            logger=_Discreet(logging.getLogger("reactor.web")),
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

    async def _health(self, request: web.Request) -> web.Response:
        if not (runtime := self._instance.serving):
            return answer(503, status="not running")
        if stage := runtime.writer.failing_stage:
            return answer(503, status=f"{stage} stage failing")
        return answer(503, status="store failing") if runtime.writer.fault else answer(200, status="ok")
