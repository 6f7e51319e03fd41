"""Reading a store beside whoever holds it, and finding out who that is."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import anyio

from reactor.errors import StoreBusy, StoreError
from reactor.store import is_url, lock, store_at
from reactor.store.migrations import Outdated
from reactor.store.protocol import Store, Transaction
from reactor.store.query_names import Q
from reactor.text import counted

T = TypeVar("T")

_LOOKS, _LOOK_EVERY = 20, 0.25


def holder_of(location: str) -> str | None:
    """Name the process that holds a SQLite store."""
    return None if is_url(location) else lock.holder(Path(location).expanduser().resolve())


async def running_on(location: str) -> str | None:
    """Name what runs on a store: a process, or so many replicas."""
    if not is_url(location):
        return holder_of(location)
    count = await read_beside(location, lambda tx: tx.value(Q.COUNT_REPLICAS))
    return counted(count, "replica") if count else None


def exists(location: str) -> bool:
    return is_url(location) or os.path.exists(location)


async def read_beside(location: str, view: Callable[[Transaction], Awaitable[T]]) -> T:
    """Open the store for one read. A store that does not exist reads as an empty one.

    Nothing stays open afterwards, or the daemon's write-ahead log could not be emptied.
    """
    store = await _opened(location)
    try:
        async with store.transaction() as tx:
            return await view(tx)
    finally:
        await store.close()


async def _opened(location: str) -> Store:
    store = store_at(location, read_only=True) if exists(location) else store_at(":memory:")
    for _ in range(_LOOKS):
        try:
            await store.open()
            return store
        except StoreError as error:
            if holder_of(location):  # a daemon that is starting may still be making or migrating it
                await anyio.sleep(_LOOK_EVERY)
            elif isinstance(error, Outdated):
                with suppress(StoreBusy):
                    await (migrating := store_at(location)).open()
                    await migrating.close()
            else:
                break
    await store.open()
    return store
