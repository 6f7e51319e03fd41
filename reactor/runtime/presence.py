"""Gets an agent or a person into memory for someone who needs them, and keeps them there meanwhile."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from zoneinfo import ZoneInfo

import anyio

from reactor import values
from reactor.agents.agent import DEFAULT_POLICY, Agent, Recipient
from reactor.agents.registry import Hosted, HostedAgent, HostedRecipient, Registry
from reactor.errors import ConfigError, NotFound, ReactorError
from reactor.runtime.changes import Changes, keys
from reactor.runtime.hosting import within_trigger
from reactor.runtime.loader import Loader, NotLoaded
from reactor.runtime.resources import Resources

_SENDER_WAITS = 2
"""After so many seconds an event is stored without its agent."""


@contextmanager
def kept(resources: Resources, agents: Collection[HostedAgent]) -> Iterator[None]:
    """Keep these from being dropped."""
    in_use, names = resources.registry.in_use, [agent.name for agent in agents]
    in_use.update(names)
    try:
        yield
    finally:
        for agent in agents:
            agent.used_at = resources.clock.now().timestamp()
            in_use[agent.name] -= 1
            if not in_use[agent.name]:
                del in_use[agent.name]


class Presence:
    def __init__(self, resources: Resources, changes: Changes, loader: Loader) -> None:
        self._resources, self._changes, self._loader = resources, changes, loader
        self._registry: Registry = resources.registry

    async def agent(self, name: str) -> HostedAgent:
        """Return an agent that can be used. It stays so until the caller next awaits."""
        while not ((agent := self._registry.agents.get(name)) and _can_use(agent)):
            if self._changes.is_under_way(keys(agents=[name])):
                await self._changes.wait_for(lambda: keys(agents=[name]))
            elif agent or not (self._registry.on_demand and _could_be_a_name(name)):
                return self._registry.agent(name)
            else:
                await self._loader.load(name)
        if agent.loaded:
            agent.used_at = self._resources.clock.now().timestamp()
        return agent

    async def person(self, name: str) -> HostedRecipient:
        """Like `agent`. Of a person that the store does not know, the agent of the same name is tried."""
        tried = False
        while not ((person := self._registry.recipients.get(name)) and _can_use(person)):
            if self._changes.is_under_way(keys([name])):
                await self._changes.wait_for(lambda: keys([name]))
            elif person or tried or not (self._registry.on_demand and _could_be_a_name(name)):
                return self._registry.recipient(name)
            else:
                await self._load_any(await self._loader.agents_of(name) or [name])
                tried = True
        return person

    async def with_agents(self, person: HostedRecipient, keeping: ExitStack) -> None:
        """Keep a person's agents in memory. Those of one whom the reactor was given may have to be loaded first."""
        if person.loaded:
            keeping.enter_context(kept(self._resources, list(person.agents.values())))
        elif self._registry.on_demand:
            for name in await self._loader.agents_of(person.name):
                with suppress(NotFound, NotLoaded, ConfigError):
                    keeping.enter_context(kept(self._resources, [await self.agent(name)]))

    async def _load_any(self, agents: list[str]) -> None:
        errors = []
        for agent in agents:
            try:
                await self.agent(agent)
            except NotFound:
                continue
            except ReactorError as error:
                errors.append(error)
            else:
                return
        if errors:
            raise errors[0]

    async def for_events(self, name: str) -> HostedAgent:
        """Like `agent`. If `load` fails or is slow, a stand-in takes the events of an agent that the store knows."""
        try:
            with anyio.move_on_after(_SENDER_WAITS):
                return await self.agent(name)
        except NotFound:
            raise
        except ReactorError:
            if not (stand_in := await self._stand_in(name)):
                raise
            return stand_in
        return await self._stand_in(name) or await self.agent(name)

    async def _stand_in(self, name: str) -> HostedAgent | None:
        if not (self._registry.on_demand and (stored := await self._loader.stored(name))) or stored.removed:
            return None
        person = Recipient(stored.recipient)
        hosted = HostedRecipient(
            person.name, ZoneInfo(stored.zone), DEFAULT_POLICY, {}, person, declared=False
        )
        return HostedAgent(name, Agent(name), hosted, {})

    async def hook(self, name: str) -> tuple[HostedAgent, str] | None:
        """Return a hook's agent, and the name of its trigger."""
        owner = self._registry.hooks[name][0].name if name in self._registry.hooks else None
        if not owner and self._registry.on_demand and _could_be_a_name(name):
            owner = await self._loader.owner_of_hook(name)
        try:
            if owner:
                await self.agent(owner)
        except NotFound:
            return None
        except ConfigError as error:  # the host's mistake, and not the sender's
            raise NotLoaded("the hook's agent cannot be loaded now") from error
        return self._registry.hooks.get(name)


def _can_use(hosted: Hosted) -> bool:
    return hosted.usable or within_trigger.get()


def _could_be_a_name(name: object) -> bool:
    """Whether it is worth asking the store and the host about."""
    try:
        return isinstance(name, str) and values.label(name, "a name", 100) == name
    except ConfigError:
        return False
