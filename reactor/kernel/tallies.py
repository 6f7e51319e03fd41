"""Counts what each agent does in a day, so that no report or budget has to count history."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, Literal, get_args
from zoneinfo import ZoneInfo

from reactor.store.protocol import Transaction
from reactor.store.query_names import Q

Figure = Literal["wakes", "silences", "unsure", "failures", "messages", "tokens", "cost"]
FIGURES: tuple[str, ...] = get_args(Figure)
_STORED = (*FIGURES, "free_wakes")


class Tallies:
    """What one turn adds to the stored tallies."""

    def __init__(self, tx: Transaction, day: Callable[[ZoneInfo], str]) -> None:
        self._tx = tx
        self._day = day
        self._figures: dict[tuple[str, str], dict[str, Any]] = defaultdict(lambda: dict.fromkeys(_STORED, 0))
        self._of_gates: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._last_wakes: dict[str, str] = {}

    def add(self, agent: str, zone: ZoneInfo, figure: Figure, amount: Any = 1) -> None:
        self._figures[agent, self._day(zone)][figure] += amount

    def add_wake(self, agent: str, zone: ZoneInfo, wake_id: str) -> None:
        self.add(agent, zone, "wakes")
        self._last_wakes[agent] = wake_id

    def waive_wake(self, agent: str, zone: ZoneInfo) -> None:
        """Keep one of today's wakes out of the budgets, which are for what engines answer."""
        self._figures[agent, self._day(zone)]["free_wakes"] += 1

    def add_for_gate(self, agent: str, zone: ZoneInfo, **amounts: float) -> None:
        """Count what a gate has stopped and spent. Few agents have one, so it takes a statement of its own."""
        self.add(agent, zone, "wakes", 0)  # the day's row must exist
        self._of_gates[agent, self._day(zone)].update(amounts)

    def write(self) -> None:
        """Store what was added so far. Whoever reads the tallies within a turn calls this first."""
        for (agent, day), figures in sorted(self._figures.items()):
            self._tx.run(Q.ADD_TO_TALLY, agent=agent, day=day, wake=self._last_wakes.get(agent), **figures)
        for (agent, day), amounts in sorted(self._of_gates.items()):
            self._tx.run(Q.ADD_TO_GATE_TALLY, agent=agent, day=day, **amounts)
        self._figures.clear()
        self._of_gates.clear()
