"""What the reactor asks of clocks, engines, sinks and stores."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from datetime import datetime
from typing import Any, Protocol, TypeVar, runtime_checkable

from reactor.activity import Activity
from reactor.records import Message, Reply, Wake
from reactor.rows import Row

R = TypeVar("R", bound=Row)

Engine = Callable[[Wake], Awaitable[Reply | str | None] | Reply | str | None]
"""What thinks. None is silence."""


@runtime_checkable
class Judge(Protocol):
    async def judge(self, text: str, wake: Wake) -> bool | None:
        """Whether an unsure reply holds anything to tell. None leaves that open."""


class Sink(Protocol):
    async def send(self, message: Message) -> object:
        """Returning is the receipt. Raise SinkError to fail."""


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock(Protocol):
    def now(self) -> datetime: ...

    def call_at(self, moment: float, callback: Callable[[], object]) -> Timer:
        """Call back at a wall time in epoch seconds, or earlier: the caller reads the time again."""

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        """Call back after so much running time, whatever happens to the wall clock."""

    async def sleep(self, seconds: float) -> None: ...

    async def glance(self, seconds: float) -> None:
        """Wait between two looks at the outside world. Unlike `sleep`, this is no deadline."""

    def following(self, activity: Activity) -> AbstractContextManager[object]:
        """Lets a clock that is moved by hand wait for a reactor."""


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
