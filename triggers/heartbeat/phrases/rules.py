"""Rules that rewrite tokens. A rule is a regular expression over kinds of token."""

import re
from collections.abc import Callable
from typing import Any

from reactor.triggers.heartbeat.phrases.tokens import KINDS, Token

Made = list[tuple[str, Any]] | None
"""What replaces the matched tokens; None leaves them alone."""
Rule = Callable[[list[Token]], Made]

_LETTERS = {kind: chr(0x100 + index) for index, kind in enumerate(KINDS)}


class Grammar:
    """A list of rules, which run once each in the order in which they were added."""

    def __init__(self) -> None:
        self._rules: list[tuple[re.Pattern[str], Rule]] = []

    def rule(self, *patterns: str) -> Callable[[Rule], Rule]:
        def add(make: Rule) -> Rule:
            for pattern in patterns:
                letters = re.sub("[a-z]+", lambda name: _LETTERS[name[0]], pattern)
                self._rules.append((re.compile(letters, re.VERBOSE), make))
            return make

        return add

    def reduce(self, tokens: list[Token]) -> list[Token]:
        shape = _shape(tokens)
        for pattern, make in self._rules:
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


def values(found: list[Token], *kinds: str) -> list[Any]:
    return [token.value for token in found if token.kind in kinds]


def numbers_in(found: list[Token]) -> list[float]:
    return [float(value) for value in values(found, "number")]
