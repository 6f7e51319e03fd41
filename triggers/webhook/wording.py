"""Puts a body that has no `text` into plain words: its title, its message, and then its facts, a line each."""

import re
from collections.abc import Sequence
from typing import Any

from reactor.text import clip, one_line
from reactor.triggers.webhook import bodies
from reactor.triggers.webhook.leaves import Leaf, leaves_of
from reactor.triggers.webhook.request import Headers
from reactor.triggers.webhook.vocabulary import MEASURED, MEASURES, PLUMBING, TELLING, TITLES, WORDS

_MOST_FACTS, _MOST_WORDINGS = 20, 50
_ROOM = 1900
"""The characters for a body's facts, or for a list's items."""
_LONGEST_FACT = 300
_NOTHING = "A webhook came, with nothing in it to show."

_LINKS = ("url", "link", "htmlurl")
_PATH = re.compile(r"(?<=://)([^/?#]*).+")
_TIME_KEY = re.compile(r"time|date|^ts$|^at$|when|created|sent|received")
_MACHINE_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d.*|\d{10}(?:\d{3}|\.\d+)?")
_HASH = re.compile(r"[0-9a-f-]{32,}", re.I)


def plain_words(body: Any, headers: Headers) -> str:
    """Return the text for a body, or "" if it is empty."""
    body = bodies.unpacked(body)
    if isinstance(body, str):
        return body.strip()
    if body in (None, {}, []):
        return ""
    is_several = isinstance(body, list) and any(isinstance(each, dict) for each in body)
    text = _several(body) if is_several else _one(body)
    if kind := headers.get("X-GitHub-Event"):
        return f"GitHub {one_line(kind, 50)}:\n{text}".strip()
    return text or _NOTHING


def _several(items: list[Any]) -> str:
    texts: list[str] = []
    for item in items[:_MOST_WORDINGS]:
        text = _one(item)
        if texts and sum(map(len, [*texts, text])) > _ROOM:
            break
        texts.append(text)
    return "\n\n".join(filter(None, [*texts, _more(len(items) - len(texts))]))


def _one(body: Any) -> str:
    leaves = leaves_of(body)
    words: list[Leaf] = []
    for leaf in sorted(filter(_is_words, leaves), key=_reading_order):
        if len(words) > _MOST_WORDINGS or not _is_said(leaf, words):
            words.append(leaf)
    words, unread = words[:_MOST_WORDINGS], words[_MOST_WORDINGS:]
    facts = [leaf for leaf in leaves if not _is_words(leaf)]
    if words:
        facts = [leaf for leaf in facts if _adds_to_words(leaf) and not _is_said(leaf, words)]
    chosen = _chosen(facts)
    lines = [_line(leaf) for leaf in sorted([*words, *chosen], key=_reading_order)]
    return "\n".join(filter(None, [*lines, _more(len(unread) + len(facts) - len(chosen))]))


def _is_words(leaf: Leaf) -> bool:
    return leaf.key in WORDS and not leaf.owners and leaf.value not in ("yes", "no")


def _reading_order(leaf: Leaf) -> tuple[tuple[int, ...], bool, bool]:
    """Keep each item of a list together, with its title first and its facts last."""
    return leaf.item, not _is_words(leaf), not (_is_words(leaf) and leaf.key in TITLES)


def _is_said(leaf: Leaf, words: Sequence[Leaf]) -> bool:
    """Whether the words have this value already. Those of a list's other items do not count."""
    if leaf.paired:
        return False
    above = (each.value[:_ROOM] for each in words if leaf.item[: len(each.item)] == each.item)
    said, value = "\n".join(above).casefold(), leaf.value.casefold()
    return value in said and bool(re.search(rf"(?<![\w.-]){re.escape(value)}(?![\w-]|\.\d)", said))


def _adds_to_words(leaf: Leaf) -> bool:
    """Whether a fact is worth a line below a sender's own words."""
    if leaf.paired or leaf.in_layout:
        return leaf.paired
    if not leaf.owners:
        return not _is_plumbing(leaf)
    is_measure = leaf.key in MEASURES or leaf.owners[-1].lower() in MEASURED
    return is_measure or (leaf.key in TELLING and not leaf.value.isdigit())


def _is_plumbing(leaf: Leaf) -> bool:
    if leaf.key == "type":
        return leaf.value in ("info", "message", "MessageCard")
    is_stamp = _TIME_KEY.search(leaf.key) and _MACHINE_TIME.fullmatch(leaf.value)
    return leaf.key in PLUMBING or _is_side_link(leaf) or bool(is_stamp or _HASH.fullmatch(leaf.value))


def _is_side_link(leaf: Leaf) -> bool:
    """Whether it is an address other than the notification's own, such as of an icon or a callback."""
    return leaf.key.endswith(("url", "uri", "link", "hook", "callback")) and leaf.key not in _LINKS


def _chosen(facts: Sequence[Leaf]) -> list[Leaf]:
    """Pick the facts that fit, the most telling first, and return them as they were written."""
    chosen, room = [], _ROOM
    for leaf in sorted(facts, key=_rank)[:_MOST_FACTS]:
        room -= len(_line(leaf)) + 1
        if room < 0:
            break
        chosen.append(leaf)
    return sorted(chosen, key=lambda leaf: leaf.place)


def _rank(leaf: Leaf) -> tuple[int, int]:
    depth = len(leaf.owners) + bool(leaf.item)
    if leaf.key in TELLING:
        return (0 if depth < 2 else 2), depth
    if _is_plumbing(leaf):
        return 4, depth
    return (3 if depth else 1), depth


def _line(leaf: Leaf) -> str:
    if _is_words(leaf):
        return str(leaf.value)
    # Whoever has the path of a callback or a ping can use it.
    value = one_line(leaf.value, _LONGEST_FACT)
    value = _PATH.sub(r"\1/…", value) if _is_side_link(leaf) else value
    label = leaf.name if leaf.paired else clip(" ".join([*leaf.owners, leaf.name]).strip(), _LONGEST_FACT)
    return f"{label}: {value}" if label else value


def _more(count: int) -> str:
    return f"… and {count} more" if count else ""
