"""Taking requests, on our own server or in a host's application."""

import logging
import re
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self, cast

import anyio

from reactor.commands.lifecycle import Lifecycle
from reactor.commands.safety import refuse_agents
from reactor.errors import ConfigError, ReactorError
from reactor.runtime.run import Runtime

if TYPE_CHECKING:
    from aiohttp.web import Application

    from reactor.web.controls import Controls
    from reactor.web.metrics import Metrics
    from reactor.web.server import Server
    from reactor.web.tokens import Keys
    from reactor.web.webhooks import Hooks

log = logging.getLogger("reactor.web")

_LEAST_PATIENCE = 5
_TOKEN_FILE = "dashboard-token"


class Web(Lifecycle):
    _hooks: "Hooks | None" = None
    _server: "Server | None" = None
    _keys: "Keys"
    _metrics: "Metrics | None" = None
    _serving: Runtime | None = None
    _url: str | None = None

    @property
    def url(self) -> str | None:
        """Where our own server listens, while it does."""
        return self._url

    async def login_link(self, *, url: str | None = None) -> str:
        """A link that logs one browser in to the dashboard, once, within five minutes.

        `url` is how that browser reaches this server, if not at `listen` itself: by a proxy, or from a phone.
        """
        refuse_agents("log in to the dashboard")
        if not self._listen:
            raise ConfigError('the dashboard needs a server. Set listen = "127.0.0.1:8787" and start again.')
        if not self._url:
            raise ReactorError("the dashboard is served only while the reactor runs")
        from reactor.web.auth import read_url

        base = read_url(self._url if url is None else url)
        return f"{base}/login?code={self._keys.new_code(base)}"

    def mount(self, application: "Application", *, prefix: str = "") -> None:
        """Add `POST PREFIX/hooks/NAME` to a host's application. It answers 503 while the reactor is not running."""
        if not isinstance(prefix, str) or re.search(r"[{}?#\s]", prefix):
            raise ConfigError(f'prefix must be a plain path such as "/reactor", not {prefix!r}')
        if application.router.frozen:
            raise ConfigError("mount the hooks before the application starts")
        self._own_hooks().add_to(application, f"/{prefix.strip('/')}".rstrip("/"))

    async def __aenter__(self) -> Self:
        if self._serving or self._server:
            raise ReactorError("this reactor is running already")
        try:
            # The port comes first, so that no wake is begun only to be cut off.
            await self._start_server()
            await super().__aenter__()
        except BaseException:
            await self._stop_server()
            raise
        self._serving = self._runtime
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._serving = None
        try:
            if self._hooks and (error is None or isinstance(error, Exception)):
                await self._hooks.drain(max(self._grace, _LEAST_PATIENCE))
        finally:
            try:
                await self._stop_server()
            finally:
                await super().__aexit__(kind, error, trace)

    def _own_hooks(self) -> "Hooks":
        from reactor.web.webhooks import Hooks

        self._hooks = self._hooks or Hooks(self._registry, self._resources.clock, lambda: self._serving)
        return self._hooks

    def _own_metrics(self) -> "Metrics":
        from reactor.web.metrics import Metrics

        if not self._metrics:
            self._metrics = Metrics()
            self._resources.journal.counters.append(self._metrics.count)
        return self._metrics

    def _own_keys(self) -> "Keys":
        """The token's file is there before any wake, so that every sandbox hides it."""
        from reactor.web.tokens import Keys

        folder = self._resources.reports.parent  # the store's own, or the current one if it names none
        file = (folder if folder.parts else Path(".reactor")).absolute() / _TOKEN_FILE
        keys = Keys(self._dashboard_token, file, self._resources.clock)
        try:
            keys.token()
        except ReactorError as error:  # hooks and alarms must not depend on it
            log.warning("%s", error)
        if not self._dashboard_token:
            self._resources.guarded.hidden.add(file)
        return keys

    async def _start_server(self) -> None:
        if not self._listen:
            return
        from reactor.web.auth import Gate
        from reactor.web.dashboard import Dashboard
        from reactor.web.server import Server

        self._keys = self._own_keys()
        gate = Gate(self._keys, self._listen[0])
        dashboard = Dashboard(cast("Controls", self), gate, self._own_metrics(), lambda: self._serving)
        self._server = Server(self._own_hooks(), dashboard, lambda: self._serving)
        try:
            self._url = await self._server.start(*self._listen)
        except ConfigError:
            # Most often a second copy has the port. Then the store's refusal, which names it, says more.
            store = self._resources.store()
            await store.open()
            await store.close()
            raise

    async def _stop_server(self) -> None:
        server, self._server, self._url = self._server, None, None
        if server:
            with anyio.CancelScope(shield=True):
                await server.stop()
