"""Wires the stages, and lists them in the order in which a turn runs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from reactor.agents import membership
from reactor.agents.registry import HostedAgent, HostedRecipient, Registry
from reactor.attention.decisions import Decider
from reactor.attention.review import Reviews, plan_reviews
from reactor.delivery.inbound import Inbound
from reactor.delivery.outbox import Outbox
from reactor.delivery.receipts import Receipts
from reactor.kernel.jobs import Jobs
from reactor.kernel.journal import Journal
from reactor.kernel.turn import Turn
from reactor.kernel.writer import CLOCK_SLACK, StageWork, Writer
from reactor.model.budget import Budget
from reactor.model.protocols import Clock
from reactor.model.records import Guarded
from reactor.runtime.retention import Pruner
from reactor.safety import switches
from reactor.safety.approval_requests import Requests
from reactor.safety.approved_calls import Approvals
from reactor.safety.breaker import Breaker
from reactor.safety.budgets import Budgets
from reactor.schedules.reconcile import finish_rollouts
from reactor.schedules.slots import Firing
from reactor.schedules.spec import AD_HOC, AGENT_MADE
from reactor.store.protocol import Store
from reactor.waking.agent_events import AgentEvents
from reactor.waking.alarms import Alarms
from reactor.waking.dispatch import Dispatcher
from reactor.waking.engine_call import Thinker
from reactor.waking.intake import Intake
from reactor.waking.outcome import Outcomes
from reactor.waking.workers import Workers


@dataclass
class Resources:
    """What outlasts a run."""

    store: Callable[[], Store]
    clock: Clock
    zone: ZoneInfo
    budget: Budget | None
    workers: int
    reports: Path
    inbound: Inbound
    retention: float | None = None
    registry: Registry = field(default_factory=Registry)
    journal: Journal = field(default_factory=Journal)
    guarded: Guarded = field(default_factory=Guarded)


def stages(
    resources: Resources, writer: Writer, intake: Intake, decider: Decider, jobs: Jobs, *, once: bool
) -> dict[str, StageWork]:
    registry, clock = resources.registry, resources.clock
    calendar = Firing(registry)
    breaker = Breaker(decider, calendar)
    outcomes = Outcomes(registry, decider, listeners=[calendar.after_wakes, breaker.after_wakes])
    approvals = Approvals(registry, decider, outcomes, writer, jobs, clock, resources.guarded)
    thinker = Thinker(
        AgentEvents(registry, intake, writer, decider),
        Requests(decider, writer),
        clock,
        resources.reports,
        resources.guarded,
    )
    workers = Workers(resources.workers, writer, jobs, clock, thinker, outcomes, calendar)
    gates = [switches.gate, Budgets(registry, decider, resources.budget, resources.zone).gate]
    return {
        "rewind": partial(_rewind, registry, calendar),
        "recover": outcomes.recover,
        "rollout": partial(finish_rollouts, registry),
        "approvals": approvals.settle,
        "breaker": breaker.try_again,
        "unpark": switches.unpark,
        "calendar": _this_round_only(calendar.fire_due) if once else calendar.fire_due,
        "dispatch": Dispatcher(registry, workers, gates).dispatch,
        "alarms": Alarms(registry, decider).pass_on,
        "release": decider.release,
        "review": Reviews(registry).send_due,
        "outbox": Outbox(registry, Receipts(registry, decider), writer, jobs, clock).dispatch,
        "prune": Pruner(resources.retention, registry, [AD_HOC, AGENT_MADE]).prune,
    }


async def take_on(people: Sequence[HostedRecipient], agents: Sequence[HostedAgent], turn: Turn) -> None:
    membership.host(turn, people, agents)
    plan_reviews(turn, people)


async def _rewind(registry: Registry, calendar: Firing, turn: Turn) -> None:
    """Runs at a start, and when the clock is set back."""
    soon = turn.now + CLOCK_SLACK
    await calendar.rewind(turn, soon)
    for query in ("rewind_wakes", "rewind_alarms", "rewind_outlets"):
        turn.tx.run(query, now=turn.now, soon=soon)
    await take_on(list(registry.recipients.values()), [], turn)


def _this_round_only(stage: StageWork) -> StageWork:
    """Or a task that takes longer than its interval would keep a single round from ever ending."""

    async def run(turn: Turn) -> float | None:
        deadline = await stage(turn)
        return deadline if deadline is not None and deadline <= turn.now else None

    return run
