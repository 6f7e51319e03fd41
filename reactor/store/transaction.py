"""The part of a transaction that every store shares: writes wait, and go out in batches."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence, Set
from functools import cache, partial
from itertools import starmap
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import astuple

from reactor.model.stage import Stage
from reactor.store import queries
from reactor.store.protocol import R
from reactor.store.queries import Query
from reactor.store.query_names import Q
from reactor.store.rows import Row

Send = Callable[[Any], Awaitable[None]]


class Batch(NamedTuple):
    """Writes that go out as one statement."""

    tables: Set[str]
    send: Send
    items: dict[Any, Any]


@cache
def _id_and(columns: tuple[str, ...]) -> Callable[[Row], Any]:
    return attrgetter("id", *columns)


class Batching(ABC):
    """A write joins an earlier batch of its kind only if nothing has touched its tables since.

    So the result is the same as if each write had gone out alone, in order.
    """

    def __init__(self, dialect: Callable[[str], Query]) -> None:
        self._dialect = dialect
        self._batches: list[Batch] = []
        self._open: dict[Hashable, Batch] = {}
        """The batches that may still be joined."""
        self.has_erased = False

    @abstractmethod
    async def _select(self, sql: str, args: Sequence[Any]) -> list[Any]: ...

    @abstractmethod
    async def _write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None: ...

    @abstractmethod
    async def alter(self, statement: str) -> None:
        """Run one statement of a migration's script."""

    def hint(self, node: str, stages: Sequence[Stage]) -> None:  # noqa: B027
        """Do nothing, as suits a store that has no other node."""

    async def _put(self, kind: type[Row], rows: Sequence[Row]) -> None:
        await self._write(self._dialect(queries.upsert(kind)).sql, list(map(astuple, rows)))

    async def fetch(self, kind: type[R], query: Q, /, **args: Any) -> list[R]:
        return list(starmap(kind, await self.select(queries.select(query, kind), args)))

    async def rows(self, query: Q, /, **args: Any) -> list[Any]:
        return await self.select(queries.select(query, None), args)

    async def lock(self, query: Q, /, **args: Any) -> None:
        await self.rows(query, **args)

    async def value(self, query: Q, /, **args: Any) -> Any:
        rows = await self.rows(query, **args)
        return rows[0][0] if rows else None

    async def select(self, sql: str, args: Mapping[str, Any]) -> list[Any]:
        """Read with SQL that has no name. Only migrations call this and `execute` from outside."""
        if [] in args.values() and not queries.aggregates(sql):  # no row is IN an empty list
            return []
        await self.flush()
        query = self._dialect(sql)
        return await self._select(query.sql, query.in_order(args))

    async def execute(self, sql: str, rows: Sequence[Mapping[str, Any]]) -> None:
        await self.flush()
        query = self._dialect(sql)
        if rows:
            await self._write(query.sql, list(map(query.in_order, rows)))

    def put(self, *rows: Row) -> None:
        for row in rows:
            kind = type(row)
            batch = self._open.get(kind) or self._begin(kind, {kind.table}, partial(self._put, kind))
            # A later copy of a row replaces the earlier. A line of the journal has no id.
            batch.items[getattr(row, "id", None) or id(row)] = row

    def update(self, row: Row, *columns: str) -> None:
        kind = type(row)
        if kind in self._open and self._open[kind].items.get(getattr(row, "id", None)) is row:
            return  # it goes out whole, as it is by then
        batch = self._open.get((kind, columns)) or self._begin(
            (kind, columns), {kind.table}, partial(self._send_changes, kind, columns)
        )
        batch.items[len(batch.items)] = _id_and(columns)(row)

    def run(self, query: Q, /, **args: Any) -> None:
        compiled = self._dialect(queries.source(query))
        batch = self._open.get(query) or self._begin(
            query, queries.tables_in(query), partial(self._write, compiled.sql)
        )
        batch.items[len(batch.items)] = compiled.in_order(args)

    def erase(self, table: str, columns: tuple[str, ...], keys: Sequence[tuple[Any, ...]]) -> None:
        if keys:
            self.has_erased = True
            sql = self._dialect(queries.delete(table, columns)).sql
            self._begin(sql, {table}, partial(self._write, sql)).items.update(enumerate(keys))

    def _begin(self, key: Hashable, tables: Set[str], send: Send) -> Batch:
        self._open = {other: batch for other, batch in self._open.items() if tables.isdisjoint(batch.tables)}
        self._open[key] = batch = Batch(tables, send, {})
        self._batches.append(batch)
        return batch

    async def _send_changes(self, kind: type[Row], columns: tuple[str, ...], changes: list[Any]) -> None:
        """Update together the rows that get the same values."""
        alike = defaultdict(list)
        for id, values in {change[0]: change[1:] for change in changes}.items():
            alike[values].append(id)
        query = self._dialect(queries.update(kind.table, columns))
        await self._write(query.sql, [(*values, ids) for values, ids in alike.items()])

    async def flush(self) -> None:
        batches, self._batches, self._open = self._batches, [], {}
        for batch in batches:
            await batch.send(list(batch.items.values()))
