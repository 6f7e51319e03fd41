"""Asking the reactor how things stand, and why."""

from typing import TYPE_CHECKING

from reactor.commands.lifecycle import Lifecycle
from reactor.model.budget import Budget

if TYPE_CHECKING:
    from reactor.reports.status import Status
    from reactor.reports.story import Story


class Reports(Lifecycle):
    async def status(self) -> "Status":
        """Each agent's day, and whatever is waiting or failing."""
        from reactor.reports.status import read_status

        now, agents = self._resources.clock.now().astimezone(self._zone), list(self._registry.agents)
        return await self._call(lambda turn: read_status(turn.tx, now, agents, self._budgets()))

    def _budgets(self) -> dict[str, Budget | None]:
        own = {name: hosted.config.budget for name, hosted in self._registry.agents.items()}
        return own | {"": self._resources.budget}

    async def why(self, id: str | None = None) -> "Story":
        """The story of an event, wake, nudge or message, by its id or its start; else of the latest wake."""
        from reactor.reports.story import read_story

        return await self._call(lambda turn: read_story(turn.tx, id, self._zone))
