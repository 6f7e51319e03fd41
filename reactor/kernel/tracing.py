"""Finds out whether the host traces. OpenTelemetry is never imported before the host has imported it."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reactor.kernel.spans import Tracer


def active() -> "Tracer | None":
    """Return the tracer, if the host has set a provider by now."""
    return _finder()() if "opentelemetry.trace" in sys.modules else None


def detached() -> AbstractContextManager[None]:
    """Leave the current span. Otherwise a task that lives long would put all its work into its starter's trace."""
    return tracer.detached() if (tracer := active()) else nullcontext()


@cache
def _finder() -> Callable[[], "Tracer | None"]:
    from reactor.kernel.spans import find_tracer

    return find_tracer
