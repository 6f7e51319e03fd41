"""What one heading or line is: a schedule, a setting, a rule, something switched off, or plain words."""

import itertools
import re
from dataclasses import dataclass
from typing import Literal

from reactor.model.records import Speak
from reactor.triggers.heartbeat.phrases.grammar import read_tokens
from reactor.triggers.heartbeat.phrases.time_of_day import Window, covers
from reactor.triggers.heartbeat.phrases.tokens import Token
from reactor.triggers.heartbeat.phrases.when import (
    FOREIGN,
    TIMES,
    Phrase,
    When,
    in_sentence,
    in_title,
    phrases,
    unread,
)
from reactor.triggers.heartbeat.phrases.words import fold, is_foreign, role

Role = Literal["", "off", "done", "examples", "quiet", "standing", "rules", "notes"]

ONE_DATE = "names one date, and this file holds what repeats"

_MARKER = re.compile(r"(?:[-+•·▪–] ?|\* )?(?:\[(?P<tick>[ xX✓]?)\](?!\())?\s*")
_NUMBERING = re.compile(r"[\W_]{0,8}\d{1,2}(?:\.\d)?[a-z]?(?:[.)](?!\d)|、|\ufe0f?\u20e3)\s*")
_BRACKETS = re.compile(r"[(\[【][^()\[\]【】]{0,200}[)\]】]")
_SEPARATOR = re.compile(r"[()\[\]【】|—,;。]| [-–]+ |(?<!\d):|:(?!\d)|[.!?](?: |$)")
_KEY = re.compile(r"(.{1,60}?)(?:(?<!\d):|:(?!\d))(?!//)(.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Label:
    text: str = ""
    title: str = ""
    """The first words that are neither schedule nor ornament."""
    when: When | None = None
    problem: str = ""
    role: Role = ""
    key: str = ""
    """For a setting such as "Time: 8:00": when, zone, name, status or speak."""
    value: str = ""
    set_off: bool = False
    """The schedule leads the line or stands apart, rather than in the middle of a sentence."""
    zone: str | None = None
    window: Window | None = None
    speak: Speak | None = None


def says(text: str, *roles: str) -> bool:
    return bool(role(*roles).search(fold(text)))


def starts(text: str, *roles: str) -> bool:
    return bool(role(*roles).match(_words(fold(text))))


def is_only(text: str, *roles: str) -> bool:
    """Whether the text is a phrase of these roles, give or take words that say nothing."""
    rest, found = role(*roles).subn(" ", _words(fold(text)))
    return bool(found) and is_empty(rest)


def is_empty(text: str) -> bool:
    return not any(map(str.isalpha, role("generic").sub("", fold(text))))


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+(?:['/-]\w+)*", text)).strip("_")


def read_label(source: str, *, title: bool) -> Label:
    """Work out what a line is. In a `title` (a heading or a lead-in) every time word is taken as meant."""
    text, ticked = _undress(source)
    folded = fold(text)
    key, value = _setting(text, folded)
    tokens = read_tokens(text)
    found = phrases(tokens)
    when, problem = _schedule(text, tokens, found, title=title or key == "when")
    if key == "when" and when and not title and not _opens_with_time(value):
        key = ""
        when, problem = _schedule(text, tokens, found, title=False)
    if key == "when":
        name = _title(value, phrases(read_tokens(value)), scheduled=bool(when))
    else:
        name = _title(text, found, scheduled=bool(when))
    window = next((token.value for token in tokens if token.kind in ("window", "gap")), None)
    tagged = bool(when) and any(phrase.is_tag for phrase in found)
    purpose = "done" if ticked else _role(text, name, when, window, title=title, key=key)
    if when and tagged and purpose in ("standing", "rules", "notes", "examples") and _outranks(text, when):
        purpose = ""
    return Label(
        text=text,
        title=name,
        when=when,
        problem=problem,
        role=purpose,
        key=key,
        value=value,
        set_off=tagged or any(phrase.complete and (phrase.leads or phrase.apart) for phrase in found),
        zone=next((t.value for t in tokens if t.kind == "zone" or (t.kind, key) == ("place", "zone")), None),
        window=window,
        speak=_speak(folded, value if key == "speak" else ""),
    )


def _undress(source: str) -> tuple[str, bool]:
    """The words without bullet, box, number and emphasis, and whether the box was ticked."""
    text = " ".join(re.sub(r"\\(?=[^\w\s])|[\u200b\u2060\ufeff]", "", source).split())
    text = re.sub(r"(?<![\w*] )\*\*(?=\S)|(?<=\S)\*\*|\*\*(?=\w)|(?<!\w)__|__(?!\w)", "", text)
    marker = _MARKER.match(text)
    ticked = bool(marker and (marker["tick"] or "").strip())
    if marker and not text.startswith("* *"):
        text = text[marker.end() :]
    if numbering := _NUMBERING.match(fold(text[:20])):
        text = text[numbering.end() :]
    return text, ticked


def _setting(text: str, folded: str) -> tuple[str, str]:
    if pair := _KEY.match(folded):
        for key in ("when", "zone", "name", "status", "speak"):
            if role(key).fullmatch(_words(pair[1])):
                return key, text[pair.start(2) :].strip(" *_")
    return ("zone", text) if starts(text[:40], "zone") else ("", "")


def _opens_with_time(value: str) -> bool:
    tokens = read_tokens(value)
    first = next((token.start for token in tokens if token.kind != "word"), 0)
    return is_empty(value[:first])


def _schedule(text: str, tokens: list[Token], found: list[Phrase], *, title: bool) -> tuple[When | None, str]:
    kinds = {token.kind for token in tokens}
    clause = role("clause").search(fold(text))
    main_clause = clause.start() if clause else len(text)
    if fold(text).endswith("?"):
        main_clause = 0
    if not title and any(phrase.is_tag for phrase in found) and starts(text, "restraint"):
        main_clause = 0  # "Never mention work (weekends)" says when a rule holds
    when = in_title(found) if title else in_sentence(found, main_clause)
    problem = unread(tokens, title=title)
    repeats = bool(when and when.has("period", "count", "cron"))
    if when and not repeats and ("date" in kinds or when.has("month") or _names_one_day(tokens)):
        if not when.has(*TIMES):
            return None, ""
        return None, "names a date that is no schedule" if _only_mentions_a_date(tokens) else ONE_DATE
    if not when and _is_stamped(text, tokens):
        return None, ONE_DATE
    if title and not repeats and not problem:
        problem = _strange_words(text, tokens, timed=bool(when))
    if when and problem:
        understood = problem == FOREIGN and repeats and when.has("moment")
        return (when if understood else when.but(problem)), ""
    return when, problem


def is_date(text: str) -> bool:
    """Whether the value of a field is one date, with or without a time."""
    kinds = {token.kind for token in read_tokens(text)}
    return bool(kinds & {"date", "once"} or {"month", "monthday"} <= kinds) and "word" not in kinds


def _only_mentions_a_date(tokens: list[Token]) -> bool:
    """Whether a date is no time to run at: "Watch fares until May 5, 18:00", "Inbox (updated May 5)"."""
    kinds = " ".join(token.kind for token in tokens)
    return bool(re.search(r"(until|since|from|open( word)+) (at |days )?(month|date|once)", kinds))


def _is_stamped(text: str, tokens: list[Token]) -> bool:
    """Whether a date and time stand in brackets: "Dentist (2027-01-15 14:00)".

    Outside brackets, such a time is mostly the stamp of a log line.
    """
    return any(
        before.kind == "open" and (token.kind, token.value) == ("date", "stamp")
        for before, token in itertools.pairwise(tokens)
    ) and not says(text, "done")


def _outranks(text: str, when: When) -> bool:
    """Whether a schedule in brackets makes a task of a title with a word such as "rules" in it."""
    if when.period:
        return when.period.unit != "beat"
    # Days alone may say when a rule holds: "Rules (weekends)", "Don't call me (Sundays)".
    head = _BRACKETS.sub("", fold(text))
    return not (is_only(head, "standing", "rules", "notes", "examples") or starts(head, "restraint"))


def _names_one_day(tokens: list[Token]) -> bool:
    """Whether a time is set on one day: "Tomorrow at 9:00", but not "Plan tomorrow's route (21:00)"."""
    pairs = itertools.pairwise(tokens)
    return any(token.kind == "once" and after.kind in ("at", "moment", "part") for token, after in pairs)


def _strange_words(text: str, tokens: list[Token], *, timed: bool) -> str:
    """The warning for a title that seems to hold a schedule in words that no table covers, or ""."""
    strange = [token.value for token in tokens if token.kind == "word" and is_foreign(token.value)]
    if strange and (timed or re.search(r"[\d(]", text) or not fold(strange[0]).isascii()):
        return FOREIGN
    kinds = " ".join(token.kind for token in tokens)
    if re.search(r"open (word ){1,3}(at )?moment", kinds):
        inside = _BRACKETS.findall(fold(text))
        return "" if any(starts(each, "generic") for each in inside) else "has words that are not understood"
    if not timed and re.search(r"(length|unit) since", kinds):
        return "goes by the time since the last check"
    lengths = [token.value for token in tokens if token.kind == "length" and token.value.unit != "second"]
    if lengths and not timed and re.search(r"open (word |to )?length (word )?close", kinds):
        return "gives a length of time, but not how often"
    return ""


def _title(text: str, found: list[Phrase], *, scheduled: bool) -> str:
    kept = list(text)
    for phrase in found:
        if scheduled and (phrase.strong or (phrase.closes and phrase.has("period"))):
            start, end = phrase.tokens[0].start, phrase.tokens[-1].end
            kept[start:end] = " " * (end - start)
    rest = "".join(kept)
    for aside in (_BRACKETS, role("speak_always", "speak_work")):
        for match in aside.finditer(fold(rest)):
            kept[match.start() : match.end()] = "|" * len(match[0])
    rest = "".join(kept)
    cuts = [0, *(edge for mark in _SEPARATOR.finditer(fold(rest)) for edge in mark.span()), len(rest)]
    pieces = (rest[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    titles = (_trim(piece) for piece in pieces if not is_empty(piece))
    return next((title for title in titles if not (scheduled and role("links").fullmatch(fold(title)))), "")


def _trim(piece: str) -> str:
    """Strip the small words that linked a title to its schedule."""
    words = _words(piece).split()
    while len(words) > 1 and role("links").fullmatch(fold(words[-1])):
        words.pop()
    if len(words) > 1 and role("links").fullmatch(fold(words[0])):
        del words[0]
    return " ".join(words)


def _role(text: str, name: str, when: When | None, window: Window | None, *, title: bool, key: str) -> Role:
    head = _BRACKETS.sub("", fold(text)) if title else ""
    if pair := _KEY.match(fold(text)):
        head = pair[1]
    repeats = bool(when and (when.has("count", "cron") or (when.period and not when.period.adverb)))
    if key != "status" and _is_off(text, when):
        return "off"
    if not repeats and is_only(head, "done") and not (when and title):
        return "done" if title or re.search(r"\d", text) else ""
    if _is_quiet(text, head, window, when):
        return "quiet"
    if starts(head, "standing"):
        return "standing"
    if repeats or (when and when.has("moment")) or starts(head, "verbs"):
        return ""
    if is_only(head, "examples"):
        return "examples"
    if is_only(head, "notes"):
        return "notes"
    *before, rest = role("rules").split(_words(head))
    return "rules" if starts(head, "rules") or (title and before and is_empty(rest)) else ""


def _is_off(text: str, when: When | None) -> bool:
    struck = re.match(r"\W{0,6}?~~(.*?)~~", text)
    if struck and not (when and re.search(r"\d", struck[1]) and not read_label(struck[1], title=True).title):
        return True
    folded = fold(text)
    for mark in list(role("off").finditer(folded))[:5]:
        before, after = folded[: mark.start()], folded[mark.end() :]
        piece_before, piece_after = _SEPARATOR.split(before)[-1], _SEPARATOR.split(after)[0]
        is_value = before.rstrip().endswith(":") and not when  # "Heater: off"
        if not is_empty(piece_before) or (is_value and mark[0] == "off"):
            continue
        shouted = text[mark.start() : mark.end()].isupper() and not text.isupper()
        alone = not any(map(str.isalpha, piece_after)) or (is_empty(piece_after) and not when)
        if shouted or alone or mark[0] == "⏸" or starts(piece_after, "until"):
            return True
    return False


def _is_quiet(text: str, head: str, window: Window | None, when: When | None) -> bool:
    period = when.period if when else None
    if period and period.unit != "day":
        return False
    if when and when.has("moment"):
        return False
    if window:
        night = covers(window, 3 * 60) and not covers(window, 14 * 60)
        return says(text, "quiet", "hush", "awake") or (night and not period and says(text, "night_hush"))
    return starts(head, "quiet") or is_only(head, "hush", "awake")


def _speak(folded: str, value: str) -> Speak | None:
    choices: tuple[tuple[Speak, str], ...] = (("work", "speak_work"), ("always", "speak_always"))
    for speak, name in choices:
        if _words(fold(value)) == speak:
            return speak
        if not role(name).search(folded):
            continue
        # "Always report errors" is an instruction, not a setting.
        for words in map(_words, _SEPARATOR.split(folded)):
            found = role(name).match(words)
            if found and (not words[found.end() :] or starts(words[found.end() :], "regardless")):
                return speak
    return None
