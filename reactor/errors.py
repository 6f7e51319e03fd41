"""Every error that the reactor raises on purpose."""

import logging
from datetime import timedelta

from reactor.text import storable

EXPECTED_FAULTS = "reactor.faults"
"""A logger whose records reach the host's handlers, and no terminal if there are none."""


class ReactorError(Exception):
    """The root of our errors. Its text is meant for a person and holds no secret."""


class ConfigError(ReactorError, ValueError):
    """A setting or an argument cannot be used. The text says how to correct it."""


class NotFound(ReactorError, LookupError):
    """No agent, schedule or record has that name."""


class StoreError(ReactorError):
    """The store cannot be opened or written. Nothing of the failed write was kept."""


class StoreBusy(StoreError):
    """Another process holds the store."""


class BacklogFull(ReactorError):
    """Too many events are waiting. The event was not accepted; send it again later."""


class EngineError(ReactorError):
    """An engine gave no usable reply. A `transient` fault is expected to pass, so the wake is tried again."""

    def __init__(self, *args: object, transient: bool = False) -> None:
        super().__init__(*args)
        self.transient = transient


class SinkError(ReactorError):
    """A sink did not take a message. It is retried unless `permanent`, not before `retry_after` seconds."""

    def __init__(
        self,
        reason: str = "the sink failed",
        *,
        permanent: bool = False,
        retry_after: float | timedelta | None = None,
    ) -> None:
        super().__init__(reason)
        self.permanent = permanent
        self.retry_after = retry_after.total_seconds() if isinstance(retry_after, timedelta) else retry_after


class NoAnswer(SinkError):
    """A sink's service could not be reached at all."""


def log_failure(error: BaseException, what: str, *, expected: bool = False) -> None:
    """Log an exception of an engine, sink or other plug-in as an error. `system.logs` prepares the record.

    One that is `expected`, or is ours, goes to `EXPECTED_FAULTS`, since the journal's line says it all.
    """
    expected = expected or isinstance(first_error(error), ReactorError)
    logging.getLogger(EXPECTED_FAULTS if expected else "reactor").error("%s failed", what, exc_info=error)


def describe(error: BaseException) -> str:
    """Put an error in one line, for the journal."""
    error = first_error(error)
    try:
        text = str(error) if isinstance(error, ReactorError) else f"{type(error).__name__}: {error}"
    except Exception:  # its own __str__ is broken
        text = type(error).__name__
    return storable(" ".join(text.split()).removesuffix(":")[:2000])


def first_error(error: BaseException) -> BaseException:
    """Unwrap exception groups, down to the first error in them."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
