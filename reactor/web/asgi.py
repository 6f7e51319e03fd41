"""The adapter for ASGI servers and frameworks."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import anyio

from reactor.web.body import PATIENCE
from reactor.web.inflate import decompressed
from reactor.web.request import BrokenBody, HttpRequest
from reactor.web.responses import Response, redirect
from reactor.web.router import Handler

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]


class Asgi:
    """An ASGI 3 application. It must be served on the reactor's event loop, and does not start or stop it."""

    def __init__(self, handle: Handler) -> None:
        self._handle = handle

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match scope["type"]:
            case "http":
                await self._http(scope, receive, send)
            case "lifespan":
                while (await receive())["type"] == "lifespan.startup":
                    await send({"type": "lifespan.startup.complete"})
                await send({"type": "lifespan.shutdown.complete"})
            case "websocket":
                if (await receive())["type"] == "websocket.connect":
                    await send({"type": "websocket.close"})  # the server answers 403
            case other:
                raise ValueError(f"the reactor serves HTTP, and not {other!r}")

    async def _http(self, scope: Scope, receive: Receive, send: Send) -> None:
        incoming, headers = _Incoming(receive), _Headers(scope["headers"])
        query = _text(scope.get("query_string", b""))
        if path := _own_path(scope):
            body = decompressed(incoming, headers.get("Content-Encoding", ""))
            response = await self._handle(HttpRequest(scope["method"], path, query, headers, body))
        else:  # the prefix with no slash after it, from where the pages' relative links would miss
            folder = quote(scope["path"].rpartition("/")[2], errors="replace")
            rest = f"?{quote(query, '%=&+', errors='replace')}" if query else ""
            response = redirect(f"./{folder}/{rest}")
        with suppress(OSError):  # the client has left
            await _respond(scope, response, incoming, send)


def _own_path(scope: Scope) -> str:
    """Take the prefix off the path. Servers differ in how much of `root_path` they leave on it."""
    path: str = scope["path"]
    root = scope.get("root_path", "")
    # FastAPI(root_path=) puts a proxy's prefix in front of root_path, and not in front of path.
    for prefix in (root, root.removeprefix(scope.get("app_root_path", ""))):
        if path == prefix != "/" or path.startswith(prefix + "/"):
            return path[len(prefix) :]
    return path


async def _respond(scope: Scope, response: Response, incoming: "_Incoming", send: Send) -> None:
    headers = response.headers | {"Content-Length": str(len(response.body))}
    if response.closes and scope.get("http_version", "1.1").startswith("1"):  # HTTP/2 forbids the header
        headers["Connection"] = "close"
    raw = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": response.status, "headers": raw})
    body = b"" if scope["method"] == "HEAD" else response.body
    lingers = response.status == 413
    await send({"type": "http.response.body", "body": body, "more_body": lingers})
    if lingers:
        # Closing on unread bytes resets the connection, and the sender would never see why it was refused.
        with anyio.move_on_after(PATIENCE), suppress(BrokenBody):
            while await incoming.read():
                pass
        await send({"type": "http.response.body"})


class _Incoming:
    """A body's bytes as they were sent."""

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._more = True

    async def whole(self) -> None:
        return None

    async def read(self) -> bytes:
        while self._more:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise BrokenBody
            self._more = message.get("more_body", False)
            if piece := message.get("body"):
                return bytes(piece)
        return b""


class _Headers(Mapping[str, str]):
    """Headers by name, in any case. Of a repeated one the first counts, as with aiohttp."""

    def __init__(self, raw: Iterable[tuple[bytes, bytes]]) -> None:
        self._values: dict[str, str] = {}
        for raw_name, value in raw:
            name = _text(raw_name).lower()
            if name not in self._values:
                self._values[name] = _text(value)
            elif name == "cookie":  # HTTP/2 sends each cookie as a header of its own
                self._values[name] += f"; {_text(value)}"

    def __getitem__(self, name: str) -> str:
        return self._values[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def _text(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")
