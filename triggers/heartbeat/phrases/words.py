"""The word tables in languages/, merged and loaded on first use."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from zoneinfo import available_timezones

HAN = "\u3400-\u9fff"
UNSPACED = f"\u0e00-\u0e7f\u3040-\u30ff{HAN}\uac00-\ud7af"
_LETTER = rf"[^\W\d_{UNSPACED}]"
ATOM = re.compile(rf"{_LETTER}+(?:_{_LETTER}+)*|[0-9]+|\S")
"""A word, a number or a sign. In scripts without spaces, each character is a word."""

_PLAIN = {"ł": "l", "ı": "i", "’": "'", "‑": "-", "‐": "-", "‒": "–", "―": "—"}
_REGIONS = {"Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Pacific"}

Atoms = tuple[str, ...]


@dataclass
class Words:
    meanings: dict[Atoms, str] = field(default_factory=dict)
    zones: dict[Atoms, list[tuple[str, str]]] = field(default_factory=dict)
    """Each zone that a name may mean, with the script in which it comes first."""
    places: dict[Atoms, str] = field(default_factory=dict)
    iana: dict[str, str] = field(default_factory=dict)
    longest: dict[str, int] = field(default_factory=dict)
    """For a word, the length of the longest phrase that starts with it."""
    letters: str = ""
    """Those beyond ASCII that the languages use, as the inside of a character class."""
    roles: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def phrase(self, text: str) -> Atoms:
        atoms = tuple(ATOM.findall(fold(text)))
        self.longest[atoms[0]] = max(len(atoms), self.longest.get(atoms[0], 0))
        return atoms


def fold(text: str) -> str:
    """Lower case, no accents, no full-width forms. The length stays, so positions carry over."""
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    lower = character.lower()[0]
    base, *marks = list(unicodedata.normalize("NFKD", lower))
    plain = base.isascii() and all(map(unicodedata.combining, marks))
    return base.lower() if plain else _PLAIN.get(lower, lower)


@cache
def words() -> Words:
    known = Words()
    for name in sorted(available_timezones()):
        known.iana[name.lower()] = name
        region, _, city = name.partition("/")
        if region in _REGIONS and "/" not in city:
            known.places[known.phrase(city.replace("_", " "))] = name
    folder = files("reactor.triggers.heartbeat") / "languages"
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml"):
            _add_table(known, file.read_text("utf-8"))
    return known


def _add_table(known: Words, source: str) -> None:
    table = tomllib.loads(source)

    def entries(section: str) -> list[tuple[Atoms, str]]:
        return [(known.phrase(text), key) for key, texts in table.get(section, {}).items() for text in texts]

    for phrase, meaning in entries("schedule"):
        known.meanings.setdefault(phrase, meaning)
    for phrase, zone in entries("zones"):
        known.zones.setdefault(phrase, []).append((zone, table.get("script", "")))
    known.letters += table.get("letters", "")
    known.places.update(entries("places"))
    for name, texts in table["roles"].items():
        known.roles[name] += map(fold, texts)


def is_foreign(word: str) -> bool:
    """Whether the word has a letter that no table's language uses."""
    rest = re.sub(f"[\\x00-\\x7f{words().letters}]", "", unicodedata.normalize("NFKC", word).lower())
    return any(map(str.isalpha, rest))


@cache
def role(*names: str) -> re.Pattern[str]:
    """Matches any phrase of these roles, as whole words, in folded text."""
    phrases = sorted({text for name in names for text in words().roles[name]}, key=len, reverse=True)
    edge = f"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    choices = "|".join(" ?".join(map(re.escape, phrase.split())) for phrase in phrases)
    return re.compile(f"{edge}(?:{choices}){edge}")
