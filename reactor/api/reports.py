"""Asking the reactor how things stand, and why."""

from reactor.api.lifecycle import Lifecycle
from reactor.reports.status import Status, read_status
from reactor.reports.story import Story, read_story


class Reports(Lifecycle):
    async def status(self) -> Status:
        """Each agent's day, and whatever is waiting or failing."""
        now, agents = self._setup.clock.now().astimezone(self._zone), list(self._roster.agents)
        return await self._call(lambda turn: read_status(turn.tx, now, agents))

    async def why(self, id: str | None = None) -> Story:
        """The story of an event, wake, nudge or message, by its id or its start; else of the latest wake."""
        return await self._call(lambda turn: read_story(turn.tx, id, self._zone))
