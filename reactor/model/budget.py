"""How much an agent, or all agents together, may spend."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields

from reactor import values
from reactor.errors import ConfigError


@dataclass(frozen=True, kw_only=True)
class Budget:
    """None is no limit. Cost is in whatever currency the engine's prices are."""

    wakes_per_day: int | None = None
    wakes_per_month: int | None = None
    tokens_per_day: int | None = None
    tokens_per_month: int | None = None
    cost_per_day: float | None = None
    cost_per_month: float | None = None

    def __post_init__(self) -> None:
        for figure, period, limit in self._limits():
            if figure != "cost":
                values.whole(limit, f"{figure}_per_{period}", 0)  # type: ignore[arg-type]
            elif isinstance(limit, bool) or not isinstance(limit, int | float) or not 0 <= limit < math.inf:
                raise ConfigError(f"cost_per_{period} must be a number of 0 or more, not {limit!r}")

    def _limits(self) -> Iterator[tuple[str, str, float]]:
        for field in fields(self):
            if (limit := getattr(self, field.name)) is not None:
                figure, _, period = field.name.partition("_per_")
                yield figure, period, limit

    def _spent(
        self, spend: Mapping[str, Mapping[str, float]], share: float = 1
    ) -> tuple[str, str, float] | None:
        """The limit that has been reached, given the figures by period. A month's comes first: it lasts longer."""
        reached = [each for each in self._limits() if spend[each[1]][each[0]] >= each[2] * share]
        return max(reached, key=lambda each: each[1] == "month", default=None)
