"""Ends wakes: each with its nudge, decision and counters, in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from reactor.agents.registry import HostedAgent, Registry
from reactor.attention import decisions
from reactor.kernel import JournalKind, Turn, kv
from reactor.model.records import ActionClass, Usage
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import RESOLUTION, EventRow, Kind, NudgeRow
from reactor.store.wake import NOT_ASKED, WakeRow, WakeState
from reactor.system import user_code
from reactor.text import clip, one_line
from reactor.waking import nudges
from reactor.waking.contracts import Claim, Ending
from reactor.waking.nudges import Answer

_RUNS_AFTER_A_CRASH = 2
_SLOWEST_RETRY = 3600


@dataclass(slots=True)
class Outcome:
    claim: Claim
    answer: Answer | None = None
    error: str | None = None
    usage: Usage = field(default_factory=Usage)


class Results(NamedTuple):
    nudges: list[NudgeRow]
    endings: list[Ending]


async def still_ours(turn: Turn, claims: Sequence[Claim]) -> list[WakeRow | None]:
    """Return each claim's row as it is now, or None if the wake was taken from us meanwhile."""
    wakes, ours = {(claim.wake.id, claim.wake.attempt): claim.wake for claim in claims}, {}
    for row in await turn.tx.rows(Q.LOCK_CLAIMS, ids=[id for id, _ in wakes], node=turn.node):
        if wake := wakes.get(row[:2]):
            ours[row[:2]] = wake = replace(wake)  # a copy, since the turn may be run again
            wake.started_at, wake.approval, wake.told, wake.alarm_at, wake.rank = row[2:]
    return [ours.get((claim.wake.id, claim.wake.attempt)) for claim in claims]


async def record(turn: Turn, outcomes: list[Outcome]) -> Results:
    """Complete or fail the wakes whose engines have returned."""
    results = Results([], [])
    # A resolution may have been overtaken while its wake ran.
    resolving = [each.claim.wake for each in outcomes for event in each.claim.events if event.resolves]
    current = await nudges.events_of(turn.tx, resolving)
    for outcome, wake in zip(outcomes, await still_ours(turn, [o.claim for o in outcomes]), strict=True):
        agent, events = outcome.claim.agent, current.get(outcome.claim.wake.id) or outcome.claim.events
        if usage := _spent(outcome.usage):
            turn.tallies.add(agent.name, agent.zone, "tokens", usage.tokens_in + usage.tokens_out)
            turn.tallies.add(agent.name, agent.zone, "cost", usage.cost)
        if wake and outcome.answer:
            _complete(turn, agent, wake, events, outcome.answer, usage, results)
            if wake.schedule and outcome.claim.digest:
                kv.remember(turn, wake.schedule, {"context": outcome.claim.digest})
        elif wake and outcome.error:
            acted = bool(outcome.claim.binding and outcome.claim.binding.acted)
            _fail(turn, agent, wake, events, outcome.error, results, acted=acted, usage=usage)
    return results


async def recover(turn: Turn, registry: Registry) -> Results:
    """Schedule again, or give up, the wakes whose process is gone."""
    wakes = await turn.tx.fetch(WakeRow, Q.ORPHANED_WAKES, node=turn.node)
    events, results = await nudges.events_of(turn.tx, wakes), Results([], [])
    for wake in wakes:
        _cut_off(turn, registry.agents[wake.agent], wake, events[wake.id], results)
    return results


def _spent(usage: Usage) -> Usage | None:
    amounts = usage.tokens_in, usage.tokens_out, usage.cost
    if amounts == (0, 0, 0):
        return None
    tokens_in, tokens_out, cost = map(_amount, amounts)
    return Usage(int(tokens_in), int(tokens_out), cost) if tokens_in or tokens_out or cost else None


def _amount(value: Any) -> float:
    """Read a figure of usage, or 0. Engines pass on what their servers report, which may be nonsense."""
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
    results: Results,
) -> None:
    kind = answer.reading.kind
    detail: dict[str, object] = {"outcome": kind}
    if answer.raw:
        detail["reply"] = answer.raw
    if answer.report:
        detail["report"] = answer.report
    if usage:
        detail["usage"] = usage
    line = JournalKind.WAKE_REPLIED if wake.approval else JournalKind.WAKE_COMPLETED
    turn.note(line, wake.agent, wake.id, **detail)
    if kind == "unsure" or (kind == "silent" and not wake.approval):
        turn.tallies.add(agent.name, agent.zone, "silences" if kind == "silent" else "unsure")
    if wake.topic and any(event.resolves == RESOLUTION for event in events):
        decisions.resolve(turn, agent.recipient.name, wake.topic)
    if not wake.told and (nudge := nudges.from_answer(turn, agent, wake, events, answer)):
        results.nudges.append(nudge)
        wake.told, wake.alarm_at = 1, None
    if wake.approval == NOT_ASKED:  # its work is not done, so nothing may follow it
        wake.end(turn.tx, WakeState.FAILED, "its call was not put to the person", turn.now)
        _keep_events(turn, agent, wake, events, results)
        return
    if wake.approval:
        _await_approval(turn, wake)
        return
    wake.end(turn.tx, WakeState.COMPLETED, kind, turn.now)
    results.endings.append(Ending(agent, wake, events, answer.reading.text))


def _has_asked(wake: WakeRow) -> bool:
    return wake.approval not in (None, NOT_ASKED)


def _await_approval(turn: Turn, wake: WakeRow) -> None:
    """Leave a wake waiting for the person. An alarm that it has not told is then passed on as it is."""
    wake.await_approval(turn.tx)
    turn.poke(Stage.APPROVALS)
    turn.poke(Stage.ALARMS)


def _fail(
    turn: Turn,
    agent: HostedAgent,
    wake: WakeRow,
    events: Sequence[EventRow],
    error: str,
    results: Results,
    *,
    acted: bool,
    usage: Usage | None,
) -> None:
    """Retry a failed wake, or give it up. One that has acted outside is not retried, lest it send twice."""
    terms, failures = wake.options, wake.attempt - wake.crashes
    spent = {"usage": usage} if usage else {}
    if _has_asked(wake):
        turn.note(JournalKind.WAKE_FAILED, wake.agent, wake.id, error=error, **spent)
        results.endings.append(Ending(agent, wake, events, error=error))
        _await_approval(turn, wake)
    elif failures < terms.attempts and not acted:
        wake.approval = None
        pause = user_code.back_off(failures, terms.backoff, max(terms.backoff, _SLOWEST_RETRY))
        wake.reschedule(turn.tx, turn.now + pause)
        turn.note(JournalKind.WAKE_FAILED, wake.agent, wake.id, error=error, retry_at=wake.due_at, **spent)
    else:
        turn.note(JournalKind.WAKE_FAILED, wake.agent, wake.id, error=error, **spent)
        _give_up(turn, agent, wake, events, WakeState.FAILED, error, results)


def _cut_off(
    turn: Turn, agent: HostedAgent, wake: WakeRow, events: Sequence[EventRow], results: Results
) -> None:
    if _has_asked(wake):
        _await_approval(turn, wake)
        return
    wake.crashes += 1
    may_have_acted = wake.started_at is not None and wake.options.action >= ActionClass.EXTERNAL_SEND
    again = not may_have_acted and wake.crashes <= _RUNS_AFTER_A_CRASH
    turn.note(JournalKind.WAKE_INTERRUPTED, wake.agent, wake.id, again=again)
    if again:
        wake.reschedule(turn.tx, turn.now)
        return
    why = "it may already have acted outside" if may_have_acted else f"this happened {wake.crashes} times"
    error = f"cut off by a stop or crash, and not run again because {why}"
    _give_up(turn, agent, wake, events, WakeState.INTERRUPTED, error, results)
    about = one_line(nudges.own_words(events), 200)
    text = f"{wake.agent}: {wake.source!r} was {error}. It was about: {about}\nSee: reactor why {wake.id}"
    results.nudges.append(decisions.notice(turn, agent, text, source=wake.source))


def _give_up(
    turn: Turn,
    agent: HostedAgent,
    wake: WakeRow,
    events: Sequence[EventRow],
    state: WakeState,
    error: str,
    results: Results,
) -> None:
    wake.end(turn.tx, state, clip(error, 200), turn.now)
    turn.tallies.add(agent.name, agent.zone, "failures")
    results.endings.append(Ending(agent, wake, events, error=error))
    _keep_events(turn, agent, wake, events, results)


def _keep_events(
    turn: Turn, agent: HostedAgent, wake: WakeRow, events: Sequence[EventRow], results: Results
) -> None:
    if wake.told or wake.recurs:
        return
    # Events and one-offs are never dropped: an alarm goes on as it is, and the rest waits in the review.
    nudge = nudges.as_it_is(turn, agent, wake, events)
    if nudges.is_alarm(events):
        turn.note(JournalKind.ALARM_PASSED_ON, wake.agent, wake.id, reason="its wake failed")
    else:
        nudge.kind, nudge.matter = Kind.UNHANDLED, None
    results.nudges.append(nudge)
