"""What the reactor asks of a store."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, TypeVar

from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import Row

R = TypeVar("R", bound=Row)


class Transaction(Protocol):
    """Runs the named queries of store/sql. Writes wait until the next read or the commit, and keep their order."""

    async def fetch(self, kind: type[R], query: Q, /, **args: Any) -> list[R]:
        """Read whole rows. A leading `SELECT *` stands for the columns that `kind` names."""

    async def rows(self, query: Q, /, **args: Any) -> list[Any]:
        """Read tuples. A leading `SELECT *` gives only the id."""

    async def lock(self, query: Q, /, **args: Any) -> None:
        """Keep other writers from a query's rows until the commit."""

    async def value(self, query: Q, /, **args: Any) -> Any:
        """The first column of the first row, or None."""

    def put(self, *rows: Row) -> None:
        """Insert or replace whole rows, as they are when the write goes out."""

    def update(self, row: Row, *columns: str) -> None:
        """Store only these columns of a row, which spares the indexes on its others."""

    def run(self, query: Q, /, **args: Any) -> None: ...

    def erase(self, table: str, columns: tuple[str, ...], keys: Sequence[tuple[Any, ...]]) -> None:
        """Delete the rows with these keys. A store that can, also clears them from its files."""

    def hint(self, node: str, stages: Sequence[Stage]) -> None:
        """Tell the other nodes, if there are any, that these stages have work."""


class Conflict(Exception):
    """Another process wrote the same rows first. The transaction may be tried again."""


class Store(Protocol):
    shared: bool
    """Whether other processes may be writing too."""

    async def open(self, node: str = "") -> None: ...

    async def attend(
        self, hinted: Callable[[Sequence[str] | None], object], dropped: Callable[[], object]
    ) -> None:
        """Keep the node's lease until cancelled.

        `hinted` gets the stages that may have work, or None for all. `dropped` is called when the lease
        had run out, and the node's claims are gone.
        """

    async def close(self) -> None: ...

    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        """All or nothing, one at a time."""

    def reading(self) -> AbstractAsyncContextManager[Transaction]:
        """Read what is committed, on a connection of its own, so that no write waits for a report."""
