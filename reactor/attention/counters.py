"""Finds the numbers in a text that only count on: how long, how long still, how full, how often, how many."""

import re

from reactor.attention.vocabulary import DELAYS

Counters = tuple[tuple[str, float], ...]
"""Each with its kind. A length of time is in seconds."""

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LENGTH = r"(?:(?:over|about|nearly|almost|more than) )?(\d{1,6}) ?(sec|min|h|day|week)(?:ond|ute|our|r)?s?\b"
_TRIES = "(?:times|attempts|tries|retries|checks|failures|restarts|errors)"
_FOREIGN_SINCE = "(?:seit|depuis|desde hace|lleva(?: ya)?|da|od|há|sinds)"
_FOREIGN_UNIT = "(?:minut|stunde|tage|heure|jour|hora|d[ií]a|or[ae]|giorn|godzin|dni|uur|dag)"
_THINGS = r"(?:[a-z]+ ){0,2}(?!euros|dollars|pounds|minutes|hours|days|weeks)[a-z]{3,}s\b"
_PATTERNS = {
    "age": rf"(?i)\bfor (?:the (?:last|past) )?{_LENGTH}|\b{_LENGTH}(?: ago| old|(?= overdue| late))",
    "foreign age": rf"(?i)\b{_FOREIGN_SINCE} (\d{{1,4}})(?= {_FOREIGN_UNIT})",
    "left": rf"(?i)\bin {_LENGTH}|\b{_LENGTH} (?:left|remaining)",
    "percent": r"(?<![\d.,-])(\d{1,3}) ?(?:%|percent\b)",
    "tries": rf"(?i)\b(\d{{1,9}}) {_TRIES}\b|\b(?:attempt|try|retry) #?(\d{{1,9}})\b",
    # One more of a few things may be the one that matters, so only many things are a count.
    "count": rf"(?:^|(?<=[,:] )|\b(?:has|have|are|holds|contains|with) (?:now |still )?)(\d{{2,9}})(?= {_THINGS})",
}
_OPTIONAL = ("age", "foreign age", "tries")
"""A repeat may add one of these, or leave it out."""


def take_counters(text: str) -> tuple[str, Counters]:
    """Return a text without its counters, and those."""
    counters = []
    delayed = not DELAYS.isdisjoint(re.findall(r"\w+", text.casefold()))
    for kind, pattern in _PATTERNS.items():
        for found in reversed(list(re.finditer(pattern, text))):
            number, *unit = filter(None, found.groups())
            scale = _SECONDS[unit[0][0].lower()] if unit else 1
            days_late = scale >= _SECONDS["d"] and "late" in text  # as a bill is, and no train
            if not (unit and delayed) or days_late:
                counters.append((kind, float(int(number) * scale)))
                text = f"{text[: found.start()]} {text[found.end() :]}"
    return text, tuple(counters)


def follow(before: Counters, after: Counters) -> bool:
    """Whether each counter has only gone on counting."""
    for kind in _PATTERNS:
        old, new = ([value for each, value in counters if each == kind] for counters in (before, after))
        if len(old) != len(new):
            if kind not in _OPTIONAL or (old and new):
                return False
        elif not all(one == other or _follows(kind, one, other) for one, other in zip(old, new, strict=True)):
            return False
    return True


def _follows(kind: str, old: float, new: float) -> bool:
    if kind == "percent":  # near either end, a small step matters
        return min(old, new) >= 10 and abs(new - old) < min(5, old / 3, (100 - old) / 3)
    if kind == "count":
        return abs(new - old) <= old / 5
    return old / 2 < new < old if kind == "left" else new > old
