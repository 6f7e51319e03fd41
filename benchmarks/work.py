"""What every contender is given, and how its result is checked. It imports none of them."""

import math
import os
import random
import sqlite3
import subprocess
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

Figures = dict[str, Any]

PRODUCERS = 64
PATIENCE = 300
"""Seconds after which work that is not done counts as lost."""

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_ZONES = (
    "Europe/Rome",
    "America/New_York",
    "America/Los_Angeles",
    "Australia/Sydney",
    "Pacific/Auckland",
    "America/Sao_Paulo",
    "Asia/Kolkata",
    "Asia/Shanghai",
)


class NotDone(Exception):
    """The work was not all done, so its time means nothing."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise NotDone(f"{what}: found {found}, wanted {wanted}")


def each_once(what: str, seen: Sequence[object], wanted: int) -> None:
    expect(f"{what} (all, distinct)", (len(seen), len(set(seen))), (wanted, wanted))


def query(store: Path, sql: str) -> Any:
    with closing(sqlite3.connect(store)) as db:
        return db.execute(sql).fetchone()[0]


def completed(store: Path) -> int:
    return int(query(store, "SELECT count(*) FROM wakes WHERE state = 'completed'"))


def postgres_version() -> str | None:
    if not find_spec("asyncpg"):
        return None
    from tests.postgres import programs

    folder = programs()
    return folder and subprocess.check_output([folder / "postgres", "--version"], text=True).strip()


def night_zone() -> str:
    """A zone in which none of `daytime_crons` fires within the hour."""
    return next(zone for zone in _ZONES if (datetime.now(ZoneInfo(zone)).hour + 1) % 24 < 6)


def daytime_crons(count: int) -> list[str]:
    """Half are on round minutes, as people write them."""
    pick = random.Random(1)

    def one() -> str:
        minute = pick.choice([pick.choice([0, 0, 15, 30, 45]), pick.randrange(60)])
        hour, early, late = pick.randint(6, 22), pick.randint(6, 11), pick.randint(15, 22)
        return pick.choice(
            [
                f"{minute} {hour} * * *",
                f"{minute} {hour} * * mon-fri",
                f"{minute} {hour} * * {pick.choice(_DAYS)}",
                f"{minute} {hour} {pick.randint(1, 28)} * *",
                f"{minute} {early},{late} * * *",
                f"*/{pick.choice([5, 10, 15, 30])} {early}-{late} * * mon-fri",
            ]
        )

    return [one() for _ in range(count)]


def this_minute() -> datetime:
    return datetime.now(ZoneInfo(night_zone())).replace(second=0, microsecond=0)


def crons_due_at(slot: datetime, count: int) -> list[str]:
    """All match `slot`, and none fires again within the hour."""
    pick = random.Random(1)

    def one() -> str:
        hours = pick.choice([slot.hour, slot.hour, "*", f"{slot.hour},{pick.randint(6, 22)}"])
        week = sorted({slot.weekday(), *pick.sample(range(7), pick.randrange(4))})
        days = pick.choice(["* * *", f"{slot.day} * *", "* * " + ",".join(_DAYS[day] for day in week)])
        return f"{slot.minute} {hours} {days}"

    return [one() for _ in range(count)]


def probe_times(idle: int) -> list[datetime]:
    """One-offs 20 ms apart, starting late enough for all to be stored first."""
    count = max(5, min(200, idle // 50))
    first = datetime.now(UTC) + timedelta(seconds=0.5 + count * 0.01)
    return [first + timedelta(milliseconds=20 * number) for number in range(count)]


def percentile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[math.ceil(share * len(ordered)) - 1]


def resident_bytes() -> int:
    """Asks `ps`, since importing a library for it would add to the answer."""
    return 1024 * int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())]))


def durability(ask: Callable[[str], Any]) -> str:
    """The settings of a peer's own connection."""
    level = ("OFF", "NORMAL", "FULL", "EXTRA")[ask("PRAGMA synchronous")]
    return f"journal_mode={ask('PRAGMA journal_mode').upper()}, synchronous={level}"
