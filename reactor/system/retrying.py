"""Tells an engine that a failure is better than a wait, because another engine stands ready."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_wanted = ContextVar("retries_wanted", default=True)


def is_wanted() -> bool:
    """Whether an engine should repeat a request that has met a passing fault."""
    return _wanted.get()


@contextmanager
def wanted(value: bool) -> Iterator[None]:
    token = _wanted.set(value)
    try:
        yield
    finally:
        _wanted.reset(token)
