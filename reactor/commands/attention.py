"""What a person can do about their messages. `recipient=` is needed only where there are several."""

from collections.abc import Callable
from datetime import datetime

from reactor import values
from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.attention import review
from reactor.attention.matters import matters_of
from reactor.attention.review import Review
from reactor.attention.state import Attention, read_attention
from reactor.commands.lifecycle import Lifecycle
from reactor.delivery import receipts
from reactor.errors import ConfigError, NotFound
from reactor.kernel.journal_kinds import JournalKind
from reactor.kernel.turn import Turn
from reactor.model.stage import Stage
from reactor.store.query_names import Q
from reactor.store.rows import NudgeRow, NudgeState, RecipientRow, to_json
from reactor.values import Duration

_MOST_MUTED = 500


class Attending(Lifecycle):
    async def review(self, *, recipient: str = DEFAULT_RECIPIENT) -> Review:
        """What waits for the weekly review."""
        person = self._registry.recipient(recipient)
        return (await self._call(lambda turn: review.read_review(turn, person, on_its_way=True)))[0]

    async def send_review(self, *, recipient: str = DEFAULT_RECIPIENT) -> str | None:
        """Send it now. Returns the message's id, or None if there is nothing to send."""
        person = self._registry.recipient(recipient)

        async def send(turn: Turn) -> str | None:
            await turn.tx.fetch(RecipientRow, Q.LOCK_RECIPIENTS, ids=[person.name])
            return await review.send_review(turn, person)

        return await self._call(send, "sending")

    async def retry(self, message: str | None = None, *, recipient: str = DEFAULT_RECIPIENT) -> int:
        """Try now what waits or failed for good. Returns how many failed deliveries were queued again."""
        person = self._registry.recipient(recipient)
        return await self._call(lambda turn: receipts.retry_failed(turn, person, message), "sending")

    async def snooze(self, duration: Duration = "1h", *, recipient: str = DEFAULT_RECIPIENT) -> datetime:
        """Hold all but alarms for so long. Returns the end; a duration of 0 ends a snooze."""
        until = self._resources.clock.now().timestamp() + values.seconds(duration, "a snooze")
        await self._adjust(
            recipient, lambda state: setattr(state, "snoozed_until", until), JournalKind.SNOOZED, until=until
        )
        return datetime.fromtimestamp(until, self._registry.recipient(recipient).zone)

    async def mute(
        self, topic: str, *, duration: Duration | None = None, recipient: str = DEFAULT_RECIPIENT
    ) -> None:
        """Send a topic to the review, for so long or until it is unmuted. Alarms still pass."""
        now, key = self._resources.clock.now().timestamp(), values.label(topic, "topic").casefold()
        until = None if duration is None else now + values.seconds(duration, "duration", positive=True)

        def mute(state: Attention) -> None:
            state.muted = {old: end for old, end in state.muted.items() if end is None or end > now} | {
                key: until
            }
            if len(state.muted) > _MOST_MUTED:
                raise ConfigError(f"at most {_MOST_MUTED} topics can be muted; unmute one first")

        await self._adjust(recipient, mute, JournalKind.TOPIC_MUTED, topic=topic, until=until)

    async def unmute(self, topic: str, *, recipient: str = DEFAULT_RECIPIENT) -> None:
        key = values.label(topic, "topic").casefold()

        def unmute(state: Attention) -> None:
            if key not in state.muted:
                raise NotFound(
                    f"the topic {topic!r} is not muted. Muted: {', '.join(state.muted) or 'none'}."
                )
            del state.muted[key]

        await self._adjust(recipient, unmute, JournalKind.TOPIC_UNMUTED, topic=topic)

    async def resolve(self, matter: str, *, recipient: str = DEFAULT_RECIPIENT) -> int:
        """End a matter, named by its topic or by a nudge's or message's id. Returns how many nudges that was.

        News of it is then no repeat, and what is held about it goes to the review.
        """
        person, matter = self._registry.recipient(recipient), values.label(matter, "topic")

        async def resolve(turn: Turn) -> int:
            await turn.tx.fetch(RecipientRow, Q.LOCK_RECIPIENTS, ids=[person.name])
            low, high = matters_of(person.name)
            nudges = await turn.tx.fetch(NudgeRow, Q.NUDGES_IN_PLAY, low=low, high=high, name=matter)
            for nudge in nudges:
                nudge.matter = None
                if nudge.state == NudgeState.HELD:
                    nudge.state, nudge.rule = NudgeState.REVIEW, "resolved"
                turn.note(JournalKind.MATTER_RESOLVED, nudge.agent, nudge.wake_id or nudge.id, nudge=nudge.id)
            turn.tx.put(*nudges)
            return len(nudges)

        return await self._call(resolve)

    async def _adjust(
        self, recipient: str, change: Callable[[Attention], None], kind: JournalKind, **detail: object
    ) -> None:
        name = self._registry.recipient(recipient).name

        async def adjust(turn: Turn) -> None:
            [row] = await turn.tx.fetch(RecipientRow, Q.LOCK_RECIPIENTS, ids=[name])
            change(state := read_attention(row.attention))
            row.attention, row.release_at = to_json(state), row.release_at and turn.now
            turn.tx.put(row)
            turn.note(kind, None, None, recipient=name, **detail)
            turn.poke(Stage.RELEASE)
            turn.tx.run(Q.ROUSE_RESTING_OUTLETS, recipient=name, now=turn.now)
            turn.poke(Stage.OUTBOX)

        await self._call(adjust)
