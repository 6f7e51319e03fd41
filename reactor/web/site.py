"""All that a reactor offers over HTTP, on its own server or in a host's application."""

import logging
import re
from pathlib import Path

import anyio
from aiohttp import web

from reactor.errors import ConfigError, ReactorError
from reactor.runtime.instance import Instance
from reactor.web.auth import Access, read_url
from reactor.web.dashboard import Dashboard
from reactor.web.metrics import Metrics
from reactor.web.server import Server
from reactor.web.tokens import Keys
from reactor.web.webhooks import Hooks

log = logging.getLogger("reactor.web")

_LEAST_PATIENCE = 5
_TOKEN_FILE = "dashboard-token"


class Site:
    def __init__(self, instance: Instance, token: str | None) -> None:
        self._instance, self._token = instance, token
        self._hooks = Hooks(instance)
        self._metrics = Metrics()
        self.server: Server | None = None
        self.url: str | None = None

    def mount(self, application: web.Application, prefix: str) -> None:
        if not isinstance(prefix, str) or re.search(r"[{}?#\s]", prefix):
            raise ConfigError(f'prefix must be a plain path such as "/reactor", not {prefix!r}')
        if application.router.frozen:
            raise ConfigError("mount the hooks before the application starts")
        self._hooks.add_to(application, f"/{prefix.strip('/')}".rstrip("/"))

    async def start(self, host: str, port: int) -> None:
        instance, keys = self._instance, self._make_keys()
        if self._metrics.count not in instance.resources.journal.counters:
            instance.resources.journal.counters.append(self._metrics.count)
        self.server = Server(instance, self._hooks, Dashboard(instance, Access(keys, host), self._metrics))
        try:
            self.url = own = await self.server.start(host, port)
        except ConfigError:
            # Most often a second copy has the port. Then the store's refusal, which names it, says more.
            store = instance.resources.store()
            await store.open()
            await store.close()
            raise

        def login_link(url: str | None) -> str:
            base = read_url(own if url is None else url)
            return f"{base}/login?code={keys.new_code(base)}"

        instance.login_link = login_link

    async def stop(self, *, gracefully: bool) -> None:
        try:
            if gracefully:
                await self._hooks.drain(max(self._instance.grace, _LEAST_PATIENCE))
        finally:
            server, self.server, self.url, self._instance.login_link = self.server, None, None, None
            if server:
                with anyio.CancelScope(shield=True):
                    await server.stop()

    def _make_keys(self) -> Keys:
        """Make the token's file before any wake, so that every sandbox hides it."""
        resources = self._instance.resources
        folder = resources.reports.parent  # the store's own, or the current one if it names none
        file = (folder if folder.parts else Path(".reactor")).absolute() / _TOKEN_FILE
        keys = Keys(self._token, file, resources.clock)
        try:
            keys.token()
        except ReactorError as error:  # hooks and alarms must not depend on it
            log.warning("%s", error)
        if not self._token:
            resources.guarded.hidden.add(file)
        return keys
