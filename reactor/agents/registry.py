"""The agents and recipients that this process hosts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from reactor.agents.agent import Agent, Recipient
from reactor.agents.trigger import Trigger
from reactor.errors import ConfigError, NotFound
from reactor.model.policy import Policy
from reactor.model.protocols import Sink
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

    @property
    def quiet_hours(self) -> str | None:
        return next(filter(None, self.quiet.values()), None)

    @property
    def event_sources(self) -> list[str]:
        return ["emit", *(name for name, trigger in self.triggers.items() if trigger.kind != "calendar")]

    @property
    def zone(self) -> ZoneInfo:
        return self.recipient.zone


@dataclass
class Registry:
    agents: dict[str, HostedAgent] = field(default_factory=dict)
    recipients: dict[str, HostedRecipient] = field(default_factory=dict)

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
