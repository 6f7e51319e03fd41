"""What a reactor keeps from one run to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

from reactor.agents.registry import Registry
from reactor.delivery.inbound import Inbound
from reactor.kernel import Journal
from reactor.model.budget import Budget
from reactor.model.protocols import Clock
from reactor.model.records import Guarded
from reactor.store.protocol import Store


@dataclass
class Resources:
    store: Callable[[], Store]
    clock: Clock
    zone: ZoneInfo
    budget: Budget | None
    workers: int
    reports: Path
    inbound: Inbound
    follows_machine: bool = False
    """No zone was set, so `zone` is the machine's."""
    retention: float | None = None
    inert: bool = False
    """For a simulation: no trigger watches, no button is heard, conditions hold, and no context is gathered."""
    registry: Registry = field(default_factory=Registry)
    journal: Journal = field(default_factory=Journal)
    guarded: Guarded = field(default_factory=Guarded)
