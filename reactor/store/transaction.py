"""The part of a transaction that every store shares: writes wait, and go out in batches."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Sequence, Set
from functools import partial
from itertools import starmap
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import astuple

from reactor.store import queries
from reactor.store.protocol import R
from reactor.store.queries import Query
from reactor.store.query_names import Q
from reactor.store.rows import Row


class _Batch(NamedTuple):
    """Writes that go out as one statement."""

    send: Callable[[Any], Awaitable[None]]
    items: dict[Any, Any]


class Batching(ABC):
    """A write joins an earlier batch of its kind only if nothing has touched its tables since.

    So the result is the same as if each write had gone out alone, in order.
    """

    def __init__(self, dialect: Callable[[str], Query]) -> None:
        self._dialect = dialect
        self._batches: list[_Batch] = []
        self._open: dict[Hashable, tuple[_Batch, Set[str]]] = {}
        """The batches that may still be joined, each with its tables."""

    @abstractmethod
    async def _select(self, sql: str, args: Sequence[Any]) -> list[Any]: ...

    @abstractmethod
    async def _write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None: ...

    async def _put(self, kind: type[Row], rows: Sequence[Sequence[Any]]) -> None:
        await self._write(self._dialect(queries.upsert(kind)).sql, rows)

    async def fetch(self, kind: type[R], query: Q, /, **args: Any) -> list[R]:
        return list(starmap(kind, await self._read(queries.select(kind, query), args)))

    async def rows(self, query: Q, /, **args: Any) -> list[Any]:
        return await self._read(queries.source(query), args)

    async def value(self, query: Q, /, **args: Any) -> Any:
        rows = await self.rows(query, **args)
        return rows[0][0] if rows else None

    async def _read(self, sql: str, args: dict[str, Any]) -> list[Any]:
        if [] in args.values() and not queries.aggregates(sql):  # no row is IN an empty list
            return []
        await self.flush()
        query = self._dialect(sql)
        return await self._select(query.sql, query.in_order(args))

    def put(self, *rows: Row) -> None:
        for row in rows:
            kind = type(row)
            batch, _ = self._open.get(kind) or self._begin(kind, {kind.table}, partial(self._send_rows, kind))
            batch.items[id(row)] = row

    def update(self, row: Row, *columns: str) -> None:
        change = type(row), columns, attrgetter(*columns)(row)
        batch, _ = self._open.get(change) or self._begin(
            change,
            {row.table},
            partial(self._send_change, row, {name: getattr(row, name) for name in columns}),
        )
        batch.items[row.id] = row.id  # type: ignore[attr-defined]

    def run(self, query: Q, /, **args: Any) -> None:
        compiled = self._dialect(queries.source(query))
        batch, _ = self._open.get(query) or self._begin(
            query, queries.tables_in(query), partial(self._write, compiled.sql)
        )
        batch.items[len(batch.items)] = compiled.in_order(args)

    def _begin(
        self, key: Hashable, tables: Set[str], send: Callable[[Any], Awaitable[None]]
    ) -> tuple[_Batch, Set[str]]:
        self._open = {other: each for other, each in self._open.items() if tables.isdisjoint(each[1])}
        self._batches.append(batch := _Batch(send, {}))
        return self._open.setdefault(key, (batch, tables))

    async def _send_rows(self, kind: type[Row], rows: list[Row]) -> None:
        await self._put(kind, list(map(astuple, rows)))

    async def _send_change(self, row: Row, values: dict[str, Any], ids: list[str]) -> None:
        query = self._dialect(queries.update(row.table, tuple(values)))
        await self._write(query.sql, [query.in_order(values | {"ids": ids})])

    async def flush(self) -> None:
        batches, self._batches, self._open = self._batches, [], {}
        for batch in batches:
            await batch.send(list(batch.items.values()))
