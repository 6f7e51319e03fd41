"""When two nudges are about the same thing."""

import hashlib
import re
import unicodedata

from reactor.model.ids import joined, parts
from reactor.model.records import ALARM
from reactor.store.rows import RESOLUTION, NudgeRow

# Punctuation counts where it is part of a number: "-2" is not "2", and "1.5" is not "15".
_NUMBER = re.compile(r"((?<!\w)[-−](?=\d)|(?<=\d)(?:[.,:/-]| +)(?=\d))")
# Han and kana are written without spaces, so each sign counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]+")
_NO_SUBJECT = re.compile(
    "an?|the|is|are|was|were|has|have|been|be|in|on|at|of|to|for|and|it|its|s|your|now|again|still|no|not|all|"
    "up|down|back|off|online|offline|ok|okay|open|closed|clear|failed|fixed|recovered|resolved|restored"
)
_RECOVERED = {
    "up",
    "back",
    "again",
    "ok",
    "okay",
    "online",
    "normal",
    "fixed",
    "recovered",
    "resolved",
    "restored",
}


def gist(text: str) -> str:
    """The text without its case, spacing and punctuation."""
    pieces = _NUMBER.split(unicodedata.normalize("NFKC", text).casefold())
    for index in range(0, len(pieces), 2):
        pieces[index] = "".join(c for c in pieces[index] if unicodedata.category(c)[0] not in "PZC")
    return "".join(pieces) or text


def same_subject(one: str, other: str) -> bool:
    """Whether two texts may tell of different states of one thing, as "The site is down" and "Site is up" do.

    A word must be changed or denied, not only added. And they share a word that names a thing, or one names none.
    """
    first, second = (set(_WORD.findall(text.casefold())) for text in (one, other))
    if not ((first - second and second - first) or (first ^ second) & {"no", "not"}):
        return False
    first, second = ({word for word in each if not _NO_SUBJECT.fullmatch(word)} for each in (first, second))
    return bool(first & second or not first or not second)


def share_a_subject(one: str, other: str) -> bool:
    """Whether two texts share a word that names a thing."""
    shared = set(_WORD.findall(one.casefold())) & set(_WORD.findall(other.casefold()))
    return any(not _NO_SUBJECT.fullmatch(word) for word in shared)


def tells_of_recovery(text: str, alarm: str) -> bool:
    """Whether a text says in plain English that what an alarm told of is over."""
    words, before = (set(_WORD.findall(each.casefold())) for each in (text, alarm))
    return bool((words - before) & _RECOVERED and not words & {"not", "still"}) and same_subject(text, alarm)


def matter_of(recipient: str, topic: str | None, words: str, urgency: int) -> str:
    """Name a nudge's matter. Within a topic each alarm has its own, so that none passes for a repeat of another."""
    if not topic:
        return text_matter(recipient, words)
    matter = topic_matter(recipient, topic)
    return joined(matter, digest(words)) if urgency == ALARM else matter


def topic_matter(recipient: str, topic: str) -> str:
    return joined(recipient, "topic", topic)


def text_matter(recipient: str, text: str) -> str:
    return joined(recipient, "text", digest(text))


def digest(text: str) -> str:
    return hashlib.blake2s(gist(text).encode(), digest_size=16).hexdigest()


def family_of(matter: str) -> str:
    """Return the start that a matter shares with the others of its topic, or with all that have no topic."""
    return joined(*parts(matter)[: 3 if has_topic(matter) else 2])


def has_topic(matter: str) -> bool:
    return parts(matter)[1:2] == ["topic"]


def span_of(family: str) -> dict[str, str]:
    """Return the bounds between which a family's matters sort."""
    return {"low": family, "high": family + " "}


def ends(resolution: NudgeRow, alarm: NudgeRow) -> bool:
    """Whether a resolution can be the end of an earlier alarm: one of its topic, or with none of its agent."""
    if not (resolution.matter and alarm.matter) or alarm.urgency < ALARM or alarm.resolves == RESOLUTION:
        return False
    related = family_of(resolution.matter) == family_of(alarm.matter)
    return (
        related and alarm.id < resolution.id and (has_topic(alarm.matter) or alarm.agent == resolution.agent)
    )


def matters_of(recipient: str) -> tuple[str, str]:
    """All of a person's matters sort between these."""
    return joined(recipient, ""), joined(recipient, "~")
