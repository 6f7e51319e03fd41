"""The gate: a cheap engine whose silence spares the costly one. Whatever else it does, the wake goes ahead."""

from dataclasses import replace

from reactor.errors import describe, log_failure
from reactor.model import records
from reactor.model.engine_names import GATE
from reactor.model.protocols import Clock, Engine
from reactor.model.records import ALARM, TODAY, ActionClass, Guarded, Reading, Wake
from reactor.silence.classify import read_reply
from reactor.system import retrying, user_code
from reactor.waking import replies
from reactor.waking.calls import Call
from reactor.waking.contracts import Claim
from reactor.waking.nudges import Answer
from reactor.waking.prompt import write_prompt
from reactor.waking.wakes import wake_of

_TIMEOUT = 30
_MAY_ACT = (
    "You have no tools, but whoever takes over from you has. "
    "If anything is to be done here, do not stay silent: say what it is."
)


def stands_before(claim: Claim) -> bool:
    """Whether a gate may stop this wake."""
    wake, options = claim.wake, claim.wake.options
    pressing = options.urgency == ALARM or any(
        (event.urgency or 0) >= TODAY or event.deadline for event in claim.events
    )
    may_end_an_alarm = any(event.resolves for event in claim.events)
    asked_for = (
        options.chat
        or options.forced
        or options.reminder
        or options.speak != "if_needed"
        or (options.once and not options.unasked)
    )
    under_way = options.after_approval or wake.attempt > 1
    # Without context, what a task is about lies behind the engine's tools.
    blind = wake.schedule and not claim.context
    return not (pressing or may_end_an_alarm or asked_for or under_way or blind)


async def stops(
    gate: Engine, claim: Claim, call: Call, clock: Clock, guarded: Guarded, timeout: float
) -> bool:
    """Ask the gate, and fill in its call. It has a time limit of its own, so the engine keeps all of the wake's."""
    rest, timeout = claim.agent.rests[GATE], min(timeout, _TIMEOUT)
    if not rest.begin_call(clock.now().timestamp(), timeout):
        call.rests_until = rest.until
        return False
    seen = replace(claim)  # what the gate reads, the engine has not read
    wake = wake_of(seen, clock.now(), call.usage)
    wake.action = ActionClass.READ
    records.equip(wake, lambda _: _prompt(seen, wake), guarded, None, tainted=claim.wake.options.tainted)
    try:
        with retrying.wanted(False):
            reply = await user_code.within(timeout, clock, user_code.call(gate, wake))
        call.answer = _verdict(replies.read(reply, read_reply, wake))
    except Exception as error:
        call.error = describe(error)
        log_failure(error, f"the gate of {claim.agent.name}")
        rest.failed(clock.now().timestamp())
        return False
    rest.worked()
    claim.prompted = seen.prompted
    return call.stopped_the_wake


def _prompt(claim: Claim, wake: Wake) -> str:
    """Write the engine's prompt. Where the wake may act, nothing to tell is not yet nothing to do."""
    prompt = write_prompt(claim, wake)
    return f"{prompt}\n{_MAY_ACT}\n" if claim.wake.options.action > ActionClass.READ else prompt


def _verdict(answer: Answer) -> Answer:
    """Keep only whether the reply is clear silence. Beside a deadline or a high urgency it is not."""
    pressing = answer.deadline or (answer.reading.urgency or 0) >= TODAY
    return Answer(Reading("unsure" if pressing else answer.reading.kind), answer.raw)
