"""Reads the reply that the prompt asks for, a finding and a verdict, in the loose ways that models write it."""

import re

from reactor.silence.all_clear import is_all_clear

VERDICTS = ("fine", "problem", "emergency")

_SYNONYMS = {
    **dict.fromkeys(("fine", "normal", "good", "healthy"), "fine"),
    **dict.fromkeys(("emergency", "critical", "alarm"), "emergency"),
}
_AROUND = "\"'`*.,!{}[] \t\r\n"
_FINDING = re.compile(r"(?:json\W*)?finding[\"'*]*\s*:(.*)", re.IGNORECASE | re.DOTALL)
_VERDICT = re.compile(r"\bverdict[\"'*]*\s*:", re.IGNORECASE)


def verdict_of(word: str) -> str:
    """Return the verdict that a word stands for. One that is unknown counts as a problem."""
    word = word.strip(_AROUND).lower()
    return _SYNONYMS.get(word) or ("fine" if word and is_all_clear(word, marked=False) else "problem")


def loosely_written(text: str) -> tuple[str, str] | None:
    """Return the finding and the verdict of a reply that has nothing else, but is not the JSON asked for."""
    if len(parts := _VERDICT.split(text)) != 2 or not (word := parts[1].strip(_AROUND)).isalpha():
        return None
    if not (before := parts[0].lstrip(_AROUND)):
        return "", word
    if not (found := _FINDING.fullmatch(before)):
        return None
    finding = found[1].strip("\"'*,[] \t\r\n")
    return None if re.search(r"[\"']\s*:", finding) else ("" if finding == "null" else finding, word)
