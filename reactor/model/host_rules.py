"""A host's own rules for the policy, and what they may answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from reactor.errors import ConfigError
from reactor.model.records import Nudge


@dataclass(frozen=True, slots=True)
class Hold:
    """Keep the nudge back until then. The rules are asked again before it goes."""

    until: datetime
    reason: str

    def __post_init__(self) -> None:
        if not isinstance(self.until, datetime) or self.until.utcoffset() is None:
            raise ConfigError(f"a Hold's until must be a datetime with a time zone, not {self.until!r}")
        _check_reason(self.reason)


@dataclass(frozen=True, slots=True)
class ToReview:
    """Keep the nudge for the weekly review."""

    reason: str

    def __post_init__(self) -> None:
        _check_reason(self.reason)


Rule = Callable[[Nudge, datetime], Awaitable[Hold | ToReview | None] | Hold | ToReview | None]


def _check_reason(reason: object) -> None:
    if not isinstance(reason, str):
        raise ConfigError(f"a rule's reason must be a string, not {type(reason).__name__}")


def checked_rules(rules: object) -> tuple[Rule, ...]:
    if not isinstance(rules, list | tuple) or not all(map(callable, rules)):
        raise ConfigError("rules must be a list of functions, each like: async def rule(nudge, now)")
    return tuple(rules)


def name_of(rule: Rule) -> str:
    """Return the name of a rule's function, or else of its class."""
    if isinstance(rule, partial):
        return name_of(rule.func)
    return str(getattr(rule, "__name__", type(rule).__name__))
