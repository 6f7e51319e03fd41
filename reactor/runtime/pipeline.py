"""Wires the stages, and lists them in the order in which a turn runs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from reactor.agents import membership
from reactor.agents.registry import HostedAgent, HostedRecipient, Roster
from reactor.attention.decisions import Desk
from reactor.attention.review import Reviews, plan_reviews
from reactor.delivery.inbound import Listening
from reactor.delivery.outbox import Outbox
from reactor.delivery.receipts import Receipts
from reactor.kernel.jobs import Jobs
from reactor.kernel.journal import Journal
from reactor.kernel.turn import Turn
from reactor.kernel.writer import CLOCK_SLACK, Stage, Writer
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
from reactor.waking.agent_events import Post
from reactor.waking.alarms import Alarms
from reactor.waking.dispatch import Dispatcher
from reactor.waking.engine_call import Thinker
from reactor.waking.intake import Intake
from reactor.waking.outcome import Outcomes
from reactor.waking.workers import Workers


@dataclass
class Setup:
    """What outlasts a run."""

    store: Callable[[], Store]
    clock: Clock
    zone: ZoneInfo
    budget: Budget | None
    workers: int
    reports: Path
    listening: Listening
    retention: float | None = None
    roster: Roster = field(default_factory=Roster)
    journal: Journal = field(default_factory=Journal)
    guarded: Guarded = field(default_factory=Guarded)


def stages(
    setup: Setup, writer: Writer, intake: Intake, desk: Desk, jobs: Jobs, *, once: bool
) -> dict[str, Stage]:
    roster, clock = setup.roster, setup.clock
    calendar = Firing(roster)
    breaker = Breaker(desk, calendar)
    outcomes = Outcomes(roster, desk, listeners=[calendar.after_wakes, breaker.after_wakes])
    approvals = Approvals(roster, desk, outcomes, writer, jobs, clock, setup.guarded)
    thinker = Thinker(
        Post(roster, intake, writer, desk), Requests(desk, writer), clock, setup.reports, setup.guarded
    )
    workers = Workers(setup.workers, writer, jobs, clock, thinker, outcomes, calendar)
    gates = [switches.gate, Budgets(roster, desk, setup.budget, setup.zone).gate]
    return {
        "rewind": partial(_rewind, roster, calendar),
        "recover": outcomes.recover,
        "rollout": partial(finish_rollouts, roster),
        "approvals": approvals.settle,
        "breaker": breaker.try_again,
        "unpark": switches.unpark,
        "calendar": _this_round_only(calendar.fire_due) if once else calendar.fire_due,
        "dispatch": Dispatcher(roster, workers, gates).dispatch,
        "alarms": Alarms(roster, desk).pass_on,
        "release": desk.release,
        "review": Reviews(roster).send_due,
        "outbox": Outbox(roster, Receipts(roster, desk), writer, jobs, clock).dispatch,
        "prune": Pruner(setup.retention, roster, [AD_HOC, AGENT_MADE]).prune,
    }


async def take_on(people: Sequence[HostedRecipient], agents: Sequence[HostedAgent], turn: Turn) -> None:
    membership.host(turn, people, agents)
    plan_reviews(turn, people)


async def _rewind(roster: Roster, calendar: Firing, turn: Turn) -> None:
    """Runs at a start, and when the clock is set back."""
    soon = turn.now + CLOCK_SLACK
    await calendar.rewind(turn, soon)
    for query in ("rewind_wakes", "rewind_alarms", "rewind_outlets"):
        turn.tx.run(query, now=turn.now, soon=soon)
    await take_on(list(roster.recipients.values()), [], turn)


def _this_round_only(stage: Stage) -> Stage:
    """Or a task that takes longer than its interval would keep a single round from ever ending."""

    async def run(turn: Turn) -> float | None:
        deadline = await stage(turn)
        return deadline if deadline is not None and deadline <= turn.now else None

    return run
