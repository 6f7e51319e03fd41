"""What a hook is handed, and how it says no."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reactor.errors import ReactorError

Headers = Mapping[str, str]
"""A request's headers, whose names are found in any case."""


@dataclass(slots=True)
class Request:
    headers: Headers = field(repr=False)
    body: bytes = field(repr=False)
    content_type: str
    charset: str | None


class Refused(ReactorError):
    """A request is turned down with this HTTP status. The text goes back to the sender."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status
