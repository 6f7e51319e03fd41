"""The hours in which a person is left alone: the same on every day, or by weekday."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from reactor import values
from reactor.errors import ConfigError
from reactor.model.when import WEEKDAYS
from reactor.text import suggest

Days = frozenset[int]
"""Monday is 0."""

WEEK: Days = frozenset(range(7))

_GROUPS = {
    spelling: frozenset(days)
    for spellings, days in {
        "weekday weekdays workday workdays": range(5),
        "weekend weekends": (5, 6),
        "daily everyday all": WEEK,
    }.items()
    for spelling in spellings.split()
}
_TIME = r"(\d{1,2})(?:[:.](\d\d))?"
_SPAN = re.compile(rf"{_TIME} ?(?:[-–—]|to) ?{_TIME}(?: ([A-Za-z][\w/+-]*))?")
_DAYS_AND_SPAN = re.compile(r"(\D*?):? ?(\d.*)")
_MIDNIGHT = time()


@dataclass(frozen=True)
class Window:
    start: time
    end: time
    zone: ZoneInfo | None = None
    days: Days = WEEK
    """Those on which it ends. Midnight is the end of the day before it."""

    def end_after(self, now: float, zone: ZoneInfo) -> float | None:
        """When this window ends, if `now` lies within it."""
        local = datetime.fromtimestamp(now, self.zone or zone)
        begun, ends_today = local.time() >= self.start, local.time() < self.end
        if not (begun and ends_today if self.start < self.end else begun or ends_today):
            return None
        end = datetime.combine(local.date() + timedelta(days=0 if ends_today else 1), self.end, local.tzinfo)
        if (local if self.end == _MIDNIGHT else end).weekday() not in self.days:
            return None
        return end.timestamp() if end.timestamp() > now else end.replace(fold=1).timestamp()

    @property
    def span(self) -> str:
        return "00:00-24:00" if self.start == self.end else f"{self.start:%H:%M}-{self.end:%H:%M}"

    def __str__(self) -> str:
        days = "" if self.days == WEEK else spell_days(self.days)
        return " ".join(filter(None, (days, self.span, self.zone.key if self.zone else "")))


@dataclass(frozen=True)
class QuietHours:
    """One window, or several with no day in common. `str` gives what `read_quiet_hours` reads."""

    windows: tuple[Window, ...]

    def end_after(self, now: float, zone: ZoneInfo) -> float | None:
        """When these hours end, if `now` lies within them. Windows that touch count as one."""
        end = now
        for _ in WEEK:
            if not (ends := [at for window in self.windows if (at := window.end_after(end, zone))]):
                break
            end = max(ends)
        return end if end > now else None

    def in_words(self, now: float, zone: ZoneInfo) -> str:
        """Name the window that is in force at `now`, such as "22:00-07:00", or else all of them."""
        return next((window.span for window in self.windows if window.end_after(now, zone)), str(self))

    def __str__(self) -> str:
        return "; ".join(map(str, self.windows))


class ByDay(Mapping[str, str | None]):
    """A table of quiet hours as it was given. It cannot change, so a policy that holds it can be hashed."""

    def __init__(self, table: Mapping[str, str | None]) -> None:
        self._table = dict(table)
        windows = _windows(self._table.items())
        self.hours = QuietHours(windows) if windows else None

    def __getitem__(self, days: str) -> str | None:
        return self._table[days]

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)

    def __hash__(self) -> int:
        return hash(frozenset(self._table.items()))

    def __repr__(self) -> str:
        return repr(self._table)


@lru_cache(256)
def read_quiet_hours(text: str) -> QuietHours:
    """From "22:00-07:00", or "mon-fri 22:00-07:00; sat-sun 23:00-09:00". A zone may follow each span."""
    parts = [_DAYS_AND_SPAN.fullmatch(" ".join(part.split())) for part in text.split(";")]
    entries = [(part[1], part[2]) for part in parts if part and part[1] and _SPAN.fullmatch(part[2])]
    return QuietHours(_windows(entries) if len(entries) == len(parts) else (_window(text, WEEK),))


def _windows(entries: Iterable[tuple[str, str | None]]) -> tuple[Window, ...]:
    named_by: dict[int, str] = {}
    windows = []
    for key, span in entries:
        days = _read_days(key)
        if twice := days & named_by.keys():
            day = min(twice)
            raise ConfigError(
                f"quiet_hours names {WEEKDAYS[day].title()} twice, in {named_by[day]!r} and {key!r}. "
                "Give each day once."
            )
        named_by |= dict.fromkeys(days, key)
        if span is not None:
            windows.append(_window(str(span), days, f"quiet_hours for {key!r}"))
    if sum(len(window.days) for window in windows if window.start == window.end) == len(WEEK):
        raise ConfigError("quiet_hours cover the whole week, so they would never end. Leave some hours out.")
    return tuple(sorted(windows, key=lambda window: min(window.days)))


def _window(text: str, days: Days, what: str = "quiet_hours") -> Window:
    if found := _SPAN.fullmatch(" ".join(text.split())):
        start, end = (int(found[n]) * 60 + int(found[n + 1] or 0) for n in (1, 3))
        lasts = (start - end) % 1440 or ((start, end) == (0, 1440) and days != WEEK)
        if max(start, end) <= 1440 and lasts and max(found[2] or "", found[4] or "") < "60":
            times = [time(*divmod(minutes % 1440, 60)) for minutes in (start, end)]
            return Window(times[0], times[1], values.zone(found[5]) if found[5] else None, days)
    raise ConfigError(f'{what} must be two different times, such as "22:00-07:00", not {text!r}')


def _read_days(key: str) -> Days:
    """From "sat", "Monday to Friday", "fri-mon", "mon, wed", "weekdays" and their like."""
    text = re.sub(r"\s*(?:[-–—]|\.\.|\b(?:to|through|thru)\b)\s*", "-", str(key).lower())
    text = re.sub(r"\b(every|week|work) (?=day|end)", r"\1", text)
    days: set[int] = set()
    for item in re.sub(r"[,/&+_.]|\band\b", " ", text).split() or [""]:
        first, dash, last = item.partition("-")
        if item in _GROUPS:
            days |= _GROUPS[item]
        else:
            start, end = _day(first, key), _day(last if dash else first, key)
            days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    return frozenset(days)


def _day(word: str, key: str) -> int:
    for day, name in enumerate(WEEKDAYS):
        if len(word) > 1 and (f"{name}s".startswith(word) or word == f"{name[:3]}s"):
            return day
    known = [*WEEKDAYS, *(name[:3] for name in WEEKDAYS), "weekdays", "weekend"]
    hint = suggest(word, known) or ' Write days like "mon-fri", "sat, sun" or "weekend".'
    raise ConfigError(f"quiet_hours: {key!r} does not name days of the week.{hint}")


def spell_days(days: Iterable[int]) -> str:
    """The shortest way to write some days: "mon-wed,sat"."""
    runs: list[list[int]] = []
    for day in sorted(days):
        if runs and runs[-1][-1] == day - 1:
            runs[-1].append(day)
        else:
            runs.append([day])
    return ",".join("-".join(WEEKDAYS[day][:3] for day in sorted({run[0], run[-1]})) for run in runs)
