"""Reads the .sql files, which every store shares.

A query starts at a line `-- name: x`. It names its arguments (`:now`), takes a list as `IN :ids`, and may
end in `FOR UPDATE`, which a store with one writer leaves out.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from reactor.store.query_names import Q
from reactor.store.rows import Row

FOLDER = Path(__file__).with_name("sql")


@dataclass(frozen=True)
class Query:
    sql: str
    arguments: tuple[str, ...]

    @cached_property
    def in_order(self) -> Callable[[Mapping[str, Any]], Sequence[Any]]:
        if len(self.arguments) > 1:
            return itemgetter(*self.arguments)
        return lambda args: [args[name] for name in self.arguments]


@cache
def sources() -> dict[str, str]:
    found: dict[str, str] = {}
    for path in FOLDER.iterdir():
        _, *parts = re.split(r"(?m)^-- name: (\w+)\n", path.read_text("utf-8"))
        for name, sql in zip(parts[::2], parts[1::2], strict=True):
            found[name] = re.sub("--.*", "", sql).strip()
    return found


def source(query: Q) -> str:
    return sources()[query]


@cache
def select(query: Q, kind: type[Row] | None = None) -> str:
    """The query with its leading `*` spelled out, so that a column that a newer version adds is not read."""
    columns = kind.__struct_fields__ if kind else ("id",)

    def named(star: re.Match[str]) -> str:
        return "SELECT " + ", ".join(star[1] + column for column in columns)

    return re.sub(r"^SELECT (\w+\.|)\*", named, source(query))


@cache
def aggregates(sql: str) -> bool:
    """Whether it gives a row even when it finds none."""
    return sql.startswith(("SELECT count(", "SELECT min(", "SELECT max(", "SELECT coalesce("))


@cache
def tables_in(query: Q) -> frozenset[str]:
    return frozenset(re.findall(r"\b(?:FROM|JOIN|INTO|UPDATE) ([a-z_]+)", source(query)))


def numbered(sql: str, mark: str) -> Query:
    """Turn `:name` into `mark` and a number."""
    argument = re.compile(r"(?<!:):(\w+)")
    names = tuple(dict.fromkeys(argument.findall(sql)))
    return Query(argument.sub(lambda found: f"{mark}{names.index(found[1]) + 1}", sql), names)


@lru_cache(256)
def upsert(kind: type[Row], given: tuple[str, ...] = (), values: str = "") -> str:
    """Insert or replace a row. Of its columns, those that are not `given` become NULL."""
    columns = kind.__struct_fields__
    values = values or f"(:{', :'.join(columns)})"
    sql = f"INSERT INTO {kind.table} ({', '.join(given or columns)}) VALUES {values}"
    if columns[0] != "id":
        return sql
    return f"{sql} ON CONFLICT (id) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in columns[1:])}"


@cache
def update(table: str, columns: tuple[str, ...]) -> str:
    return f"UPDATE {table} SET {', '.join(f'{name} = :{name}' for name in columns)} WHERE id IN :ids"


@cache
def delete(table: str, key: tuple[str, ...]) -> str:
    return f"DELETE FROM {table} WHERE {' AND '.join(f'{name} = :{name}' for name in key)}"
