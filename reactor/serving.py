"""Runs a reactor as the owner of its process."""

import signal
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from typing import Any

import anyio


async def until_signal(
    app: AbstractAsyncContextManager[object],
    alongside: Callable[[], Coroutine[Any, Any, object]] = anyio.sleep_forever,
) -> None:
    """Run `app`, and `alongside` once it has started, until SIGTERM or SIGINT."""
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with app, anyio.create_task_group() as group:
            group.start_soon(alongside)
            await anext(signals)
            group.cancel_scope.cancel()
