"""The stores."""

import os
import re
from collections.abc import Callable
from functools import cache, partial

from reactor.errors import ConfigError
from reactor.store.protocol import Store
from reactor.system import extras


def is_url(location: str | os.PathLike[str]) -> bool:
    return "://" in os.fspath(location)


def store_at(location: str | os.PathLike[str], *, read_only: bool = False) -> Store:
    return opener(location, read_only=read_only)()


def opener(location: str | os.PathLike[str], *, read_only: bool = False) -> Callable[[], Store]:
    """Checks the location now, and loads its driver when a store is first made."""
    if not is_url(location):
        if re.search(r"(^|\s)(host|dbname|password) ?=", os.fspath(location)):
            raise ConfigError("give a PostgreSQL store as a URL, such as postgresql://user@host/database")
        make = partial(_sqlite, location, read_only)
        return cache(make) if location == ":memory:" else make  # each run must find what the last one stored
    from reactor.store.address import read_address

    address = read_address(os.fspath(location))
    extras.need("postgres", "PostgreSQL")

    def postgres() -> Store:
        from reactor.store.postgres import PostgresStore

        return PostgresStore(address, read_only=read_only)

    return postgres


def _sqlite(path: str | os.PathLike[str], read_only: bool) -> Store:
    from reactor.store.sqlite import SQLiteStore

    return SQLiteStore(path, read_only=read_only)
