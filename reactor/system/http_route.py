"""The way that one request takes: its proxy and its connection. Importing this loads aiohttp."""

import socket
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from reactor.system import proxies

_ACKNOWLEDGED_WITHIN_MS = 10_000
_PROXY_ERRORS = (403, 502, 503, 504)
_used: WeakSet[object] = WeakSet()


class ProxyRefusal(aiohttp.ClientConnectionError):
    """A proxy answered in the server's place."""

    def __init__(self, status: int) -> None:
        login = ", so check the proxy's user and password" if status == 407 else ""
        super().__init__(f"HTTP {status}{login}")
        self.status = status


class Route:
    """Chooses the proxy afresh at each redirect, which may leave or enter loopback.

    aiohttp's `trust_env` would do so too, but it also reads ~/.netrc, and sends loopback to the proxy.
    """

    def __init__(self) -> None:
        self.proxy: proxies.Proxy | None = None
        self.reused = False

    def request_class(self, method: str, url: URL, **options: Any) -> aiohttp.ClientRequest:
        self.proxy = proxies.for_url(str(url))
        if self.proxy:
            options["proxy"] = URL(self.proxy.url)
            if url.scheme == "https":  # the login opens the tunnel, and must not go through it
                options["proxy_headers"] = self.proxy.headers
            else:
                options["headers"] = {**options["headers"], **self.proxy.headers}
        request = _Request(method, url, **options)
        request.route = self
        return request

    def check(self, response: aiohttp.ClientResponse) -> None:
        """Raise if this looks like the proxy's own error page. Without a tunnel, it comes as the server's would."""
        if not self.proxy or response.url.scheme == "https":
            return
        from_server = "json" in response.content_type or "Retry-After" in response.headers
        if response.status == 407 or (response.status in _PROXY_ERRORS and not from_server):
            raise ProxyRefusal(response.status)


class _Request(aiohttp.ClientRequest):
    route: Route

    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        self.route.reused = conn.protocol in _used
        _used.add(conn.protocol)
        if self.route.reused and conn.transport and hasattr(socket, "TCP_USER_TIMEOUT"):
            # One that died in silence, as when a laptop slept, would hang for a quarter of an hour.
            with suppress(OSError, AttributeError):
                raw = conn.transport.get_extra_info("socket")
                raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _ACKNOWLEDGED_WITHIN_MS)
        return await super().send(conn)
