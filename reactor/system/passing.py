"""Tells a fault that is expected to pass, such as a lost connection, from one that needs mending."""

import errno
import socket

from reactor.errors import EngineError, ReactorError, StoreError, first_error

_NO_NETWORK = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EHOSTUNREACH, errno.ETIMEDOUT)
# Engines use HTTP libraries that we do not import: httpx, requests, aiohttp, and the model vendors' own.
_NO_CONNECTION = {
    "ConnectionError",
    "NetworkError",
    "ConnectTimeout",
    "ClientConnectionError",
    "APIConnectionError",
}
_DEEPEST_CAUSE = 5


def is_passing_status(status: int) -> bool:
    return status in (408, 429) or (500 <= status < 600 and status != 501)


def is_passing(error: BaseException) -> bool:
    """Whether an error, or what it was raised from, is no connection, 429, 5xx, or marked as transient."""
    for _ in range(_DEEPEST_CAUSE):
        error = first_error(error)
        if isinstance(error, ReactorError):
            return isinstance(error, StoreError) or (isinstance(error, EngineError) and error.transient)
        if _no_connection(error):
            return True
        if status := _status_of(error):
            return is_passing_status(status)
        cause = error.__cause__ or vars(error).get("reason")  # urllib keeps its cause there
        if not isinstance(cause, BaseException):
            break
        error = cause
    return False


def _no_connection(error: BaseException) -> bool:
    if isinstance(error, socket.gaierror) or (isinstance(error, OSError) and error.errno in _NO_NETWORK):
        return True
    return any(kind.__name__ in _NO_CONNECTION for kind in type(error).__mro__)


def _status_of(error: BaseException) -> int | None:
    """Find the HTTP status that an error carries. It reads no property, since one may raise."""
    fields = getattr(vars(error).get("response"), "__dict__", {}) | vars(error)
    found = (fields.get(name) for name in ("status_code", "status", "code"))
    return next((each for each in found if isinstance(each, int) and 400 <= each < 600), None)
