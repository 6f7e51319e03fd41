"""Takes one case the real way, from a wake to a sink, in a reactor that lasts for that case alone."""

import tempfile
import time
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from reactor import Agent, Reactor, Recipient
from reactor.agents.registry import HostedAgent
from reactor.agents.trigger import Trigger
from reactor.app import instance_of
from reactor.evaluation.cases import Case, Want
from reactor.evaluation.setting import Setting
from reactor.kernel import JournalKind, read_line
from reactor.learning.rated_wakes import plant
from reactor.model.records import ALARM, ActionClass, JournalLine, Message
from reactor.simulation.fakes import SimulatedClock
from reactor.store.rows import to_json
from reactor.store.wake import WakeOptions
from reactor.text import unused_name
from reactor.triggers import Cron
from reactor.waking.intake import Arrival

Got = Want | Literal["failed"]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What came of one case."""

    got: Got
    text: str
    """The message, or else the engine's reply or error."""
    reason: str | None = None
    """Why a reply was not sent."""
    passing: bool = False
    """It failed by a fault that should pass, such as a server that is down."""
    tokens: int = 0
    cost: float = 0
    seconds: float = 0


class _Inbox:
    def __init__(self) -> None:
        self.messages: list[Message] = []

    async def send(self, message: Message) -> None:
        if message.kind == "nudge":
            self.messages.append(message)


async def try_case(case: Case, setting: Setting, thinking: Agent, now: datetime) -> Verdict:
    """Run a case with that agent's engine. Of the workspace, nothing but the engine is called."""
    inbox, lines, name = _Inbox(), list[JournalLine](), setting.agent.name
    with tempfile.TemporaryDirectory(prefix="reactor-") as scratch:
        app = _reactor(case, setting, thinking, Path(scratch), inbox, now)
        instance = instance_of(app)
        instance.resources.journal.counters.append(lambda rows: lines.extend(map(read_line, rows)))
        async with instance.session("once") as runtime:  # which waits for no debounce
            await instance.write(partial(plant, setting.examples.for_case(case)))
            start, hosted = time.perf_counter(), instance.registry.agents[name]
            if case.events:
                [(source, trigger)] = hosted.triggers.items()
                events = [each.as_event() for each in case.events]
                await runtime.pipeline.accept(Arrival(hosted, source, trigger, events))
            else:
                await app.run_schedule(_source(case), agent=name)
            await runtime.idle()
            seconds, total = time.perf_counter() - start, (await app.report(days=1)).total
    verdict = _verdict(inbox.messages, [line for line in lines if line.agent == name])
    return replace(verdict, tokens=total.tokens, cost=total.cost, seconds=seconds)


def _reactor(
    case: Case, setting: Setting, thinking: Agent, scratch: Path, inbox: _Inbox, now: datetime
) -> Reactor:
    own, agent, clock = setting.agent, copy(thinking), SimulatedClock()
    moment = case.at.replace(tzinfo=case.at.tzinfo or own.zone) if case.at else now
    clock.jump(moment.astimezone(UTC) - clock.now())
    # These levers say when and how often, which is not the engine's to judge.
    policy = replace(own.recipient.policy, quiet_hours=None, min_gap=None, max_per_day=None, escalate=None)
    person = Recipient(own.recipient.name, sinks=[inbox], policy=policy)
    agent.name, agent.recipient, agent.reports = own.name, person.name, scratch
    agent.tools, agent.budget = (), None
    agent.triggers = (_trigger(case, own) if case.events else _task(case, setting, scratch),)
    # The engine may send other agents events. They have no engine here, and reach nobody.
    nobody = Recipient(unused_name("nobody", [person.name]))
    others = [Agent(name, recipient=nobody) for name in setting.agents if name != own.name]
    app = Reactor(
        agent, *others, store=":memory:", tz=own.zone.key, recipients=[person], clock=clock, retention=None
    )
    resources = instance_of(app).resources
    resources.guarded = setting.guarded
    resources.inert = bool(case.events)  # their trigger is the workspace's, and a task's context is ours
    never = "\n- ".join(["Never report", *case.never])
    resources.registry.agents[own.name].rules = own.rules | ({"": (never,)} if case.never else {})
    return app


def _source(case: Case) -> str:
    return case.source or ("emit" if case.events else "check")


def _task(case: Case, setting: Setting, scratch: Path) -> Cron:
    (scratch / "seen").write_text(case.seen or "", encoding="utf-8")
    terms = setting.tasks.get(case.source or "", WakeOptions())
    return Cron(
        _source(case),
        case.task,
        "0 4 1 * *",
        context=[["cat", "seen"]],
        cwd=scratch,
        urgency=terms.urgency,
        timeout=terms.timeout,
    )


def _trigger(case: Case, agent: HostedAgent) -> Trigger:
    """Give the case's trigger as it is set up today, except that its wakes may only read."""
    known = agent.triggers.get(_source(case))
    trigger = copy(known) if known and known.kind != "calendar" else Trigger("emit")
    trigger.name, trigger.task = _source(case), case.task.strip() or trigger.task
    trigger.terms = msgspec.structs.replace(trigger.terms, action=int(ActionClass.READ))
    trigger.stored_terms = to_json(trigger.terms)
    return trigger


def _verdict(messages: list[Message], lines: list[JournalLine]) -> Verdict:
    """A failure comes first: what the reactor sends or keeps back after one says nothing of the engine."""
    last = {line.kind: line.detail for line in lines}
    if failure := last.get(JournalKind.WAKE_FAILED):
        return Verdict(got="failed", text=failure["error"], passing="retry_at" in failure)
    if messages:
        got: Got = "alarm" if any(message.urgency == ALARM for message in messages) else "tell"
        return Verdict(got=got, text=" / ".join(message.text for message in messages))
    if JournalKind.WAKE_COMPLETED not in last:
        return Verdict(got="failed", text="its wake did not end")
    reply = last[JournalKind.WAKE_COMPLETED].get("reply", "")
    return Verdict(got="silent", text=reply, reason=last.get(JournalKind.NUDGE_DECIDED, {}).get("reason"))
