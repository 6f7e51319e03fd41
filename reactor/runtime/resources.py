"""What a reactor keeps from one run to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

from reactor.agents.agent import Load
from reactor.agents.registry import Registry
from reactor.delivery.inbound import Inbound
from reactor.kernel import Journal
from reactor.model.budget import Budget
from reactor.model.protocols import Clock
from reactor.model.records import Guarded
from reactor.runtime.retention import Retention
from reactor.store.protocol import Store
from reactor.system.logs import Repeats


@dataclass
class Resources:
    store: Callable[[], Store]
    clock: Clock
    zone: ZoneInfo
    """For what belongs to no one person, such as reports. It moves with the default recipient."""
    budget: Budget | None
    workers: int
    reports: Path
    inbound: Inbound
    follows_machine: bool = False
    """No zone was set, so `home` is the machine's."""
    home: ZoneInfo = field(init=False)
    """The zone of every recipient who has none of their own."""
    repeats: Repeats = field(init=False)
    retention: Retention | None = None
    load: Load | None = None
    inert: bool = False
    """For a simulation: no trigger watches, no button is heard, conditions hold, and no context is gathered."""
    registry: Registry = field(default_factory=Registry)
    journal: Journal = field(default_factory=Journal)
    guarded: Guarded = field(default_factory=Guarded)

    def __post_init__(self) -> None:
        self.home = self.zone
        self.repeats = Repeats(self.clock)
        self.registry.on_demand = self.load is not None
