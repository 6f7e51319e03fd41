"""One agent's watch over one source: when it looks, and what becomes of a look."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import anyio

from reactor.agents.trigger import Context
from reactor.errors import ConfigError, ReactorError, StoreError, describe, first_error, log_failure
from reactor.model.records import Event
from reactor.system import logs, user_code
from reactor.system.passing import is_passing
from reactor.text import clip, quotable
from reactor.waking.intake import check_event

LOOK_WITHIN = 300
_FIRST_RETRY, _SLOWEST_RETRY, _LONGEST_ASKED = 60, 900, 86400


@dataclass(frozen=True, slots=True)
class Found:
    """What one look has found."""

    cursor: Any
    """What the next look starts from. JSON must be able to hold it."""
    events: Sequence[Event] = ()
    reminders: Sequence[Event] = ()
    """Events that the person asked for at this time. Each needs a key."""
    summary: str = ""
    """What the source holds, for `reactor doctor`."""
    warnings: Sequence[str] = ()
    again_at: float | None = None
    """When to look again, if that is sooner than usual."""
    fault: Exception | None = None
    """Why the source could not be read, where the rest comes from the cursor."""


class Busy(ReactorError):
    """The source asks to be left alone for a while."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds


Look = Callable[[Any, datetime], Awaitable[Found]]
"""Looks once, given the last cursor (None at first) and the recipient's time."""


@dataclass(eq=False)
class Watch:
    context: Context
    every: float
    subject: str
    """Names what is watched. A cursor that was kept for something else is not used."""
    look: Look
    news: Callable[[], Awaitable[object]] = anyio.sleep_forever
    """Returns when the source says by itself that there may be something new."""
    _failures: int = 0
    _problem: str = ""

    async def keep_looking(self) -> None:
        while True:
            with self.context.activity.job():
                next_look = await self.look_once()
            await self._wait(next_look)

    async def look_once(self) -> float:
        """Look, store what is new together with the cursor, and return when to look again."""
        context, found = self.context, Found(None)
        began, cursor = context.clock.now(), cursor_in(await context.recall(), self.subject)
        try:
            before = json.dumps(cursor)  # the source may change what it is given
            looking = self.look(json.loads(before), began.astimezone(context.zone))
            found = await user_code.within(LOOK_WITHIN, context.clock, looking)
            await self._store(found, before)
            fault = found.fault
        except StoreError:
            raise
        except Exception as error:
            fault = error
        await self._report(fault, found.warnings, never_worked=cursor is None)
        usual = began.timestamp() + self.every
        next_look = context.clock.now().timestamp() + self._pause_after(fault) if fault else usual
        return min(next_look, found.again_at or next_look)

    async def _store(self, found: Found, before: str) -> None:
        try:
            moved = json.dumps(found.cursor) != before
        except (TypeError, ValueError, RecursionError) as error:
            raise ConfigError(f"a cursor must be something that JSON can hold: {error}") from None
        if found.reminders:  # if the cursor's commit then fails, their keys keep them from coming twice
            await self.context.emit(*map(_untrusted, found.reminders), reminders=True)
        if found.events or moved:
            remember = {"cursor": {"of": self.subject, "at": found.cursor}}
            await self.context.emit(*map(_untrusted, found.events), remember=remember)

    async def _report(self, fault: Exception | None, warnings: Sequence[str], *, never_worked: bool) -> None:
        self._failures = self._failures + 1 if fault else 0
        cause = cause_of(fault) if fault else ""
        # A cause that holds a time would otherwise add a journal line at every look.
        if re.sub(r"\d", "", cause) != re.sub(r"\d", "", self._problem):
            self._problem = cause
            if fault:
                expected = is_passing(fault) or "://" in describe(fault)
                log_failure(
                    fault, f"the source {self.context.name} of {self.context.agent}", expected=expected
                )
        wrongly_set_up = never_worked and fault is not None and isinstance(first_error(fault), ConfigError)
        await self.context.report(self._problem or None, warnings=warnings, at_once=wrongly_set_up)

    def _pause_after(self, fault: Exception) -> float:
        pause = user_code.back_off(
            self._failures, min(self.every, _FIRST_RETRY), max(self.every, _SLOWEST_RETRY)
        )
        return max(pause, min(fault.seconds, _LONGEST_ASKED)) if isinstance(fault, Busy) else pause

    async def _wait(self, moment: float) -> None:
        """Wait for news, or by the wall clock, so that a machine looks at once when it has slept."""
        clock = self.context.clock
        began = now = clock.now().timestamp()
        while began <= now < moment:
            with anyio.CancelScope() as ringing:  # the system's clock rings early, to be read again
                timer = clock.call_at(moment, ringing.cancel)
                try:
                    await self.news()
                    return
                finally:
                    timer.cancel()
            now = clock.now().timestamp()


def cursor_in(remembered: dict[str, Any], subject: str) -> Any:
    stored = remembered.get("cursor")
    return stored["at"] if isinstance(stored, dict) and stored.get("of") == subject else None


def cause_of(fault: Exception) -> str:
    """Put a fault in one line. Of an address only the host stays, since the rest may be a secret."""
    text = quotable(describe(fault), ())
    ours = isinstance(first_error(fault), ReactorError)
    return clip(text if ours else logs.hosts_only(text), 400)


def _untrusted(event: Event) -> Event:
    check_event(event)
    return replace(event, untrusted=True)
