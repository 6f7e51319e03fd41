"""Gives a command the zones that the store knows, before it reads a time such as "tomorrow 9:00"."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import anyio

from reactor.errors import StoreError
from reactor.runtime import zones
from reactor.runtime.instance import Instance
from reactor.store import beside, is_url, store_at


def adopt_stored_zones(instance: Instance) -> None:
    """Read them beside whoever holds the store. One that cannot be read is left for the command to report."""
    if beside.exists(instance.location):
        with suppress(StoreError), ThreadPoolExecutor(1) as thread:  # the caller may be in an event loop
            zones.adopt(instance.resources, thread.submit(anyio.run, _read, instance).result())


async def _read(instance: Instance) -> zones.Places:
    location = instance.location
    alone = not is_url(location) and not beside.holder_of(location)
    store = store_at(location, read_only=True)
    await store.open()
    try:
        async with store.transaction() as tx:
            return await zones.read_places(instance.resources, tx, alone=alone)
    finally:
        await store.close()
