"""What the reactor asks of a store."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, TypeVar

from reactor.store.rows import Row

R = TypeVar("R", bound=Row)


class Transaction(Protocol):
    """Runs the named queries of store/sql. Writes wait in sets until the next read or the commit."""

    async def fetch(self, kind: type[R], query: str, /, **args: Any) -> list[R]: ...

    async def rows(self, query: str, /, **args: Any) -> list[Any]: ...

    async def value(self, query: str, /, **args: Any) -> Any:
        """The first column of the first row, or None."""

    def put(self, *rows: Row) -> None:
        """Insert or replace whole rows. They are written before any waiting `run`."""

    def run(self, query: str, /, **args: Any) -> None: ...

    def run_for(self, query: str, id: str, /, **args: Any) -> None:
        """Calls with the same arguments become one statement, which gets their `:ids`."""

    def hint(self, node: str, stages: Sequence[str]) -> None:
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
