"""The agents and recipients that this process hosts."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar
from zoneinfo import ZoneInfo

from reactor.agents.agent import Agent, Recipient
from reactor.agents.rest import Rest
from reactor.agents.trigger import Trigger
from reactor.errors import EngineError
from reactor.model.engine_names import ENGINE, GATE
from reactor.model.policy import Policy
from reactor.model.protocols import Engine, Sink
from reactor.model.records import Wake
from reactor.store.wake import WakeOptions, WakeRow
from reactor.text import unused_name

T = TypeVar("T")


@dataclass(eq=False, kw_only=True)
class Hosted:
    loaded: bool = False
    """It came from the host's `load`, so it can be dropped and loaded again."""
    usable: bool = True
    """False until the store knows it, and while it is being let go. Commands wait meanwhile."""
    version: str | None = None
    """As the store had it. When that changes, another replica has reloaded or removed it."""


@dataclass(eq=False)
class HostedRecipient(Hosted):
    name: str
    zone: ZoneInfo
    """The one in force, which `runtime.zones` keeps up to date."""
    policy: Policy
    sinks: dict[str, Sink]
    config: Recipient
    declared: bool
    """It was given to the reactor itself, and did not only come with an agent."""
    has_operator: bool = False
    """Another recipient hears of its faults, so it gets no error's text and no pointer to the command line."""
    agents: dict[str, "HostedAgent"] = field(default_factory=dict, repr=False)


@dataclass(eq=False)
class HostedAgent(Hosted):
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
    used_at: float = 0
    """When it was loaded, or a command last named it."""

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
    def watches(self) -> bool:
        """Whether it finds work by itself, with a trigger or a sink that listens, and so must stay in memory."""
        sinks = self.recipient.sinks.values() if not self.recipient.declared else ()
        return any(each.watches for each in self.triggers.values()) or any(
            getattr(sink, "poll", None) is True for sink in sinks
        )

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

    named: dict[str, T] = {}
    for name, thing in things:
        named[unused_name(name, named)] = thing
    return named
