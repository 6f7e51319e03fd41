"""Finds the time in what a person types into a chat, as in "me at 9 to call the bank"."""

import re
from contextlib import suppress
from datetime import datetime

from reactor.errors import ConfigError
from reactor.model.when import read_when

_MOST_WORDS = 8
_BARE_HOUR = re.compile(r"(?i)(?:^|(?<=\bat ))(1[0-2]|[1-9])(?=$| (?:today|tomorrow|on )\b)")
_EARLY_HOUR = re.compile(r"(?i)(?<![\d.:])([1-5][:.]\d\d)(?! ?[ap]\.?m|[\w.:])")
_PART_OF_DAY = re.compile(r"(?i)morning|afternoon|evening|night")
_NIGHT_ENDS = 7


def time_in(text: str, now: datetime) -> datetime | None:
    """Read text that is only a time. A bare hour is the next waking one, since the answer shows how it was read."""
    spellings = [text]
    if not _PART_OF_DAY.search(text):
        text = _EARLY_HOUR.sub(r"\1pm", text)
        hour = _BARE_HOUR.search(text)
        halves = ("am", "pm") if hour and _NIGHT_ENDS <= int(hour[1]) < 12 else ("pm",)
        spellings = [_BARE_HOUR.sub(rf"\g<1>{half}", text) for half in halves]
    found = []
    for spelling in spellings:
        with suppress(ConfigError):
            found.append(read_when(spelling, now, ""))
    return min((each for each in found if each > now), default=max(found, default=None))


def split_time(text: str, now: datetime) -> tuple[datetime | None, str]:
    """Take the longest time from the start of a text, or else from its end. Also returns the rest."""
    text = re.sub(r"(?i)^me\b\s*", "", text.strip())
    words = list(re.finditer(r"\S+", text))
    for count in range(min(len(words), _MOST_WORDS), 0, -1):
        head, tail = words[count - 1].end(), words[-count].start()
        for time, rest in ((text[:head], text[head:]), (text[tail:], text[:tail])):
            # A number by itself is a time only if it is all that was said: "buy 2", "3 eggs".
            if not (time.isdigit() and rest) and (at := time_in(" ".join(time.rstrip(":,").split()), now)):
                return at, _subject(time, rest, first=time == text[:head])
    return None, text


def _subject(time: str, rest: str, *, first: bool) -> str:
    """Return what a reminder is of. A "the" that was read with the time before it belongs here."""
    article = time.split()[-1] if first and time.split()[-1].lower() in ("the", "this") else ""
    return re.sub(r"(?i)^(?:to|that|about)\s+", "", f"{article} {rest.strip()}".strip(" ,:-"))
