"""Times of day, and which half of the day a bare hour means."""

import re
from typing import Any, NamedTuple

Window = tuple[int, int]
"""First and last minute of the day, both included. It may cross midnight."""


class Moment(NamedTuple):
    hour: int
    minute: int
    sure: bool
    """False for "7" or "7:00", which the words nearby may move to the evening."""
    meridiem: str = ""

    @property
    def minutes(self) -> int:
        return self.hour * 60 + self.minute


def moment(text: str, meridiem: str = "") -> tuple[str, Any]:
    """The token for "7", "7:30", "7.30" or "0730": a moment, or bad if no clock shows it."""
    found = re.fullmatch(r"(\d\d?)(?::(\d\d?)|(?:\.|(?<=\d\d))(\d\d))?", text)
    if not found:
        return "bad", "time"
    hour, minute = int(found[1]), int(found[2] or found[3] or 0)
    if minute > 59 or hour * 60 + minute > 1440 or (meridiem == "am" and hour > 12):
        return "bad", "time"
    if meridiem and hour <= 12:
        hour = hour % 12 + (12 if meridiem == "pm" else 0)
    sure = bool(meridiem) or hour > 12 or text[0] == "0"
    return "moment", Moment(hour % 24, minute, sure=sure, meridiem=meridiem)


def in_part(time: Moment, part: str) -> Moment:
    """Place a bare hour in a part of the day: seven in the evening is 19:00, but three at night is 03:00."""
    if time.sure:
        return time
    later = {"noon": range(1, 4), "afternoon": range(1, 12), "evening": range(4, 13), "night": range(6, 13)}
    moves = time.hour in later.get(part, ()) or (part == "dawn" and time.hour == 12)
    return Moment((time.hour + 12) % 24 if moves else time.hour, time.minute, sure=True)


def window(start: Moment, end: Moment) -> Window:
    """The span between two times, with bare hours settled: "9-11 PM" starts at 21:00, "9-5" ends at 17:00."""
    first, last = start.minutes, end.minutes
    starts_pm = (end.meridiem == "pm" and first + 720 < last) or (end.meridiem == "am" and last < first)
    if starts_pm and not start.sure:
        first += 720
    elif not end.sure and last <= first < last + 720 and first < 780:
        last += 720
    return first % 1440, last % 1440


def share_meridiem(times: list[Moment]) -> list[Moment]:
    """Apply a final PM to the times before it where it fits: in "2, 4 and 6 PM", but not in "9 and 5 PM"."""
    last = times[-1]
    if not last.meridiem:
        return times
    return [
        time._replace(hour=time.hour + 12) if not time.sure and time.minutes + 720 < last.minutes else time
        for time in times
    ]


def covers(span: Window, minute: int) -> bool:
    return (minute - span[0]) % 1440 <= (span[1] - span[0]) % 1440


def spell(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"
