"""Any async iterable of events as a trigger.

A source is asked for more only when its last event is stored, so it may acknowledge that one upstream.
"""

import hashlib
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Unpack

import anyio
import anyio.lowlevel

from reactor.agents.trigger import Context, Trigger, TriggerOptions
from reactor.errors import ConfigError, ReactorError, describe
from reactor.model.records import LONGEST_TEXT, Event
from reactor.waking.intake import checked_data

Source = AsyncIterable[Event] | Callable[[], AsyncIterable[Event]]

_PAUSE = 5
_INCOMPLETE = "(Part of this event could not be stored.)"
_DETAILS = ("topic", "urgency", "data", "expires_at", "deadline")

_unstored: dict[int, tuple[AsyncIterator[Event], Event]] = {}
"""By id, each iterator that was stopped at an event not yet stored. Another `Stream` may go on with it."""


class Stream(Trigger):
    """Gives an iterable a name and options. Pass a function that makes one, and it can be restarted.

    In a generator, `yield` gives None if the event was stored, and a `ConfigError` if it can never be stored whole.
    """

    def __init__(self, source: Source, *, name: str | None = None, **options: Unpack[TriggerOptions]) -> None:
        if not (isinstance(source, AsyncIterable) or callable(source)) or isinstance(source, type):
            raise ConfigError(f"a trigger must be a Trigger or an async iterable of events, not {source!r}")
        own_name = getattr(source, "name", None) or getattr(source, "__name__", type(source).__name__.lower())
        super().__init__(name or str(own_name), **options)
        self._source = source

    async def run(self, context: Context) -> None:
        events = aiter(self._source if isinstance(self._source, AsyncIterable) else self._source())
        try:
            await _read(context, events)
        finally:
            if events is not self._source:  # nobody will go on with it, so its source must deliver again
                _unstored.pop(id(events), None)
                if isinstance(events, AsyncGenerator):
                    await events.aclose()


async def _read(context: Context, events: AsyncIterator[Event]) -> None:
    refusal: ConfigError | None = None
    warnings: list[str] = []
    while True:
        try:
            event = _unstored.pop(id(events))[1] if id(events) in _unstored else await _next(events, refusal)
        except StopAsyncIteration:
            break
        try:
            refusal = await _store(context, event)
        except BaseException:
            _unstored[id(events)] = events, event
            raise
        if refusal:
            warnings = [f"it gave an event that was refused: {refusal}"]
            await context.report(warnings[0])
        else:
            await context.report(None, warnings=warnings)
    await context.report("its stream has ended, so it gives no more events", warnings=warnings)


async def _next(events: AsyncIterator[Event], refusal: ConfigError | None) -> Event:
    """Ask for the next event. A refusal is sent in, not raised, since that would end a plain generator."""
    if refusal and isinstance(events, AsyncGenerator):
        event: Event = await events.asend(refusal)
        return event
    return await anext(events)


async def _store(context: Context, event: Event) -> ConfigError | None:
    """Store an event. If that can never work, store what is usable of it and return the reason."""
    try:
        await _emit_patiently(context, event)
    except Exception as error:
        if usable := _usable_part(event):
            await _emit_patiently(context, usable)
        return error if isinstance(error, ConfigError) else ConfigError(describe(error))
    return None


async def _emit_patiently(context: Context, event: Event) -> None:
    """Emit an event, and wait while the backlog is full or the store is down."""
    while True:
        await anyio.lowlevel.checkpoint_if_cancelled()
        try:
            with anyio.CancelScope(shield=True):  # the write would go ahead anyway, with its result unknown
                await context.emit(event)
        except ConfigError:
            raise
        except ReactorError:
            await context.clock.sleep(_PAUSE)
        else:
            return


def _usable_part(event: object) -> Event | None:
    """Cut a refused event's text to fit and keep its valid details. Returns None if it holds nothing."""
    if not isinstance(event, Event):
        return None
    text = event.text.decode(errors="replace") if isinstance(event.text, bytes) else str(event.text or "")
    if not text.strip() and all(getattr(event, name) is None for name in _DETAILS):
        return None
    # A key of its own: a redelivery is still a repeat, and a corrected event is not.
    key = hashlib.blake2s(ascii(event.key).encode()).hexdigest() if event.key else None
    usable = Event(
        f"{text[: LONGEST_TEXT - len(_INCOMPLETE) - 1]}\n{_INCOMPLETE}".strip(),
        key=key,
        resolves=bool(event.resolves),
        untrusted=bool(event.untrusted),
    )
    for name in _DETAILS:
        with suppress(Exception):  # encoding `data` may run the sender's own code
            checked_data(fuller := replace(usable, **{name: getattr(event, name)}))
            usable = fuller
    return usable
