"""A response as the handlers give it, whichever server sends it."""

from dataclasses import dataclass
from typing import Any

import msgspec

_JSON = {"Content-Type": "application/json"}
_HEADERS = {401: _JSON | {"WWW-Authenticate": "Bearer"}, 503: _JSON | {"Retry-After": "30"}}


@dataclass(slots=True, repr=False)
class Response:
    status: int
    headers: dict[str, str]
    body: bytes = b""

    @property
    def closes(self) -> bool:
        """Whether the connection ends with it, because the rest of the request is too slow or too large."""
        return self.status in (408, 413)


def answer(status: int, /, **content: Any) -> Response:
    """Answer a program. It is always JSON, so that nothing in it is ever read as a page."""
    return Response(status, _HEADERS.get(status, _JSON).copy(), msgspec.json.encode(content))


def redirect(location: str) -> Response:
    """Send a browser on. The location is relative, so that it holds under any prefix."""
    return Response(303, {"Location": location})
