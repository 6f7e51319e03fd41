"""Every answer to a program is JSON, so that nothing in it is ever read as a page."""

from typing import Any

import msgspec
from aiohttp import web

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "30"}}


def answer(status: int, /, **content: Any) -> web.Response:
    return web.Response(
        status=status,
        body=msgspec.json.encode(content),
        content_type="application/json",
        headers=_HEADERS.get(status),
    )
