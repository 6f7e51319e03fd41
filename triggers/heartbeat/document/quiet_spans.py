"""Find the spans in a line of quiet hours, and the days that each is for."""

import re
from dataclasses import dataclass, field, replace

from reactor.model.quiet_hours import Days
from reactor.triggers.heartbeat.document.wording import ends, says, starts
from reactor.triggers.heartbeat.phrases.grammar import read_tokens
from reactor.triggers.heartbeat.phrases.time_of_day import window
from reactor.triggers.heartbeat.phrases.tokens import Token
from reactor.triggers.heartbeat.phrases.words import fold, role

Times = tuple[int | None, int | None]
"""Minutes of the day. An end that is None is that of the usual span, as in "weekends until 9:00"."""

WHOLE_DAY, NO_HOURS = (0, 1440), (0, 0)

_WEEKDAYS, _WEEKEND = frozenset(range(5)), frozenset((5, 6))
_NOT_UNDERSTOOD = (
    "moment",
    "number",
    "unclear",
    "date",
    "weekof",
    "monthday",
    "month",
    "length",
    "sometimes",
)


@dataclass
class Span:
    times: Times
    days: Days = frozenset()
    """With none, it is for the days that no other span names."""
    never: Days = frozenset()
    nights: bool = False
    """Its days are those on which it starts, as in "Friday nights"."""


@dataclass
class Reading:
    spans: list[Span] = field(default_factory=list)
    days: Span | None = None
    """What a line with days and no span hands down to the lines under it."""
    names_days: bool = False
    about_hours: bool = False
    """Its days seem meant for the quiet hours, and not for a remark such as "Skip work email on Sundays"."""
    unclear: bool = False
    zone: str | None = None
    unknown_zone: bool = False


def read_line(text: str, *, under_days: bool = False) -> Reading:
    tokens = _tokens(text)
    named = [token for token in tokens if token.kind in ("days", "never")]
    timed = [token for token in tokens if token.kind == "window"]
    if not (named or under_days):  # "none" and "until 9:00" are then only words
        timed = [
            token
            for token in timed
            if None not in token.value and not says(text[token.start : token.end], "all_day", "no_hours")
        ]
    if says(text, "quiet"):  # the line may give the waking hours as well
        timed = [
            token for token in timed if not ends(re.split(r"\d", text[: token.start])[-1], "awake")
        ] or timed
    found = Reading(
        spans=[Span(token.value) for token in timed],
        days=Span(NO_HOURS) if named and not timed else None,
        names_days=bool(named),
        about_hours=any(token.start < 4 for token in named) or says(text, "quiet", "hush"),
        unclear=bool(named) and any(token.kind in _NOT_UNDERSTOOD for token in tokens),
        zone=next((token.value for token in tokens if token.kind == "zone"), None),
        unknown_zone=any((token.kind, token.value) == ("bad", "zone") for token in tokens),
    )
    for days in named:
        if found.days:
            _give(found.days, days, text)
            continue
        index = _nearest(days, timed, found.spans, text)
        _give(found.spans[index], days, text, leads=days.start < timed[index].start)
        found.unclear |= _is_qualified(days, timed[index], tokens, text)
    return found


def _tokens(text: str) -> list[Token]:
    """The line's tokens, with every way to give a span as a `window`, and every way to name days as `days`."""
    tokens = [
        Token("window", times, *match.span())
        for name, times in (("all_day", WHOLE_DAY), ("no_hours", NO_HOURS))
        for match in role(name).finditer(fold(text))
    ]
    for token in read_tokens(_without(text, tokens)):
        source = text[token.start : token.end]
        if token.kind == "gap":
            token = Token("window", token.value, token.start, token.end)
        elif token.kind in ("before", "after"):
            times = (None, token.value.minutes) if token.kind == "before" else (token.value.minutes, None)
            token = Token("window", times, token.start, token.end)
        elif (token.kind == "never" and says(source, "quiet", "hush")) or (
            token.kind == "short" and re.match(r"\W*(\d|$)", text[token.end :])
        ):  # "Quiet hours weekends: …"
            token = Token("days", token.value, token.start, token.end)
        elif token.kind == "moment" and tokens and tokens[-1].kind == "moment":  # two cells of a table
            first = tokens.pop()
            token = Token("window", window(first.value, token.value), first.start, token.end)
        tokens.append(token)
    return sorted(tokens, key=lambda token: token.start)


def _without(text: str, tokens: list[Token]) -> str:
    for token in tokens:
        text = text[: token.start] + "_" * (token.end - token.start) + text[token.end :]
    return text


def _nearest(days: Token, timed: list[Token], spans: list[Span], text: str) -> int:
    """Choose the span before some days or the one after them, by the weaker punctuation between."""
    before = sum(token.start < days.start for token in timed) - 1
    if before < 0 or before == len(timed) - 1:
        return max(before, 0)
    left, right = (
        _pause(text[timed[before].end : days.start]),
        _pause(text[days.end : timed[before + 1].start]),
    )
    return before if left < right or (left == right and not spans[before].days) else before + 1


def _pause(between: str) -> int:
    marks = (r"[;)。]|\. ", r",|\band\b|\bbut\b", r"\(")
    return next((len(marks) - rank for rank, mark in enumerate(marks) if re.search(mark, fold(between))), 0)


def _give(span: Span, token: Token, text: str, *, leads: bool = False) -> None:
    days = frozenset((int(day) - 1) % 7 for day in token.value)
    if token.kind == "never" and not leads:  # "except weekends: 23:00-09:00" gives the weekend its own
        span.never |= days
    else:
        span.days |= days
        # Weeknights and weekend nights are the nights before those days.
        is_group = days in (_WEEKDAYS, _WEEKEND) and not re.search(r"\w\W+\w", text[token.start : token.end])
        span.nights |= starts(text[token.end :], "nights") and not is_group


def _is_qualified(days: Token, span: Token, tokens: list[Token], text: str) -> bool:
    """Whether words may change what the days after a span mean: "22:00-07:00, later on weekends"."""
    if days.start < span.start:
        return False
    end = days.end + len(re.split(r"[,;:().|—]| - ", fold(text[days.end :]))[0])
    words = (
        text[each.start : each.end] for each in tokens if each.kind == "word" and span.end <= each.start < end
    )
    is_additive = days.kind == "days" and says(text[span.end : end], "as_well")
    return is_additive or any(not says(word, "nights", "just") for word in words)


def is_plain(times: Times) -> bool:
    """Whether a span has a start and an end of its own."""
    start, end = times
    return start is not None and end is not None and (start - end) % 1440 != 0


def under(span: Span, above: Span | None) -> Span:
    """Give a span that names no days those of the line above it."""
    return replace(above, times=span.times) if above and not span.days else span
