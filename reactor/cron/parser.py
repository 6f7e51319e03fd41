"""Parses a cron expression, and refuses one that does not mean what it seems to say."""

import calendar
import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from reactor.errors import ConfigError

_LONGEST = 1000
_FIELDS = 'five fields (minute hour day month weekday), such as "30 7 * * MON-FRI"'
_ALIASES = {
    "@HOURLY": "0 * * * *",
    "@DAILY": "0 0 * * *",
    "@MIDNIGHT": "0 0 * * *",
    "@WEEKLY": "0 0 * * SUN",
    "@MONTHLY": "0 0 1 * *",
    "@YEARLY": "0 0 1 1 *",
    "@ANNUALLY": "0 0 1 1 *",
}
_ITEM = re.compile(r"(?:\*|(\w+)(?:-(\w+))?)(?:/(\d+))?", re.ASCII)
_NTH_WEEKDAY = re.compile(r"(\w+)#([1-5])|L(\w+)|(\d)L", re.ASCII)
LAST = -1


class Field(NamedTuple):
    name: str
    least: int
    most: int
    names: str = ""

    @property
    def size(self) -> int:
        return 7 if self is WEEKDAY else self.most - self.least + 1  # 0 and 7 are both Sunday


MINUTE = Field("minute", 0, 59)
HOUR = Field("hour", 0, 23)
DAY = Field("day", 1, 31)
MONTH = Field("month", 1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")
WEEKDAY = Field("weekday", 0, 7, "SUN MON TUE WED THU FRI SAT")


@dataclass(frozen=True, slots=True)
class Days:
    """The dates on which an expression fires: `date.toordinal() in days`."""

    dates: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    nth_weekdays: frozenset[tuple[int, int]]
    either: bool
    """Debian takes the date or the weekday, unless one of the two fields starts with `*`."""

    def __contains__(self, ordinal: int) -> bool:
        day = date.fromordinal(ordinal)
        if day.month not in self.months:
            return False
        by_date = day.day in self.dates or (LAST in self.dates and _days_left(day) == 0)
        weekday = ordinal % 7
        by_weekday = (
            weekday in self.weekdays
            or (weekday, (day.day + 6) // 7) in self.nth_weekdays
            or ((weekday, LAST) in self.nth_weekdays and _days_left(day) < 7)
        )
        return (by_date or by_weekday) if self.either else (by_date and by_weekday)


def _days_left(day: date) -> int:
    return calendar.monthrange(day.year, day.month)[1] - day.day


class Pattern(NamedTuple):
    text: str
    times: tuple[int, ...]
    """Minutes since midnight, in order."""
    days: Days
    fixed: bool
    """Neither the minute nor the hour starts with `*`."""


@lru_cache(maxsize=4096)
def parse(expr: str) -> Pattern:
    if len(expr) > _LONGEST:
        raise ConfigError(f"a cron expression may have {_LONGEST} characters, not {len(expr)}")
    try:
        minute, hour, day, month, weekday = _split(expr)
        minute, minutes = _field(minute, MINUTE)
        hour, hours = _field(hour, HOUR)
        rest, days = _days(day, month, weekday)
    except ConfigError as error:
        raise ConfigError(f"cron {expr!r}: {error}") from None
    fixed = "*" not in (minute[0], hour[0])
    return Pattern(text=f"{minute} {hour} {rest}", times=_times(hours, minutes), days=days, fixed=fixed)


def values_of(text: str, field: Field) -> frozenset[int]:
    return _field(text, field)[1]


def _split(expr: str) -> list[str]:
    # Editors turn a hyphen into a dash, and people put a space after a comma.
    text = " ".join(expr.upper().split()).replace("–", "-").replace(", ", ",")
    fields = _ALIASES.get(text, text).split()
    if len(fields) == 5:
        return fields
    if text.startswith("@"):
        raise ConfigError(f"use one of {', '.join(_ALIASES).lower()}, or {_FIELDS}")
    if "TZ=" in text:
        raise ConfigError("give the time zone as tz, not inside the expression")
    advice = "; leave out seconds, years and commands" if len(fields) > 5 else ""
    raise ConfigError(f"it needs {_FIELDS}, not {len(fields)}{advice}")


@lru_cache(maxsize=256)
def _times(hours: frozenset[int], minutes: frozenset[int]) -> tuple[int, ...]:
    return tuple(sorted(hour * 60 + minute for hour in hours for minute in minutes))


@lru_cache(maxsize=1024)
def _days(day: str, month: str, weekday: str) -> tuple[str, Days]:
    day, dates = _field("*" if day == "?" else day, DAY)
    month, months = _field(month, MONTH)
    items, weekdays, nth = [], set[int](), set[tuple[int, int]]()
    for item in ("*" if weekday == "?" else weekday).split(","):
        if match := _NTH_WEEKDAY.fullmatch(item):
            nth.add((_number(match[1] or match[3] or match[4], WEEKDAY) % 7, int(match[2] or LAST)))
        else:
            item, plain = _item(item, WEEKDAY)
            weekdays |= plain
        items.append(item)
    weekday = ",".join(items)
    either = "*" not in (day[0], weekday[0])
    days = Days(dates, months, weekdays=frozenset(weekdays), nth_weekdays=frozenset(nth), either=either)
    # Twenty-eight years hold every date on every weekday.
    if not any(n in days for n in range(date(2000, 1, 1).toordinal(), date(2028, 1, 1).toordinal())):
        raise ConfigError("it can never fire, as there is no such date. For a month's last day, write L")
    return f"{day} {month} {weekday}", days


@lru_cache(maxsize=1024)
def _field(text: str, field: Field) -> tuple[str, frozenset[int]]:
    items, values = zip(*(_item(item, field) for item in text.split(",")), strict=True)
    return ",".join(items), frozenset[int]().union(*values)


def _item(item: str, field: Field) -> tuple[str, frozenset[int]]:
    """One item of a list: how it is normally written, and its values."""
    if item == "L" and field is DAY:
        return item, frozenset([LAST])
    if re.match(r"[RH]($|[(/])|\d*~", item):
        raise ConfigError(f"the {field.name} {item!r} is random or hashed. Give a fixed one, and use jitter")
    match = _ITEM.fullmatch(item)
    if not match:
        raise ConfigError(f"cannot read the {field.name} {item!r}. Write it like *, 5, 1-5, 1,3,5 or */2")
    first, last, step = match.groups()
    low = _number(first, field) if first else field.least
    high = _number(last, field) if last else field.most
    if first and not last and not step:  # a single value
        high = low
    span = _expand(low, high, field)
    if step:
        _check_step(item, int(step), len(span), field)
    return first if len(span) == 1 else item, frozenset(span[:: int(step or 1)])


def _number(word: str, field: Field) -> int:
    names = field.names.split()
    if word in names:
        return field.least + names.index(word)
    if word.isdigit() and field.least <= int(word) <= field.most:
        return int(word)
    named = f" or {names[0]} to {names[-1]}" if names else ""
    raise ConfigError(f"the {field.name} must be {field.least} to {field.most}{named}, not {word!r}")


def _expand(low: int, high: int, field: Field) -> list[int]:
    """List the values of a range in the order it runs through them, which may wrap: 22-2, FRI-MON."""
    count = min(high - low + 1, field.size) if low <= high else (high - low) % field.size + 1
    return [field.least + (low - field.least + step) % field.size for step in range(count)]


def _check_step(item: str, step: int, span: int, field: Field) -> None:
    # */60 minutes and */24 hours do come round when they say; a month has no fixed length.
    whole_turn = field is not DAY and step == span == field.size
    if not step:
        raise ConfigError(f"the step in the {field.name} {item!r} must be 1 or more")
    if step >= span and not whole_turn:
        raise ConfigError(
            f"the {field.name} {item!r} does not mean every {step} {field.name}s: the step is too long for "
            "its range, so only the first value would match. List the values, or use an interval (Every)"
        )
