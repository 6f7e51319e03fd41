"""One transaction of the writer, and all that follows from its commit."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from reactor.model.ids import Ids
from reactor.store.protocol import Transaction
from reactor.store.rows import EventRow, JournalRow, WakeRow, to_json

FIGURES = ("wakes", "silences", "unsure", "failures", "messages", "tokens", "cost")


class Turn:
    """A turn may be rolled back and run again, so work on it changes memory only through `then`."""

    def __init__(
        self, tx: Transaction, now: float, node: str, ids: Ids, due: dict[str, float], *, shared: bool
    ) -> None:
        self.shared = shared
        self.poked: set[str] = set()
        self.overflow: set[str] = set()
        """Stages with more work than this node can take."""
        self.tx = tx
        self.now = now
        self.node = node
        self.new_id = ids.new
        self.due = due
        self.unwritten: dict[str, WakeRow] = {}
        """New wakes that nothing stands before. One that starts in this turn is written once, as running."""
        self.new_events: defaultdict[str, list[EventRow]] = defaultdict(list)
        self.lines: list[JournalRow] = []
        self.effects: list[Callable[[], object]] = []
        self._days: dict[ZoneInfo, str] = {}
        self._figures: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._last_wakes: dict[str, str] = {}

    def note(self, kind: str, agent: str | None, subject: str | None, /, **detail: Any) -> None:
        """Add a line to the journal. `subject` is the wake or message whose story it belongs to."""
        self.lines.append(JournalRow(self.now, kind, agent, subject, to_json(detail)))

    def poke(self, stage: str, at: float | None = None) -> None:
        """Have a stage run at that time at the latest; by default in this very turn."""
        self.poked.add(stage)
        self.due[stage] = min(self.due.get(stage, math.inf), self.now if at is None else at)

    def is_due(self, stage: str) -> bool:
        return self.due.get(stage, math.inf) <= self.now

    def then(self, effect: Callable[[], object]) -> None:
        self.effects.append(effect)

    def day(self, zone: ZoneInfo) -> str:
        if zone not in self._days:
            self._days[zone] = datetime.fromtimestamp(self.now, zone).date().isoformat()
        return self._days[zone]

    def count(self, agent: str, zone: ZoneInfo, figure: str, amount: Any = 1) -> None:
        self._figures[agent, self.day(zone)][figure] += amount

    def count_wake(self, agent: str, zone: ZoneInfo, wake_id: str) -> None:
        self.count(agent, zone, "wakes")
        self._last_wakes[agent] = wake_id

    def write_figures(self) -> None:
        for (agent, day), figures in sorted(self._figures.items()):
            amounts = {figure: figures[figure] for figure in FIGURES}
            self.tx.run("add_to_tally", agent=agent, day=day, wake=self._last_wakes.get(agent), **amounts)
        self._figures.clear()

    def close(self) -> None:
        self.write_figures()
        self.tx.put(*self.unwritten.values(), *self.lines)
