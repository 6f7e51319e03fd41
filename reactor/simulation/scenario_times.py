"""The period of a simulation, and the times that a scenario gives within it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from reactor import values
from reactor.errors import ConfigError
from reactor.model.when import WEEKDAYS
from reactor.text import clip
from reactor.workspace.toml_file import Setting

MOST_DAYS = 366

_CLOCK = re.compile(r"(?:([a-z]{3,9}),? )?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?")
_FORMS = '"Tue 07:30", "07:30", "+2d3h" or "2027-01-05 07:30"'


@dataclass(frozen=True)
class Period:
    """Times are epoch seconds. The end itself is not within it."""

    zone: ZoneInfo
    start: float
    end: float

    @classmethod
    def of(cls, zone: ZoneInfo, start: float, days: int) -> "Period":
        """Make a period of so many calendar days, so one with a clock change has 23 or 25 hours."""
        return cls(zone, start, (datetime.fromtimestamp(start, zone) + timedelta(days=days)).timestamp())

    def moment(self, setting: Setting, *, after: float | None = None) -> float:
        """Read a time. A weekday or time of day is the first such from the start on, or else the first past `after`."""
        text = " ".join(str(setting.value).lower().split())
        if text.startswith("+"):
            with setting.blamed():
                return self.start + values.seconds(text[1:].strip(), "what follows the +")
        if found := _CLOCK.fullmatch(text):
            days = [n for n, name in enumerate(WEEKDAYS) if name.startswith(found[1] or "")]
            if days:
                clock = time(int(found[2]), int(found[3]), int(found[4] or 0))
                return self._next(days, clock, self.start if after is None else after + 1e-3)
        if (moment := _dated_time(setting.value, self.zone)) is None:
            raise setting.error(f"must be a time such as {_FORMS}, not {clip(str(setting.value), 60)!r}")
        return moment

    def _next(self, weekdays: list[int], clock: time, earliest: float) -> float:
        first = datetime.fromtimestamp(earliest, self.zone).date()
        days = (first + timedelta(days=ahead) for ahead in range(8))
        times = (datetime.combine(day, clock, self.zone) for day in days if day.weekday() in weekdays)
        return next(each.timestamp() for each in times if each.timestamp() >= earliest)


def _dated_time(value: object, zone: ZoneInfo) -> float | None:
    """Read a date, with or without a time, in the zone unless it has an offset."""
    if isinstance(value, str | date):
        with suppress(ValueError):
            moment = datetime.fromisoformat(" ".join(str(value).upper().split()))
            if 1971 <= moment.year <= 2999:
                return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    return None


def start_of(value: object, zone: ZoneInfo, what: str) -> float:
    if (moment := _dated_time(value, zone)) is None:
        forms = '"2027-01-04" or "2027-01-04T07:00" (1971 to 2999)'
        raise ConfigError(f"{what} must be a date or time such as {forms}, not {str(value)[:60]!r}")
    return moment
