"""The agents and recipients that this process hosts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar
from zoneinfo import ZoneInfo

from reactor.agents.agent import Agent, Recipient
from reactor.agents.rest import Rest
from reactor.agents.trigger import Trigger
from reactor.errors import ConfigError, EngineError, NotFound
from reactor.model.engine_names import ENGINE, GATE
from reactor.model.policy import Policy
from reactor.model.protocols import Engine, Sink
from reactor.model.records import Wake
from reactor.store.wake import WakeOptions, WakeRow
from reactor.text import suggest, unused_name

T = TypeVar("T")


@dataclass(eq=False)
class HostedRecipient:
    name: str
    zone: ZoneInfo
    """The one in force, which `runtime.zones` keeps up to date."""
    policy: Policy
    sinks: dict[str, Sink]
    config: Recipient
    declared: bool
    """It was given to the reactor itself, and did not only come with an agent."""


@dataclass(eq=False)
class HostedAgent:
    name: str
    config: Agent
    recipient: HostedRecipient
    triggers: dict[str, Trigger]
    rules: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Standing rules, by the trigger that gave them."""
    quiet: dict[str, str | None] = field(default_factory=dict)
    published: dict[str, Any] = field(default_factory=dict)
    own_engines: dict[str, Engine] = field(init=False)
    """Those of its tasks and triggers, by `engine_names`."""
    rests: defaultdict[str, Rest] = field(default_factory=lambda: defaultdict(Rest))
    """By an engine's name."""

    def __post_init__(self) -> None:
        self.own_engines = {}
        for name, trigger in self.triggers.items():
            self.own_engines |= trigger.own_engines(name)

    def engine_name(self, wake: WakeRow) -> str:
        """Name a wake's engine. That is the agent's if its task or trigger no longer has its own."""
        name = wake.options.engine
        if not name or name in self.own_engines:
            return name or ENGINE
        declared_here = any(wake.source in each.specs for each in self.published.values())
        return name if wake.schedule and not declared_here else ENGINE

    def engine_of(self, wake: WakeRow) -> Engine | None:
        name = self.engine_name(wake)
        return self.config.engine if name == ENGINE else self.own_engines.get(name, _declared_elsewhere)

    def thinks(self, options: WakeOptions) -> bool:
        """Whether wakes with these options call an engine, on this replica or another."""
        return bool(options.engine or self.config.engine)

    @property
    def covered_engines(self) -> set[str]:
        """The names of the engines whose failure fails no wake."""
        names = set() if self.config.fallback is None else {ENGINE, *self.own_engines}
        return names if self.config.gate is None else names | {GATE}

    @property
    def quiet_hours(self) -> str | None:
        return next(filter(None, self.quiet.values()), None)

    @property
    def event_sources(self) -> list[str]:
        return ["emit", *(name for name, trigger in self.triggers.items() if trigger.kind != "calendar")]

    @property
    def zone(self) -> ZoneInfo:
        return self.recipient.zone


async def _declared_elsewhere(wake: Wake) -> NoReturn:
    """Stand in for the engine of a task that this process does not know. The fault passes as a rollout ends."""
    raise EngineError(
        f"{wake.name!r} has an engine of its own, and this process does not declare it. "
        "Unless another replica does, declare or remove the schedule",
        transient=True,
    )


@dataclass
class Registry:
    agents: dict[str, HostedAgent] = field(default_factory=dict)
    recipients: dict[str, HostedRecipient] = field(default_factory=dict)

    operator: str | None = None
    """The recipient who gets the notices about faults. Without one, each person gets their own."""

    hooks: dict[str, tuple[HostedAgent, str]] = field(default_factory=dict)
    """Each with its agent and its trigger's name."""

    def add_agent(self, agent: HostedAgent) -> None:
        hooks: dict[str, tuple[HostedAgent, str]] = {}
        for name, trigger in agent.triggers.items():
            if trigger.hook in self.hooks or trigger.hook in hooks:
                raise ConfigError(f"two webhooks are named {trigger.hook!r}; give each a name of its own")
            if trigger.hook:
                hooks[trigger.hook] = agent, name
        self.agents[agent.name] = agent
        self.hooks.update(hooks)

    def drop_agent(self, name: str) -> None:
        if agent := self.agents.pop(name, None):
            for trigger in agent.triggers.values():
                self.hooks.pop(trigger.hook or "", None)

    def agent(self, name: str) -> HostedAgent:
        return _find("agent", name, self.agents)

    def recipient(self, name: str) -> HostedRecipient:
        return _find("recipient", name, self.recipients)


def _find(what: str, name: str, known: dict[str, T]) -> T:
    if name not in known:
        few = list(known)[:200]
        hint = suggest(str(name), few) or (f" There are: {', '.join(few[:10])}." if few else "")
        raise NotFound(f"there is no {what} {name!r}.{hint}")
    return known[name]


def uniquely_named(things: Iterable[tuple[str, T]]) -> dict[str, T]:
    """Make names unique: the second "file" becomes "file-2"."""
    named: dict[str, T] = {}
    for name, thing in things:
        named[unused_name(name, named)] = thing
    return named
