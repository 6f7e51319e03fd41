"""Ends wakes: each with its nudge, decision and counters, in one transaction."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from reactor.agents.registry import HostedAgent, Registry
from reactor.attention import decisions
from reactor.kernel import kv
from reactor.kernel.turn import Turn
from reactor.model.records import ActionClass, Usage
from reactor.store.rows import NOT_ASKED, RESOLUTION, EventRow, NudgeRow, WakeRow
from reactor.system import user_code
from reactor.text import clip, one_line
from reactor.waking import nudges
from reactor.waking.contracts import Claim, Ending, Listener
from reactor.waking.nudges import Answer

_RUNS_AFTER_A_CRASH = 2
_SLOWEST_RETRY = 3600


@dataclass(slots=True)
class Outcome:
    claim: Claim
    answer: Answer | None = None
    error: str | None = None
    usage: Usage = field(default_factory=Usage)


@dataclass(slots=True)
class _Results:
    nudges: list[NudgeRow] = field(default_factory=list)
    endings: list[Ending] = field(default_factory=list)


async def still_ours(turn: Turn, claims: Sequence[Claim]) -> list[WakeRow | None]:
    """Each claim's row as it is now, or None if the wake was taken from us meanwhile."""
    rows = [copy(claim.wake) for claim in claims if claim.undisturbed]
    rows += await turn.tx.fetch(WakeRow, "lock_wakes", ids=[c.wake.id for c in claims if not c.undisturbed])
    ours = {(row.id, row.attempt): row for row in rows if row.state == "running" and row.node == turn.node}
    return [ours.get((claim.wake.id, claim.wake.attempt)) for claim in claims]


class Outcomes:
    def __init__(self, registry: Registry, decider: decisions.Decider, listeners: Sequence[Listener]) -> None:
        self._registry = registry
        self._decider = decider
        self._listeners = listeners

    async def record(self, turn: Turn, outcomes: list[Outcome]) -> None:
        results = _Results()
        # A resolution may have been overtaken while its wake ran.
        resolving = [each.claim.wake for each in outcomes for event in each.claim.events if event.resolves]
        current = await nudges.events_of(turn.tx, resolving)
        for outcome, wake in zip(outcomes, await still_ours(turn, [o.claim for o in outcomes]), strict=True):
            agent, events = outcome.claim.agent, current.get(outcome.claim.wake.id) or outcome.claim.events
            if usage := _spent(outcome.usage):
                turn.count(agent.name, agent.zone, "tokens", usage.tokens_in + usage.tokens_out)
                turn.count(agent.name, agent.zone, "cost", usage.cost)
            if wake and outcome.answer:
                _complete(turn, agent, wake, events, outcome.answer, usage, results)
                if wake.schedule and outcome.claim.digest:
                    kv.remember(turn, wake.schedule, {"context": outcome.claim.digest})
            elif wake and outcome.error:
                acted = bool(outcome.claim.binding and outcome.claim.binding.acted)
                _fail(turn, agent, wake, events, outcome.error, results, acted=acted, usage=usage)
        await self._hand_on(turn, results)

    async def recover(self, turn: Turn) -> None:
        """The stage that deals with wakes whose process is gone."""
        wakes = await turn.tx.fetch(WakeRow, "orphaned_wakes", node=turn.node)
        events, results = await nudges.events_of(turn.tx, wakes), _Results()
        for wake in wakes:
            _cut_off(turn, self._registry.agents[wake.agent], wake, events[wake.id], results)
        await self._hand_on(turn, results)

    async def _hand_on(self, turn: Turn, results: _Results) -> None:
        await self._decider.consider(turn, results.nudges)
        await self.ended(turn, results.endings)

    async def ended(self, turn: Turn, endings: Sequence[Ending]) -> None:
        for listener in self._listeners if endings else ():
            await listener(turn, endings)
        turn.poke("dispatch")


def _spent(usage: Usage) -> Usage | None:
    amounts = usage.tokens_in, usage.tokens_out, usage.cost
    if amounts == (0, 0, 0):
        return None
    tokens_in, tokens_out, cost = map(_amount, amounts)
    return Usage(int(tokens_in), int(tokens_out), cost) if tokens_in or tokens_out or cost else None


def _amount(value: Any) -> float:
    """Engines fill these in from what their servers report, which may be nothing or nonsense."""
    try:
        return amount if 0 <= (amount := float(value)) < 1e15 else 0
    except (TypeError, ValueError, OverflowError):
        return 0


def _complete(
    turn: Turn,
    agent: HostedAgent,
    wake: WakeRow,
    events: Sequence[EventRow],
    answer: Answer,
    usage: Usage | None,
    results: _Results,
) -> None:
    kind = answer.reading.kind
    detail: dict[str, object] = {"outcome": kind}
    if answer.raw:
        detail["reply"] = answer.raw
    if answer.report:
        detail["report"] = answer.report
    if usage:
        detail["usage"] = usage
    turn.note("wake_replied" if wake.approval else "wake_completed", wake.agent, wake.id, **detail)
    if kind == "unsure" or (kind == "silent" and not wake.approval):
        turn.count(agent.name, agent.zone, "silences" if kind == "silent" else "unsure")
    if wake.topic and any(event.resolves == RESOLUTION for event in events):
        decisions.resolve(turn, agent.recipient.name, wake.topic)
    if not wake.told and (nudge := nudges.from_answer(turn, agent, wake, events, answer)):
        results.nudges.append(nudge)
        wake.told, wake.alarm_at = 1, None
    if wake.approval == NOT_ASKED:  # its work is not done, so nothing may follow it
        wake.end("failed", "its call was not put to the person", turn.now)
        turn.tx.put(wake)
        _keep_events(turn, agent, wake, events, results)
        return
    if wake.approval:
        _await_approval(turn, wake)
        return
    wake.end("completed", kind, turn.now)
    turn.tx.run_for("complete_wake", wake.id, outcome=kind, now=turn.now, told=wake.told)
    results.endings.append(Ending(agent, wake, events, answer.reading.text))


def _has_asked(wake: WakeRow) -> bool:
    return wake.approval not in (None, NOT_ASKED)


def _await_approval(turn: Turn, wake: WakeRow) -> None:
    """An alarm that it has not told is passed on, since it is no longer running."""
    wake.state, wake.node, wake.due_at = "awaiting_approval", None, None
    turn.tx.put(wake)
    turn.poke("approvals")
    turn.poke("alarms")


def _fail(
    turn: Turn,
    agent: HostedAgent,
    wake: WakeRow,
    events: Sequence[EventRow],
    error: str,
    results: _Results,
    *,
    acted: bool,
    usage: Usage | None,
) -> None:
    """One that has acted outside is not tried again, or it would send the same twice."""
    terms, failures = wake.options, wake.attempt - wake.crashes
    spent = {"usage": usage} if usage else {}
    if _has_asked(wake):
        turn.note("wake_failed", wake.agent, wake.id, error=error, **spent)
        results.endings.append(Ending(agent, wake, events, error=error))
        _await_approval(turn, wake)
    elif failures < terms.attempts and not acted:
        wake.reschedule(
            turn.now + user_code.back_off(failures, terms.backoff, max(terms.backoff, _SLOWEST_RETRY))
        )
        wake.approval = None
        turn.tx.put(wake)
        turn.note("wake_failed", wake.agent, wake.id, error=error, retry_at=wake.due_at, **spent)
    else:
        turn.note("wake_failed", wake.agent, wake.id, error=error, **spent)
        _give_up(turn, agent, wake, events, "failed", error, results)


def _cut_off(
    turn: Turn, agent: HostedAgent, wake: WakeRow, events: Sequence[EventRow], results: _Results
) -> None:
    if _has_asked(wake):
        _await_approval(turn, wake)
        return
    wake.crashes += 1
    may_have_acted = wake.started_at is not None and wake.options.action >= ActionClass.EXTERNAL_SEND
    again = not may_have_acted and wake.crashes <= _RUNS_AFTER_A_CRASH
    turn.note("wake_interrupted", wake.agent, wake.id, again=again)
    if again:
        wake.reschedule(turn.now)
        turn.tx.put(wake)
        return
    why = "it may already have acted outside" if may_have_acted else f"this happened {wake.crashes} times"
    error = f"cut off by a stop or crash, and not run again because {why}"
    _give_up(turn, agent, wake, events, "interrupted", error, results)
    about = one_line(nudges.own_words(events), 200)
    text = f"{wake.agent}: {wake.source!r} was {error}. It was about: {about}\nSee: reactor why {wake.id}"
    results.nudges.append(decisions.notice(turn, agent, text, source=wake.source))


def _give_up(
    turn: Turn,
    agent: HostedAgent,
    wake: WakeRow,
    events: Sequence[EventRow],
    state: str,
    error: str,
    results: _Results,
) -> None:
    wake.end(state, clip(error, 200), turn.now)
    turn.tx.put(wake)
    turn.count(agent.name, agent.zone, "failures")
    results.endings.append(Ending(agent, wake, events, error=error))
    _keep_events(turn, agent, wake, events, results)


def _keep_events(
    turn: Turn, agent: HostedAgent, wake: WakeRow, events: Sequence[EventRow], results: _Results
) -> None:
    if wake.told or (wake.schedule and not wake.options.once):
        return
    # Events and one-offs are never dropped: an alarm goes on as it is, and the rest waits in the review.
    nudge = nudges.as_it_is(turn, agent, wake, events)
    if nudges.is_alarm(events):
        turn.note("alarm_passed_on", wake.agent, wake.id, reason="its wake failed")
    else:
        nudge.kind, nudge.matter = "unhandled", None
    results.nudges.append(nudge)
