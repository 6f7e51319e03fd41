"""A threshold's events, worded to be read as they are."""

import hashlib
from dataclasses import dataclass

from reactor import values
from reactor.model.records import ALARM, Event
from reactor.triggers.threshold.rule import FAILURES, Rule

_USUAL = 3


@dataclass(frozen=True, slots=True)
class Wording:
    name: str
    unit: str
    rule: Rule
    urgency: int | None
    """None unless the user set one."""
    topic: str | None
    owner: str
    """The agent and the trigger. Matters are shared by a recipient's agents, so the name alone won't do."""

    def crossed(self, value: float) -> Event:
        lasted = f" for {values.spell_duration(self.rule.lasts)}" if self.rule.lasts else ""
        text = f"{self.name} is at {self._amount(value)}, {self._limit()}{lasted}."
        return Event(text, topic=self._topic(), urgency=self.urgency, data=self._data("crossed", value))

    def recovered(self, value: float) -> Event:
        return Event(
            f"{self.name} is back at {self._amount(value)}, no longer {self._limit()}.",
            topic=self._topic(),
            urgency=min(self.urgency or _USUAL, _USUAL),
            data=self._data("recovered", value),
            resolves=True,
        )

    def failing(self, cause: str) -> Event:
        # A matter of its own, or a crossing would be taken for a repeat of it.
        return Event(
            f"{self.name} could not be read {FAILURES} times in a row" + (f": {cause}" if cause else "."),
            topic=_fitted(f"{self.owner}/probe"),
            urgency=min(self.urgency or _USUAL, ALARM - 1),
            data=self._data("failing", None),
            untrusted=True,
        )

    def _topic(self) -> str:
        return self.topic or _fitted(self.owner)

    def _data(self, state: str, value: float | None) -> dict[str, object]:
        return {"state": state, "value": value, self.rule.side: self.rule.level, "unit": self.unit}

    def _limit(self) -> str:
        return f"{self.rule.side} {self._amount(self.rule.level)}"

    def _amount(self, value: float) -> str:
        """Write a value with its unit, never rounded onto or across the level: "90%, above 90%" looks wrong."""
        level = self.rule.level
        for digits in range(max(3, len(f"{abs(value):.0f}")), 18):
            short = float(f"{value:.{digits}g}")
            if (short > level, short < level) == (value > level, value < level):
                value = short
                break
        space = "" if self.unit in ("", "%") else " "
        return f"{value + 0.0:,}".removesuffix(".0") + space + self.unit


def _fitted(topic: str) -> str:
    return topic if len(topic) <= 200 else f"{topic[:180]}…{hashlib.sha256(topic.encode()).hexdigest()[:16]}"
