"""Calls code that is not ours, which may block, hang or raise anything."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import anyio
import anyio.lowlevel

from reactor import values
from reactor.errors import ReactorError, SinkError, describe
from reactor.model.protocols import Clock

T = TypeVar("T")


class TimedOut(ReactorError):
    pass


async def call(function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    """Await an async function, or run a plain one in a thread."""
    if inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__):
        return await function(*args, **options)
    result = await _in_thread(lambda: function(*args, **options))
    return await result if inspect.isawaitable(result) else result


async def _in_thread(work: Callable[[], T]) -> T:
    # A daemon thread of its own: a hung function must not use up the host's pool, nor keep it from exiting.
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except StopIteration as error:  # an asyncio future cannot carry this one
                future.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(future)


async def contained(work: Awaitable[T]) -> T:
    """Turn what would end the whole reactor, sys.exit() or a stray cancellation, into a plain error."""
    try:
        return await work
    except SystemExit as error:
        raise ReactorError(f"it called sys.exit({error.code!r})") from error
    except asyncio.CancelledError as error:
        task = asyncio.current_task()
        if task is None or task.cancelling():
            raise
        raise ReactorError("something that it awaited was cancelled") from error
    except (Exception, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # such as an exit or a cancellation within a task group's exception
        await anyio.lowlevel.checkpoint_if_cancelled()
        raise ReactorError(describe(error)) from error


async def within(seconds: float, clock: Clock, work: Awaitable[T]) -> T:
    """Await the work as `contained` does, and raise `TimedOut` after so many seconds on the clock."""
    with anyio.CancelScope() as scope:
        timer = clock.call_later(seconds, scope.cancel)
        try:
            return await contained(work)
        finally:
            timer.cancel()
    raise TimedOut(f"timed out after {values.spell_duration(seconds)}")


def back_off(failures: int, first: float, longest: float) -> float:
    return min(first * 2.0 ** min(failures - 1, 40), longest)


async def keep_trying(
    work: Callable[[], Awaitable[object]], clock: Clock, slowest: float, failed: Callable[[Exception], object]
) -> None:
    """Call `work` until it returns, with a pause after each failure that grows from a second to `slowest`."""
    failures = 0
    while True:
        began = clock.now()
        try:
            await contained(work())
            return
        except Exception as error:
            failed(error)
            asked = error.retry_after if isinstance(error, SinkError) else None
        was_steady = (clock.now() - began).total_seconds() > slowest
        failures = 1 if was_steady else failures + 1
        await clock.sleep(max(min(asked or 0, 3600), back_off(failures, 1, slowest)))
