"""Building a reactor, starting and stopping it, and changing whom it hosts."""

import os
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Self, TypeVar

import anyio
import msgspec

from reactor import values
from reactor.agents.agent import DEFAULT_RECIPIENT, Agent, Recipient
from reactor.agents.registry import HostedAgent, HostedRecipient, uniquely_named
from reactor.agents.trigger import Trigger
from reactor.attention import routing
from reactor.delivery.inbound import Inbound
from reactor.errors import ConfigError, ReactorError
from reactor.kernel.clock import SystemClock
from reactor.kernel.journal import Subscription
from reactor.kernel.journal_kinds import JournalKind
from reactor.kernel.turn import Turn
from reactor.model.budget import Budget
from reactor.model.policy import Policy
from reactor.model.protocols import Clock, Sink
from reactor.runtime import health
from reactor.runtime.resources import Resources
from reactor.runtime.retention import check_retention
from reactor.runtime.run import Mode, Runtime
from reactor.sinks import Console
from reactor.store import is_url, opener
from reactor.store.rows import JournalRow
from reactor.triggers import Calendar, Stream
from reactor.triggers.calendar.entries import Entry
from reactor.values import Address, Duration, Secret

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class TickReport:
    """How many slots fired or were missed, wakes completed or failed, and sinks took or refused a message."""

    fired: int
    missed: int
    completed: int
    silences: int
    failed: int
    delivered: int
    undelivered: int


class Lifecycle(ABC):
    def __init__(
        self,
        *agents: Agent,
        store: str | os.PathLike[str] = ".reactor/state.db",
        tz: str | None = None,
        sinks: Iterable[Sink] | None = None,
        policy: Policy | None = None,
        recipients: Iterable[Recipient] = (),
        clock: Clock | None = None,
        listen: str | None = None,
        concurrency: int = 256,
        budget: Budget | None = None,
        grace: Duration = "5s",
        retention: Duration | None = "90d",
        dead_man_url: Address | None = None,
        dashboard_token: Secret | None = None,
    ) -> None:
        self._zone = values.zone(tz)
        self._listen = None if listen is None else values.address(listen, "listen")
        self._grace = values.seconds(grace, "grace")
        self._dead_man = health.DeadMan(dead_man_url) if dead_man_url else None
        if dashboard_token is not None and not re.fullmatch(r"\s*[!-~]{16,}\s*", str(dashboard_token)):
            raise ConfigError("dashboard_token must be 16 or more visible ASCII characters, with no spaces")
        self._dashboard_token = dashboard_token and str(dashboard_token).strip()
        clock = clock or SystemClock()
        self._resources = Resources(
            store=opener(store),
            clock=clock,
            inbound=Inbound(clock, self.press),
            zone=self._zone,
            budget=budget,
            retention=check_retention(retention),
            workers=values.whole(concurrency, "concurrency"),
            reports=(Path() if is_url(store) else Path(store).expanduser().parent) / "reports",
        )
        if not is_url(store):
            self._resources.guarded.hidden.add(Path(store).expanduser())
        self._registry = self._resources.registry
        self._runtime: Runtime | None = None
        self._opening = anyio.Lock()
        for recipient in recipients:
            self._enrol_recipient(recipient)
        if sinks is not None or policy or DEFAULT_RECIPIENT not in self._registry.recipients:
            sinks = [Console()] if sinks is None else sinks
            self._enrol_recipient(Recipient(DEFAULT_RECIPIENT, sinks=sinks, policy=policy))
        for agent in agents:
            self._enrol_agent(agent)

    @abstractmethod
    async def press(self, data: str, *, recipient: str = DEFAULT_RECIPIENT) -> str: ...

    async def __aenter__(self) -> Self:
        async with self._opening:
            if self._runtime:
                raise ReactorError("this reactor is running already")
            runtime = await self._open("serving")
        if self._dead_man:
            runtime.alongside(
                partial(self._dead_man.keep_pinging, runtime.writer, self._resources.clock, runtime.activity)
            )
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        cancelled = error is not None and not isinstance(error, Exception)
        try:
            if self._runtime:
                await self._runtime.stop(0 if cancelled else self._grace)
        finally:
            self._runtime = None
            self._resources.journal.close()

    def serve(self) -> None:
        """Run until SIGTERM or SIGINT. This owns the process; in a host, use `async with`."""
        from reactor.runtime.signals import until_signal

        anyio.run(until_signal, self, self._healthy)

    async def tick(self) -> TickReport:
        """Do what is due once, and wait for those wakes and sends."""
        seen: Counter[str] = Counter()

        def count(rows: Sequence[JournalRow]) -> None:
            for row in rows:
                seen[row.kind] += 1
                if row.kind == JournalKind.WAKE_COMPLETED:
                    seen[msgspec.json.decode(row.detail)["outcome"]] += 1

        self._resources.journal.counters.append(count)
        try:
            async with self._session("once") as runtime:
                await runtime.idle()
        finally:
            self._resources.journal.counters.remove(count)
        if self._dead_man:
            await self._dead_man.ping()
        return TickReport(
            fired=seen[JournalKind.SCHEDULE_FIRED],
            missed=seen[JournalKind.SCHEDULE_MISSED],
            completed=seen[JournalKind.WAKE_COMPLETED],
            silences=seen["silent"],
            failed=seen[JournalKind.WAKE_FAILED],
            delivered=seen[JournalKind.MESSAGE_DELIVERED],
            undelivered=seen[JournalKind.DELIVERY_FAILED],
        )

    async def idle(self) -> None:
        """Returns when nothing is due, running or being sent."""
        if self._runtime:
            await self._runtime.idle()

    def journal(self) -> Subscription:
        """An async stream of journal lines, until the reactor stops. A slow reader stalls nothing."""
        return self._resources.journal.subscribe()

    async def add_agent(self, agent: Agent) -> None:
        known = set(self._registry.recipients) if isinstance(agent.recipient, Recipient) else None
        hosted = self._enrol_agent(agent)
        if self._runtime:
            people = [] if known is None or hosted.recipient.name in known else [hosted.recipient]
            try:
                await self._runtime.admit(people, [hosted])
            except ReactorError:
                self._registry.drop_agent(agent.name)
                raise

    async def remove_agent(self, name: str) -> None:
        """Its state is kept, for when it is added again."""
        hosted = self._registry.agent(name)
        if self._runtime:
            await self._runtime.dismiss(hosted)
        self._registry.drop_agent(name)

    async def add_recipient(self, recipient: Recipient) -> None:
        hosted = self._enrol_recipient(recipient)
        if self._runtime:
            await self._runtime.admit([hosted], [])

    async def _healthy(self) -> bool:
        return self._runtime is not None and await health.healthy(self._runtime.writer)

    def _names(self, agent: str | None) -> list[str]:
        return list(self._registry.agents) if agent is None else [self._registry.agent(agent).name]

    def _enrol_recipient(self, recipient: Recipient) -> HostedRecipient:
        if recipient.name in self._registry.recipients:
            raise ConfigError(f"two recipients are named {recipient.name!r}")
        names = (str(getattr(sink, "name", None) or type(sink).__name__.lower()) for sink in recipient.sinks)
        sinks = uniquely_named(zip(names, recipient.sinks, strict=True))
        policy = recipient.policy
        if (least := routing.check_sinks(sinks)) > (policy.min_urgency or 1):  # or it would go nowhere
            policy = replace(policy, min_urgency=least)
        hosted = HostedRecipient(recipient.name, values.zone(recipient.tz or self._zone), policy, sinks)
        self._resources.inbound.add(hosted)
        self._registry.recipients[recipient.name] = hosted
        return hosted

    def _enrol_agent(self, agent: Agent) -> HostedAgent:
        if not isinstance(agent, Agent):
            raise ConfigError(f"a reactor takes Agent objects, one argument each, not {agent!r}")
        if agent.name in self._registry.agents:
            raise ConfigError(f"two agents are named {agent.name!r}")
        triggers, wanted = _triggers_of(agent), agent.recipient
        if isinstance(wanted, Recipient) and wanted.name not in self._registry.recipients:
            self._enrol_recipient(wanted)
        recipient = self._registry.recipient(wanted if isinstance(wanted, str) else wanted.name)
        self._registry.add_agent(hosted := HostedAgent(agent.name, agent, recipient, triggers))
        self._resources.guarded.read_only.update(
            each.instructions for each in triggers.values() if each.instructions
        )
        return hosted

    async def _open(self, mode: Mode) -> Runtime:
        runtime = Runtime(self._resources, mode)
        try:
            # Known before any trigger or wake starts, since those may call back into the reactor.
            await runtime.start(lambda: setattr(self, "_runtime", runtime if runtime.waking else None))
        except BaseException:
            self._runtime = None
            raise
        return runtime

    @asynccontextmanager
    async def _session(self, mode: Mode = "resting") -> AsyncIterator[Runtime]:
        """The running reactor, or else the store opened for this one call."""
        if self._runtime is None:
            async with self._opening:
                if self._runtime is None:
                    runtime = await self._open(mode)
                    try:
                        yield runtime
                    finally:
                        self._runtime = None
                        await runtime.stop(self._grace if mode == "sending" else 0)
                    return
        yield self._runtime

    async def _call(self, work: Callable[[Turn], Awaitable[T]], mode: Mode = "resting") -> T:
        async with self._session(mode) as runtime:
            return await runtime.writer.call(work)


def _triggers_of(agent: Agent) -> dict[str, Trigger]:
    entries = [trigger for trigger in agent.triggers if isinstance(trigger, Entry)]
    others = [trigger for trigger in agent.triggers if not isinstance(trigger, Entry)]
    triggers = [each if isinstance(each, Trigger) else Stream(each) for each in others]  # type: ignore[arg-type]
    triggers += [Calendar(entries)] if entries else []
    declared = Counter(name for each in triggers if isinstance(each, Calendar) for name in each.entries)
    for name, times in declared.items():
        if times > 1:
            raise ConfigError(f"the agent {agent.name!r} has two schedules named {name!r}")
    return uniquely_named((trigger.name, trigger) for trigger in triggers)
