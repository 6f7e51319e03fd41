"""The stores."""

import os

from reactor.protocols import Store


def store_at(location: str | os.PathLike[str], *, read_only: bool = False) -> Store:
    from reactor.store.sqlite import SQLiteStore

    return SQLiteStore(location, read_only=read_only)
