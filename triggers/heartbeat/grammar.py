"""The grammar of schedules: rules that join small tokens into times, windows, days and periods.

A rule is a regular expression over kinds of token. The rules run in the order written here.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from reactor.triggers.heartbeat.clock import Moment, in_part, moment, share_meridiem, window
from reactor.triggers.heartbeat.tokens import KINDS, Token, tokenize

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}

Made = list[tuple[str, Any]] | None
"""What replaces the matched tokens; None leaves them alone."""
Rule = Callable[[list[Token]], Made]

_LETTERS = {kind: chr(0x100 + index) for index, kind in enumerate(KINDS)}
_RULES: list[tuple[re.Pattern[str], Rule]] = []


class Period(NamedTuple):
    unit: str
    amount: float | None = None
    """None for "every day", as against "every 1 day"."""
    vague: bool = False
    adverb: bool = False
    """Said as "daily", which may be part of a title."""


class Count(NamedTuple):
    times: int
    unit: str
    vague: bool


def read_tokens(text: str) -> list[Token]:
    tokens = tokenize(text)
    shape = _shape(tokens)
    for pattern, make in _RULES:
        if pattern.search(shape):
            tokens = _rewrite(tokens, shape, pattern, make)
            shape = _shape(tokens)
    return tokens


def _shape(tokens: list[Token]) -> str:
    return "".join(_LETTERS[token.kind] for token in tokens)


def _rewrite(tokens: list[Token], shape: str, pattern: re.Pattern[str], make: Rule) -> list[Token]:
    result: list[Token] = []
    done = 0
    for match in pattern.finditer(shape):
        found = tokens[match.start() : match.end()]
        if (made := make(found)) is not None:
            result += tokens[done : match.start()]
            result += [Token(kind, value, found[0].start, found[-1].end) for kind, value in made]
            done = match.end()
    return result + tokens[done:]


def rule(*patterns: str) -> Callable[[Rule], Rule]:
    def add(make: Rule) -> Rule:
        for pattern in patterns:
            letters = re.sub("[a-z]+", lambda name: _LETTERS[name[0]], pattern)
            _RULES.append((re.compile(letters, re.VERBOSE), make))
        return make

    return add


def _values(found: list[Token], *kinds: str) -> list[Any]:
    return [token.value for token in found if token.kind in kinds]


def _numbers(found: list[Token]) -> list[float]:
    return [float(value) for value in _values(found, "number")]


# Numbers


@rule("digit? ten digit?")
def _tens(found: list[Token]) -> Made:
    tens = int(found[0].value) if found[0].kind == "digit" else 1
    return [("number", str(10 * tens + (int(found[-1].value) if found[-1].kind == "digit" else 0)))]


@rule("days ([and to]? digit (?! [oclock times unit])){1,6}")
def _weekdays_by_number(found: list[Token]) -> Made:
    return [("days" if token.kind == "digit" else token.kind, token.value) for token in found]


@rule("digit")
def _digit(found: list[Token]) -> Made:
    return [("number", found[0].value)]


@rule("number th")
def _ordinal(found: list[Token]) -> Made:
    return [("nth", str(int(float(found[0].value))))]


@rule("number unit number unit? (?= oclock | clock | part | close | $)", "number unit nth")
def _date_in_year(found: list[Token]) -> Made:
    if found[1].value != "month" or (len(found) == 4 and found[3].value != "day"):
        return None
    return [("month", found[0].value), ("nth", found[2].value)] if found[-1].kind != "number" else None


# Times of day


@rule("number oclock (half | past | number unit? (?! oclock))?")
def _hour_and_minutes(found: list[Token]) -> Made:
    if _values(found, "unit") not in ([], ["minute"]):
        return None
    minutes = "30" if found[-1].kind == "half" else found[2].value if found[2:] else "00"
    return [("clock", f"{found[0].value}:{minutes}")]


@rule("half pasthour number", "number unit? pasthour (?! number)")
def _past_the_hour(found: list[Token]) -> Made:
    return [("clock", f"{found[2].value}:30")] if found[0].kind == "half" else [("past", found[0].value)]


@rule("[number clock] meridiem", "clock oclock?")
def _time(found: list[Token]) -> Made:
    return [moment(found[0].value, *_values(found, "meridiem"))]


@rule(
    "(?<= at) number (?= (and number){0,11} (?! [word unit times to number month] | and number))",
    "(?<= from) number (?= [to and until] [number moment] (?! unit))",
    "(?<! [word nth month unit]) number (?= ([and] number){0,11} and moment)",
    "number (?= to moment)",
    "(?<= [days short part]) number (?= close | $)",
    "(?<= moment [to until]) number (?! [word unit times])",
    *["(?<= moment and) number (?! [word unit times])"] * 3,
)
def _bare_hour(found: list[Token]) -> Made:
    made = moment(found[0].value)
    return [made] if made[0] == "moment" else None


@rule("number (?= [zone place part])")
def _hour_before_a_zone(found: list[Token]) -> Made:
    text = found[0].value
    return _bare_hour(found) if len(text) > 2 else None


@rule("part at? moment ([and to] moment){0,23}", "moment part")
def _time_in_a_part_of_the_day(found: list[Token]) -> Made:
    (part,) = _values(found, "part")
    if part == "both":
        first: Moment = _values(found, "moment")[0]
        return [("moment", in_part(first, "morning")), ("moment", in_part(first, "evening"))]
    kept = [token for token in found if token.kind in ("moment", "to", "and")]
    made = [(t.kind, in_part(t.value, part) if t.kind == "moment" else t.value) for t in kept]
    if len(kept) == 3 and kept[1].kind == "to" and made[2][1].hour < made[0][1].hour < 12:
        made[2] = ("moment", kept[2].value)  # the window runs out of the morning
    return [("at", ""), *made]


@rule("from at? moment [and until] at? moment", "from? at? moment zone? [to until] at? moment")
def _window(found: list[Token]) -> Made:
    return [("window", window(*_values(found, "moment"))), *(("zone", z) for z in _values(found, "zone"))]


@rule("moment (and moment){1,23}")
def _times(found: list[Token]) -> Made:
    return [("moment", each) for each in share_meridiem(_values(found, "moment"))]


@rule("from at? moment", "moment onward")
def _after(found: list[Token]) -> Made:
    return [("after", _values(found, "moment")[0])]


@rule("until at? moment", "moment sooner")
def _before(found: list[Token]) -> Made:
    return [("before", _values(found, "moment")[0])]


@rule("after [and unclear]? before", "before [and unclear] after")
def _window_by_its_ends(found: list[Token]) -> Made:
    return [("window", window(*_values(found, "after"), *_values(found, "before")))]


@rule("(date | since break?) [and at open]{0,2} moment zone?")
def _timestamp(found: list[Token]) -> Made:
    return [("date", "stamp")] if found[0].kind == "date" else [("word", "")]


# Zones


@rule("place time", "time place", "(?<= [moment window after before]) [and open]? place (?! word)")
def _place(found: list[Token]) -> Made:
    return [*(("open", "") for _ in _values(found, "open")), ("zone", _values(found, "place")[0])]


@rule("(?<= [moment window]) word{1,2} time (?! word)")
def _unknown_place(found: list[Token]) -> Made:
    return [("bad", "zone")] if found[0].value[:1].isupper() else None


@rule("(?<= [moment window]) word")
def _unknown_abbreviation(found: list[Token]) -> Made:
    return [("bad", "zone")] if re.fullmatch("[A-Z]{2,3}T", found[0].value) else None


# Days


@rule("from? [days short] [to until] [days short]")
def _range_of_days(found: list[Token]) -> Made:
    first, last = (int(days[0]) for days in _values(found, "days", "short"))
    return [("days", "".join(str((first + step) % 7) for step in range((last - first) % 7 + 1)))]


@rule("[days short] (and{0,2} [days short]){1,6}", "(?<= [every nth except]) short")
def _list_of_days(found: list[Token]) -> Made:
    return [("days", "".join(_values(found, "days", "short")))]


@rule("except days", "days excepted")
def _other_days(found: list[Token]) -> Made:
    return [("never", _values(found, "days")[0])]


@rule("except break? window", "window excepted")
def _other_hours(found: list[Token]) -> Made:
    return [("gap", _values(found, "window")[0])]


@rule("nth (and nth){0,3} days")
def _weekday_of_the_month(found: list[Token]) -> Made:
    weeks, days = [int(n) for n in _values(found, "nth")], found[-1].value
    if len(days) > 1:
        return [("monthday", weeks), ("unclear", "")]
    return [("weekof", weeks), ("days", days)] if all(week in (-1, 1, 2, 3, 4, 5) for week in weeks) else None


# Periods


@rule(
    "(number (to number)? | some) times and? (every? unit | adverb)", "every? unit number (to number)? times"
)
def _count(found: list[Token]) -> Made:
    numbers, (unit,) = _numbers(found) or [2, 4], _values(found, "unit", "adverb")
    if unit == "beat":
        return None
    return [("count", Count(max(1, round(sum(numbers) / len(numbers))), unit, len(numbers) > 1))]


@rule(
    """every [to break]? (number half? | half | some | number [to unclear] number | times)?
    unit (and? number unit)?""",
    "every number unit to number unit",
    "field break? to? number (to number)? unit (number unit)?",
    "(number | half) unit (field | number times)",
    "number times number unit",
)
def _period(found: list[Token]) -> Made:
    if found[-1].kind == "times" or found[1].kind == "times":
        count = next(index for index, token in enumerate(found) if token.kind == "times") - 1
        if found[count].value != "1":
            return None
        found = found[:count] + found[count + 2 :]
    units, numbers = _values(found, "unit"), _numbers(found)
    if len(units) == 2:
        return _period_in_two_units(found, units, numbers)
    amount = sum(numbers) / len(numbers) if numbers else None
    if _values(found, "half"):
        amount = (amount or 0) + 0.5
    if vague := bool(_values(found, "some", "times")):
        amount = 3
    return [("period", Period(units[0], amount, vague or len(numbers) > 1))]


def _period_in_two_units(found: list[Token], units: list[str], numbers: list[float]) -> Made:
    if (
        len(numbers) == 2
        and SECONDS.get(units[0], 0) > SECONDS.get(units[1], 1e9)
        and found[-3].kind != "and"
    ):
        seconds = sum(number * SECONDS[unit] for number, unit in zip(numbers, units, strict=True))
        return [("period", Period("second", seconds))]
    first = Period(units[0], numbers[0] if numbers[1:] else None)
    if units == ["hour", "minute"] and len(numbers) == 1 and found[-3].kind != "and":
        return [("period", first), ("past", found[-2].value)]
    if units[0] in ("month", "quarter") and units[1] == "day":
        return [("period", first), ("nth", found[-2].value)]
    return [("period", first), ("length", Period(units[1], numbers[-1]))]


@rule("every number days")
def _every_other_weekday(found: list[Token]) -> Made:
    return [("period", Period("week", float(found[1].value))), ("days", found[2].value)]


@rule("every (?= [days weekof])", "every (?= part | at? moment)", "adverb")
def _plain_period(found: list[Token]) -> Made:
    if found[0].kind == "adverb":
        return [("period", Period(found[0].value, adverb=True))]
    return [("period", Period("day"))]


@rule("(?<= open) always (?= close | to | and | break)")
def _always(found: list[Token]) -> Made:
    return [("period", Period("beat"))]


@rule("number unit")
def _length(found: list[Token]) -> Made:
    if found[1].value == "day" and float(found[0].value) <= 31:
        return None  # perhaps a day of the month
    return [("length", Period(found[1].value, float(found[0].value)))]


@rule(
    "(?<= period) [open and]? number to number (?! [word unit times])",
    "(?<= days) number to number (?! word)",
)
def _window_in_bare_hours(found: list[Token]) -> Made:
    ends = [moment(value) for value in _values(found, "number")]
    if any(kind == "bad" for kind, _ in ends):
        return None
    return [*(("open", "") for _ in _values(found, "open")), ("window", window(ends[0][1], ends[1][1]))]


@rule("[nth number] (unit? and [nth number]){0,30} unit{0,2}", "unit number (and number){0,30}")
def _days_of_the_month(found: list[Token]) -> Made:
    units = _values(found, "unit")
    if not (_values(found, "nth") or "day" in units) or {*units} - {"day", "month", "quarter", "year"}:
        return None
    days = [int(float(day)) for day in _values(found, "nth", "number")]
    if not all(day == -1 or 1 <= day <= 31 for day in days):
        return None
    return [("monthday", days), *(("period", Period(unit)) for unit in units if unit != "day")]


@rule("unit (?= monthday | weekof)", "(?<= weekof days) unit")
def _of_the_month(found: list[Token]) -> Made:
    return [("period", Period(found[0].value))] if found[0].value in ("month", "quarter") else None


@rule("(?<= month) number", "number (?= month)")
def _day_beside_a_month(found: list[Token]) -> Made:
    day = float(found[0].value)
    return [("monthday", [int(day)])] if 1 <= day <= 31 else None
