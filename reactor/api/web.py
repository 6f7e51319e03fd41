"""Taking requests, on our own server or in a host's application."""

import re
from types import TracebackType
from typing import TYPE_CHECKING, Self

import anyio

from reactor.api.lifecycle import Lifecycle
from reactor.errors import ConfigError, ReactorError
from reactor.runtime import Runtime

if TYPE_CHECKING:
    from aiohttp.web import Application

    from reactor.web.hooks import Hooks
    from reactor.web.server import Server

_LEAST_PATIENCE = 5


class Web(Lifecycle):
    _hooks: "Hooks | None" = None
    _server: "Server | None" = None
    _serving: Runtime | None = None
    _url: str | None = None

    @property
    def url(self) -> str | None:
        """Where our own server listens, while it does."""
        return self._url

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
        from reactor.web.hooks import Hooks

        self._hooks = self._hooks or Hooks(self._roster, self._setup.clock, lambda: self._serving)
        return self._hooks

    async def _start_server(self) -> None:
        if not self._listen:
            return
        from reactor.web.server import Server

        self._server = Server(self._own_hooks(), lambda: self._serving)
        try:
            self._url = await self._server.start(*self._listen)
        except ConfigError:
            # Most often a second copy has the port. Then the store's refusal, which names it, says more.
            store = self._setup.store()
            await store.open()
            await store.close()
            raise

    async def _stop_server(self) -> None:
        server, self._server, self._url = self._server, None, None
        if server:
            with anyio.CancelScope(shield=True):
                await server.stop()
