"""Any async iterable of events as a trigger."""

from collections.abc import AsyncIterable, Callable
from typing import Unpack

from reactor.agents.trigger import Context, Trigger, TriggerOptions
from reactor.errors import BacklogFull, ConfigError, StoreError
from reactor.model.records import Event

Source = AsyncIterable[Event] | Callable[[], AsyncIterable[Event]]

_PAUSE = 5


class Stream(Trigger):
    """Gives an iterable a name and options. Pass a function that makes one, and it can be restarted."""

    def __init__(self, source: Source, *, name: str | None = None, **options: Unpack[TriggerOptions]) -> None:
        if not (isinstance(source, AsyncIterable) or callable(source)) or isinstance(source, type):
            raise ConfigError(f"a trigger must be a Trigger or an async iterable of events, not {source!r}")
        own_name = getattr(source, "name", None) or getattr(source, "__name__", type(source).__name__.lower())
        super().__init__(name or str(own_name), **options)
        self._source = source

    async def run(self, context: Context) -> None:
        events = self._source if isinstance(self._source, AsyncIterable) else self._source()
        refused = None
        async for event in events:
            try:
                await _hand_over(context, event)
            except ConfigError as error:
                await context.report(refused := f"it gave an event that was refused: {error}")
            else:
                await context.report(None, warnings=[refused] if refused else [])
        await context.report(
            "its stream has ended, so it gives no more events", warnings=[refused] if refused else []
        )


async def _hand_over(context: Context, event: Event) -> None:
    """Emit an event, and wait for room if need be, since a generator can neither repeat nor resume."""
    while True:
        try:
            await context.emit(event)
        except (BacklogFull, StoreError):
            await context.clock.sleep(_PAUSE)
        else:
            return
