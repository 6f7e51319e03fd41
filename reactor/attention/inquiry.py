"""Calls a host's rules, outside the writer. `rulings` says what follows from their answers."""

import asyncio
import logging
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from reactor.attention.rulings import TIMEOUT, Answer
from reactor.attention.situation import Decision
from reactor.errors import ConfigError, ReactorError, describe, first_error, log_failure
from reactor.model.host_rules import Hold, Rule, ToReview, name_of
from reactor.model.protocols import Clock
from reactor.model.records import Nudge
from reactor.system import logs, user_code

within_rule = ContextVar("within_rule", default=False)

log = logging.getLogger("reactor")


@dataclass(eq=False)
class Inquiry:
    """Nudges of one person that were about to go together. They are decided together once each has its answer."""

    recipient: str
    rules: tuple[Rule, ...]
    zone: ZoneInfo
    nudges: tuple[Nudge, ...]
    wakes: dict[str, str | None] = field(default_factory=dict)
    answers: dict[str, Answer] = field(default_factory=dict)
    decisions: dict[str, Decision] = field(default_factory=dict)
    """These three by the nudges' ids."""
    decided: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_answered(self) -> bool:
        return len(self.answers) == len(self.nudges)

    async def ask(self, nudge: Nudge, clock: Clock, repeats: logs.Repeats) -> None:
        """Ask the rules in order, until one objects. One that fails is passed over. Give this a task of its own."""
        within_rule.set(True)
        logs.subject.set(logs.Subject(nudge.agent or None, self.wakes.get(nudge.id), self.recipient, repeats))
        failed = []
        for rule in self.rules:
            try:
                objection = await _call(rule, nudge, clock.now().astimezone(self.zone), clock)
            except Exception as error:
                _log_failure(error, f"the rule {name_of(rule)}")
                failed.append(name_of(rule))
                continue
            if objection:
                self.answers[nudge.id] = Answer(objection, name_of(rule), tuple(failed))
                return
        self.answers[nudge.id] = Answer(failed=tuple(failed))

    def close(self, decisions: dict[str, Decision]) -> None:
        self.decisions = decisions
        self.decided.set()


async def _call(rule: Rule, nudge: Nudge, now: datetime, clock: Clock) -> Hold | ToReview | None:
    answer = await user_code.within(TIMEOUT, clock, user_code.call(rule, nudge, now))
    if not isinstance(answer, Hold | ToReview | None):
        raise ConfigError(f"it must return a Hold, a ToReview or None, not {type(answer).__name__}")
    is_over = isinstance(answer, Hold) and answer.until.timestamp() <= clock.now().timestamp()
    return None if is_over else answer


def _log_failure(error: Exception, what: str) -> None:
    if isinstance(first_error(error), ReactorError):
        log.warning("%s failed: %s", what, describe(error))  # the journal does not say why
    log_failure(error, what)
