"""Runs the wakes that were claimed, each in a task of its own."""

from functools import partial

from reactor.errors import describe
from reactor.kernel import kv
from reactor.kernel.jobs import Jobs
from reactor.kernel.turn import Turn
from reactor.kernel.writer import Writer
from reactor.model.protocols import Clock
from reactor.store.rows import WakeRow
from reactor.system import user_code
from reactor.tools import permissions
from reactor.waking import prompt_context
from reactor.waking.contracts import Claim, Slots
from reactor.waking.engine_call import Thinker
from reactor.waking.outcome import Outcome, Outcomes, still_ours


class Workers:
    def __init__(
        self,
        count: int,
        writer: Writer,
        jobs: Jobs,
        clock: Clock,
        thinker: Thinker,
        outcomes: Outcomes,
        slots: Slots,
    ) -> None:
        self.free = count
        self._writer = writer
        self._jobs = jobs
        self._clock = clock
        self._thinker = thinker
        self._outcomes = outcomes
        self._slots = slots

    def take(self, turn: Turn, claim: Claim) -> None:
        """A conditional wake counts as begun only once its conditions hold."""
        wake = claim.wake
        wake.state, wake.node = "running", turn.node
        wake.attempt += 1
        if wake.started_at is not None or not wake.options.conditional:
            self._begin(turn, claim, wake)
        if wake.id in turn.unwritten:
            turn.tx.put(turn.unwritten.pop(wake.id))
        else:
            turn.tx.run_for(
                "claim_wake", wake.id, node=wake.node, attempt=wake.attempt, started_at=wake.started_at
            )
        claim.undisturbed = not (
            turn.shared or wake.alarm_at or wake.started_at is None or claim.agent.config.tools
        )
        turn.then(partial(self._start, claim))

    def call_off(self, turn: Turn, wake: WakeRow, reason: str | None) -> None:
        if not turn.unwritten.pop(wake.id, None):
            turn.tx.run("drop_wake", id=wake.id)
        self._slots.missed(turn, wake, reason)

    def _begin(self, turn: Turn, claim: Claim, wake: WakeRow) -> None:
        if wake.schedule and wake.started_at is None:
            self._slots.fired(turn, wake)
        wake.started_at = turn.now
        turn.count_wake(wake.agent, claim.agent.zone, wake.id)
        turn.note(
            "wake_started", wake.agent, wake.id, name=wake.source, events=wake.size, attempt=wake.attempt
        )

    def _start(self, claim: Claim) -> None:
        self.free -= 1
        self._jobs.start(self._run, claim)

    async def _run(self, claim: Claim) -> None:
        permissions.in_a_wake.set(True)
        outcome, terms = Outcome(claim), claim.wake.options
        timeout = terms.timeout or claim.agent.config.timeout
        try:
            if not (terms.conditional or terms.context) or await self._goes_ahead(claim, timeout):
                outcome.answer = await self._thinker.think(claim, outcome.usage, timeout)
        except Exception as error:
            outcome.error = describe(error)
        finally:
            self.free += 1
            # Even when it is cut off, for what it has spent.
            self._writer.post(self._outcomes.record, outcome, partial(self._fail_instead, claim))

    def _fail_instead(self, claim: Claim, error: Exception) -> None:
        """Or a result that cannot be stored would leave its wake running for ever."""
        failure = Outcome(claim, error=f"its result could not be stored: {describe(error)}")
        self._writer.post(self._outcomes.record, failure)

    async def _goes_ahead(self, claim: Claim, timeout: float) -> bool:
        """A condition that breaks fails the wake, so that it is noticed."""
        try:
            reason = await user_code.within(timeout, self._clock, self._reason_to_skip(claim))
        except Exception:
            await self._writer.submit(self._confirm, claim)
            raise
        if reason:
            self._writer.post(self._cancel, (claim, reason))
        # The start is stored before the engine can act, or a crash would run it again.
        return not reason and await self._writer.submit(self._confirm, claim)

    async def _reason_to_skip(self, claim: Claim) -> str | None:
        wake, terms = claim.wake, claim.wake.options
        may_skip = wake.started_at is None
        if may_skip and terms.checked and not await self._slots.condition_holds(wake):
            return "condition_false"
        claim.context = await prompt_context.gather(
            terms, claim.agent.config.tools, self._thinker.binding(claim)
        )
        if terms.skip_unchanged and wake.schedule:
            claim.digest = prompt_context.digest(claim.context)
            known = await self._writer.call(partial(kv.recall, owner=wake.schedule))
            if may_skip and known.get("context") == claim.digest:
                return "context_unchanged"
        return None

    async def _confirm(self, turn: Turn, claims: list[Claim]) -> list[bool]:
        wakes = await still_ours(turn, claims)
        for claim, wake in zip(claims, wakes, strict=True):
            if wake and wake.started_at is None:
                self._begin(turn, claim, wake)
                turn.tx.put(wake)
        return [wake is not None for wake in wakes]

    async def _cancel(self, turn: Turn, skipped: list[tuple[Claim, str]]) -> None:
        wakes = await still_ours(turn, [claim for claim, _ in skipped])
        for (_, reason), wake in zip(skipped, wakes, strict=True):
            if wake:
                self.call_off(turn, wake, reason)
