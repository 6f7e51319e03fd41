"""What happens to each of our log records: it gets ids, loses secrets, and is dropped if it is one repeat too many.

A filter on our own loggers does all that. The root logger, the handlers and the record factory are the host's.
"""

import logging
import re
import threading
import traceback
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from reactor.errors import EXPECTED_FAULTS, first_error
from reactor.model.protocols import Clock
from reactor.text import safe

_MOST_ALIKE, _WITHIN = 10, 3600
_MOST_KINDS = 1000
_DEEPEST_CAUSE = 20

_ADDRESS = re.compile(r"""(\b[a-z]{2,10}://)(?:[^\s/]*@)?([\w.:\[\]-]+)[^\s'"]*""")
_PATH_ALONE = re.compile(r"(?<=\burl: /)\S+")  # as urllib3 words it


class Repeats:
    """Counts one reactor's records by kind, so that a fault which hits every person does not flood the log."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._kinds: dict[Hashable, tuple[float, int]] = {}
        """When each one's hour began, and its records since."""
        self._lock = threading.Lock()

    def admit(self, kind: Hashable) -> int | None:
        """Return how many records of this kind were dropped since the last one, or None to drop this one."""
        now, dropped = self._clock.now().timestamp(), 0
        with self._lock:
            began, count = self._kinds.pop(kind, (now, 0))
            if abs(now - began) >= _WITHIN:
                began, count, dropped = now, 0, max(0, count - _MOST_ALIKE)
            self._kinds[kind] = began, count + 1
            if len(self._kinds) > _MOST_KINDS:
                del self._kinds[next(iter(self._kinds))]
        return dropped if count < _MOST_ALIKE else None


@dataclass(slots=True)
class Subject:
    """Whom the work at hand concerns."""

    agent: str | None = None
    wake: str | None = None
    recipient: str | None = None
    repeats: Repeats | None = None
    logged: BaseException | None = None
    """The last exception logged in a wake. One that rises from a tool through its engine is logged once."""


subject = ContextVar[Subject | None]("subject", default=None)
"""Set it at the start of a task, or use `about`."""


@contextmanager
def about(new: Subject | None) -> Iterator[None]:
    token = subject.set(new)
    try:
        yield
    finally:
        subject.reset(token)


def concerning(agent: str | None, recipient: str | None, wake: str | None = None) -> Subject:
    """Make a subject within a task of the reactor, whose count of repeats it shares."""
    now = subject.get()
    return Subject(agent, wake, recipient, now.repeats if now else None)


def logger(name: str) -> logging.Logger:
    """Return a logger below `reactor`. Each needs the filter itself, since a parent's does not apply to it."""
    found = logging.getLogger(name)
    found.addFilter(_prepare)
    return found


def _prepare(record: logging.LogRecord) -> bool:
    now = subject.get() or Subject()
    error = record.exc_info[1] if record.exc_info else None
    if error is not None:
        if error is now.logged:
            return False
        now.logged = error if now.wake else None
    if now.repeats and record.levelno >= logging.WARNING:
        if (dropped := now.repeats.admit((record.msg, error and _origin(error)))) is None:
            return False
        if dropped:
            record.msg = f"{record.msg} ({dropped} more like this were not logged)"
    vars(record).update(agent=now.agent, wake=now.wake, recipient=now.recipient)
    if isinstance(record.args, tuple):
        record.args = tuple(
            hosts_only(_text(each)) if isinstance(each, str | BaseException) else each for each in record.args
        )
    if error is not None:
        error = _without_secrets(error)
        record.exc_info = type(error), error, error.__traceback__
        record.exc_text = safe("".join(traceback.format_exception(error)).rstrip())  # it may quote a sender
    return True


def _origin(error: BaseException) -> Hashable:
    error = first_error(error)
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return type(error).__name__, *places[:1], *places[-1:]


def hosts_only(text: str) -> str:
    """Cut each address in a text down to its host, since its login, path or query may be a secret."""
    return _PATH_ALONE.sub("…", _ADDRESS.sub(r"\1\2", text))


def _without_secrets(error: BaseException, depth: int = 0) -> BaseException:
    """Return the exception itself, or a copy if it or one behind it quotes an address.

    To cut the printed traceback would not be enough, since error trackers read the exception.
    """
    if depth > _DEEPEST_CAUSE:  # the chain may be a circle
        return with_text(error, hosts_only(_text(error)))
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    parts = list(error.exceptions) if isinstance(error, BaseExceptionGroup) else []
    clean_cause = cause and _without_secrets(cause, depth + 1)
    clean_parts = [_without_secrets(each, depth + 1) for each in parts]
    text = "\n".join([_text(error), *map(_text, getattr(error, "__notes__", ()))])
    if hosts_only(text) == text and clean_cause is cause and clean_parts == parts:
        return error
    if isinstance(error, BaseExceptionGroup):
        copy = BaseExceptionGroup(hosts_only(error.message), clean_parts).with_traceback(error.__traceback__)
    else:
        copy = with_text(error, hosts_only(text))  # type: ignore[assignment]
    copy.__cause__ = clean_cause
    return copy


def with_text(error: BaseException, text: str) -> BaseException:
    """Make an exception with this one's class name and traceback, another text, and no cause."""
    kind = type(error)
    copy: Exception = type(kind.__name__, (Exception,), {"__module__": kind.__module__})(text)
    return copy.with_traceback(error.__traceback__)


def _text(value: object) -> str:
    try:
        return str(value)
    except Exception:  # its own __str__ is broken
        return type(value).__name__


logger("reactor")
# With a handler here, Python does not print these records on the terminal of a host that has set up no logging.
logger(EXPECTED_FAULTS).addHandler(logging.NullHandler())
