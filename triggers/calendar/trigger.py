"""The trigger that declares a program's calendar entries."""

from collections.abc import Callable, Collection, Container, Iterable
from datetime import date

from reactor.agents.trigger import Context
from reactor.errors import ConfigError
from reactor.model import engine_names
from reactor.model.protocols import Engine
from reactor.schedules.reconcile import Declarer, check_chains, declare
from reactor.triggers.calendar.entries import Entry


class Calendar(Declarer):
    """Named entries. At each start they are reconciled with the store, where they keep their state."""

    watches = False

    def __init__(self, entries: Iterable[Entry] = (), *, name: str = "calendar") -> None:
        super().__init__(name)
        self.entries: dict[str, Entry] = {}
        for entry in entries:
            if not isinstance(entry, Entry):
                raise ConfigError(f"a calendar holds Cron, Every, At and After entries, not {entry!r}")
            if entry.name in self.entries:
                raise ConfigError(f"two schedules are named {entry.name!r}; give each a name of its own")
            self.entries[entry.name] = entry
        check_chains({name: entry._spec.after for name, entry in self.entries.items()}, self.entries)

    def fixed_names(self) -> Collection[str]:
        return self.entries

    def own_engines(self, name: str) -> dict[str, Engine]:
        engines = {engine_names.of_task(task): entry.own_engine for task, entry in self.entries.items()}
        return {key: engine for key, engine in engines.items() if engine is not None}

    def condition(self, name: str) -> Callable[[], object] | None:
        return self.entries[name]._condition

    def holidays(self, name: str) -> Container[date] | None:
        days = self.entries[name]._on_days
        return days.holidays if days else None

    async def prepare(self, context: Context) -> None:
        await declare(context, {name: entry.spec_in(context.zone) for name, entry in self.entries.items()})
