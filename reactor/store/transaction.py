"""The part of a transaction that every store shares: writes wait, and go out in sets."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from itertools import starmap
from typing import Any

from msgspec.structs import astuple

from reactor.store.protocol import R
from reactor.store.queries import Query
from reactor.store.rows import JournalRow, Row


class Batching(ABC):
    def __init__(self) -> None:
        self._rows: defaultdict[type[Row], dict[int, Row]] = defaultdict(dict)
        self._sets: dict[tuple[Any, ...], list[str]] = {}
        self._statements: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)

    @abstractmethod
    def _compile(self, query: str | type[Row]) -> Query: ...

    @abstractmethod
    async def _select(self, sql: str, args: Sequence[Any]) -> list[Any]: ...

    @abstractmethod
    async def _write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None: ...

    async def _put(self, kind: type[Row], rows: Sequence[Sequence[Any]]) -> None:
        await self._write(self._compile(kind).sql, rows)

    async def fetch(self, kind: type[R], query: str, /, **args: Any) -> list[R]:
        return list(starmap(kind, await self.rows(query, **args)))

    async def rows(self, query: str, /, **args: Any) -> list[Any]:
        if [] in args.values():  # nothing is IN an empty list
            return []
        await self.flush(journal=False)
        compiled = self._compile(query)
        return await self._select(compiled.sql, compiled.in_order(args))

    async def value(self, query: str, /, **args: Any) -> Any:
        rows = await self.rows(query, **args)
        return rows[0][0] if rows else None

    def put(self, *rows: Row) -> None:
        for row in rows:
            self._rows[type(row)][id(row)] = row

    def run(self, query: str, /, **args: Any) -> None:
        self._statements[query].append(args)

    def run_for(self, query: str, id: str, /, **args: Any) -> None:
        key = (query, *args.values())
        if key not in self._sets:
            self.run(query, ids=self._sets.setdefault(key, []), **args)
        self._sets[key].append(id)

    async def flush(self, *, journal: bool = True) -> None:
        for kind in [kind for kind in self._rows if journal or kind is not JournalRow]:
            await self._put(kind, list(map(astuple, self._rows.pop(kind).values())))
        self._sets.clear()
        for query in list(self._statements):
            compiled = self._compile(query)
            calls = self._statements.pop(query)
            await self._write(compiled.sql, list(map(compiled.in_order, calls)))
