"""Every error that the reactor raises on purpose."""

import logging
import traceback
from datetime import timedelta

from reactor.text import safe, storable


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


def log_if_unexpected(error: BaseException, what: str) -> None:
    """Log an exception with its traceback, unless it is one of ours, whose text says it all."""
    log = logging.getLogger("reactor")
    if log.isEnabledFor(logging.ERROR) and not isinstance(first_error(error), ReactorError):
        info = type(error), error, error.__traceback__
        record = log.makeRecord(log.name, logging.ERROR, __file__, 0, "%s failed", (what,), info)
        record.exc_text = safe("".join(traceback.format_exception(error)).rstrip())  # it may quote a sender
        log.handle(record)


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
