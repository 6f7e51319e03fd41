"""Reads the .sql files, which every store shares.

A query starts at a line `-- name: x`. It names its arguments (`:now`), takes a list as `IN :ids`, and may
end in `FOR UPDATE`, which a store with one writer leaves out.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from operator import itemgetter
from typing import Any

from reactor.errors import StoreError
from reactor.store.rows import Row

_FOLDER = files(__package__) / "sql"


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
def migrations() -> tuple[str, ...]:
    """Script n takes a store from version n - 1 to n."""
    count = sum(path.name.startswith("schema_") for path in _FOLDER.iterdir())
    return tuple((_FOLDER / f"schema_{n}.sql").read_text("utf-8") for n in range(1, count + 1))


@cache
def sources() -> dict[str, str]:
    found: dict[str, str] = {}
    for path in _FOLDER.iterdir():
        _, *parts = re.split(r"(?m)^-- name: (\w+)\n", path.read_text("utf-8"))
        found.update(zip(parts[::2], (re.sub("--.*", "", sql).strip() for sql in parts[1::2]), strict=True))
    return found


def numbered(sql: str, mark: str) -> Query:
    """Turn `:name` into `mark` and a number."""
    argument = re.compile(r"(?<!:):(\w+)")
    names = tuple(dict.fromkeys(argument.findall(sql)))
    return Query(argument.sub(lambda found: f"{mark}{names.index(found[1]) + 1}", sql), names)


def upsert(kind: type[Row], given: Sequence[str] = (), values: str = "") -> str:
    """Columns that are not given become NULL."""
    columns = kind.__struct_fields__
    values = values or f"(:{', :'.join(columns)})"
    sql = f"INSERT INTO {kind.table} ({', '.join(given or columns)}) VALUES {values}"
    if columns[0] != "id":
        return sql
    return f"{sql} ON CONFLICT (id) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in columns[1:])}"


def compiler(dialect: Callable[[str], Query]) -> Callable[[str | type[Row]], Query]:
    @cache
    def compiled(query: str | type[Row]) -> Query:
        return dialect(sources()[query] if isinstance(query, str) else upsert(query))

    return compiled


def refuse_newer(version: int, store: str) -> None:
    if version > len(migrations()):
        raise StoreError(
            f"{store} was written by a newer agent-reactor (format {version}; this one reads up to "
            f"{len(migrations())}). Upgrade agent-reactor. The store was not changed."
        )
