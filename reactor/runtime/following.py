"""The stage that follows what other replicas have done: it lets go of the removed, and loads the reloaded again."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from reactor.agents import versions
from reactor.agents.registry import HostedAgent, Registry
from reactor.errors import NotFound, ReactorError
from reactor.kernel import Jobs, Turn
from reactor.runtime.changes import Changes, Key
from reactor.runtime.loader import Loader
from reactor.store import stored_agents
from reactor.store.query_names import Q

_TRY_AGAIN = 30

Step = Callable[[], Awaitable[None]]


class Following:
    def __init__(self, registry: Registry, jobs: Jobs, changes: Changes, loader: Loader) -> None:
        self._registry, self._jobs, self._changes, self._loader = registry, jobs, changes, loader
        self._followed: str | None = None
        """The last change with which all in memory was found to agree."""
        self._under_way: set[Key] = set()

    async def follow(self, turn: Turn) -> float | None:
        if (mark := await versions.last_change(turn)) == self._followed:
            return None
        # In this order, an agent that has gone with its recipient is never seen to go alone.
        agents = await self._for_agents(turn) if self._registry.on_demand else {}
        people = await self._for_recipients(turn)
        steps = people | {
            key: step for key, (person, step) in agents.items() if ("recipient", person) not in people
        }
        for key, step in steps.items():
            turn.then(partial(self._start, key, step))
        if steps:
            return turn.now + _TRY_AGAIN
        turn.then(partial(setattr, self, "_followed", mark))
        return None

    async def _for_recipients(self, turn: Turn) -> dict[Key, Step]:
        """Let go of the removed. One who was erased is erased again, since this replica may have written since."""
        people = [each for each in self._registry.recipients.values() if each.version is not None]
        stored = dict(await turn.tx.rows(Q.RECIPIENT_VERSIONS, ids=[person.name for person in people]))
        remove = partial(self._changes.remove_recipient, everywhere=False)
        return {
            ("recipient", person.name): partial(
                remove, person.name, erase=versions.is_erased(stored.get(person.name))
            )
            for person in people
            if stored.get(person.name) != person.version
        }

    async def _for_agents(self, turn: Turn) -> dict[Key, tuple[str, Step]]:
        """Return each step with the recipient whom it concerns."""
        agents = [agent for agent in self._registry.agents.values() if not versions.is_unknown(agent.version)]
        stored = await stored_agents.named(turn.tx, [agent.name for agent in agents])
        steps: dict[Key, tuple[str, Step]] = {}
        for agent in agents:
            if (row := stored.get(agent.name)) and row.version != agent.version:
                if row.removed:
                    steps["agent", agent.name] = row.recipient, partial(self._remove, agent)
                else:  # a person's agents are loaded together
                    key = ("recipient", row.recipient) if agent.recipient.loaded else ("agent", agent.name)
                    steps.setdefault(key, (row.recipient, partial(self._load_again, agent, row.version)))
        return steps

    async def _remove(self, agent: HostedAgent) -> None:
        if agent.usable:
            await self._changes.remove_agent(agent.name, everywhere=False)

    async def _load_again(self, agent: HostedAgent, version: str) -> None:
        try:
            if agent.usable:
                await self._loader.load_again(agent.name)
        except NotFound:
            if agent.loaded:
                await self._remove(agent)
            agent.version = version

    def _start(self, key: Key, step: Step) -> None:
        async def run() -> None:
            try:
                with suppress(ReactorError):  # what is in memory goes on meanwhile
                    await step()
            finally:
                self._under_way.discard(key)

        if key not in self._under_way:
            self._under_way.add(key)
            self._jobs.start(run)
