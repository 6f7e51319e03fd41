"""Takes a store from its format to the present one, within one transaction."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from reactor.errors import StoreError
from reactor.store import format_2, queries
from reactor.store.transaction import Batching

Dialect = Literal["sqlite", "postgres"]


@dataclass(frozen=True)
class Migration:
    """Makes format n. It runs `schema_n.sql`, then its step, then `schema_n.DIALECT.sql` if there is one."""

    step: Callable[[Batching], Awaitable[None]] | None = None
    only_adds: bool = False
    """Replicas of the format before can go on running, since it adds only tables and columns with defaults."""


MIGRATIONS = [Migration(), Migration(format_2.convert)]


def present_format() -> int:
    return len(MIGRATIONS)


def oldest_that_may_run() -> int:
    """Return the oldest format whose replicas can work on a store of the present one."""
    return max(number for number, migration in enumerate(MIGRATIONS, 1) if not migration.only_adds)


class Outdated(StoreError):
    """A store that was opened for reading has yet to be set up or migrated."""


def refuse_newer(stored: int, store: str) -> None:
    if stored > present_format():
        raise StoreError(
            f"{store} was written by a newer agent-reactor (format {stored}; this one reads up to "
            f"{present_format()}). Upgrade agent-reactor. The store was not changed."
        )


async def migrate(tx: Batching, stored: int, dialect: Dialect) -> None:
    for number, migration in enumerate(MIGRATIONS[stored:], stored + 1):
        await _run(tx, f"schema_{number}.sql")
        if migration.step:
            await migration.step(tx)
        await _run(tx, f"schema_{number}.{dialect}.sql")


async def _run(tx: Batching, name: str) -> None:
    if (script := queries.FOLDER / name).is_file():
        for statement in re.sub("--.*", "", script.read_text("utf-8")).split(";"):
            if statement.strip():
                await tx.alter(statement.strip())
