"""Ratings, and what can be learnt from them."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

import anyio.to_thread

from reactor import values
from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.agents.registry import HostedRecipient
from reactor.commands.attention import Attending
from reactor.commands.safety import Safety
from reactor.delivery import buttons
from reactor.errors import ConfigError, NotFound
from reactor.kernel.turn import Turn
from reactor.learning import ratings
from reactor.learning.ratings import Rated
from reactor.store.query_names import Q
from reactor.store.rows import ApprovalState, MessageRow, NudgeRow
from reactor.text import clip, one_line

if TYPE_CHECKING:
    from reactor.learning.advice import Calibration
    from reactor.reports.figures import Report

_UNKNOWN_BUTTON = "This button no longer works."
_LONGEST_ANSWER = 180


class Learning(Attending, Safety):
    async def rate(self, id: str, verdict: str, *, recipient: str = DEFAULT_RECIPIENT) -> list[Rated]:
        """Say whether it was "useful", "noise" or "late". Returns the nudges that were rated.

        `id` is a message's, nudge's, wake's or event's, or its start; "last" is the latest message.
        """
        person, verdict = self._registry.recipient(recipient), ratings.read_verdict(verdict)

        async def rate(turn: Turn) -> list[Rated]:
            return await ratings.rate(turn, person, await _identify(turn, person, id), verdict)

        return await self._call(rate)

    async def unrated(self, *, limit: int = 50, recipient: str = DEFAULT_RECIPIENT) -> list[Rated]:
        """What was sent or kept for the review and has no verdict yet, the newest first."""
        person, most = self._registry.recipient(recipient), values.whole(limit, "limit", 1, 10_000)

        async def unrated(turn: Turn) -> list[Rated]:
            nudges = await turn.tx.fetch(NudgeRow, Q.UNRATED_NUDGES, recipient=person.name, most=most)
            return await ratings.shown(turn, person, nudges)

        return await self._call(unrated)

    async def _to_rate(self, id: str, *, recipient: str = DEFAULT_RECIPIENT) -> tuple[str, list[Rated]]:
        """With the whole id, so that a message that arrives while a person reads does not get their verdict."""
        person = self._registry.recipient(recipient)

        async def show(turn: Turn) -> tuple[str, list[Rated]]:
            whole = await _identify(turn, person, id)
            return whole, await ratings.shown(turn, person, await ratings.nudges_of(turn, person, whole))

        return await self._call(show)

    async def miss(self, text: str, *, agent: str | None = None, recipient: str | None = None) -> str:
        """Record what should have been said and was not. A person's only agent need not be named."""
        if agent is None:
            person = self._registry.recipient(DEFAULT_RECIPIENT if recipient is None else recipient)
            theirs = [each.name for each in self._registry.agents.values() if each.recipient is person]
            agent = theirs[0] if len(theirs) == 1 else None
        else:
            person = self._registry.agent(agent).recipient
        if recipient not in (None, person.name):
            raise ConfigError(f"the agent {agent!r} speaks to {person.name!r}, not to {recipient!r}")
        return await self._call(partial(ratings.record_miss, person=person, agent=agent, text=text))

    async def report(self, *, agent: str | None = None, days: int = 14) -> "Report":
        """A row a day up to today, with totals, precision, recall and the silence ratio."""
        from reactor.reports.figures import read_report

        now = self._resources.clock.now().astimezone(self._zone)
        return await self._call(lambda turn: read_report(turn.tx, now, agent=agent, days=days))

    async def calibrate(self, *, days: int = 90, recipient: str = DEFAULT_RECIPIENT) -> "Calibration":
        """What other settings would have made of the rated history. It changes nothing."""
        from reactor.learning.advice import advise
        from reactor.learning.replay import read_history

        person, now = self._registry.recipient(recipient), self._resources.clock.now().timestamp()
        history = await self._call(lambda turn: read_history(turn.tx, person.name, now, days))
        return await anyio.to_thread.run_sync(advise, history, person)

    async def press(self, data: str, *, recipient: str = DEFAULT_RECIPIENT) -> str:
        """Act on a button under one of this person's messages. Returns a short answer to show, whatever the data."""
        person = self._registry.recipient(recipient)
        if (pressed := buttons.read_press(data)) is None:
            return _UNKNOWN_BUTTON
        action, id = pressed
        for message in await self._call(lambda turn: turn.tx.fetch(MessageRow, Q.MESSAGES, ids=[id])):
            if message.recipient == person.name and buttons.BUTTONS[action].suits(
                message.kind, message.topic
            ):
                try:
                    return clip(await _PRESSES[action](self, message), _LONGEST_ANSWER)
                except (ConfigError, NotFound) as error:
                    return clip(f"Not done: {error}", _LONGEST_ANSWER)
        return _UNKNOWN_BUTTON


async def _identify(turn: Turn, person: HostedRecipient, given: str) -> str:
    from reactor.reports.lookup import identify

    if given != "last":
        id = await identify(turn.tx, str(given))
        return str(await turn.tx.value(Q.WAKE_OF_EVENT, id=id)) if id[0] == "e" else id
    if last := await turn.tx.value(Q.LAST_MESSAGE_TO_RATE, recipient=person.name):
        return str(last)
    raise NotFound("no message has been sent yet")


async def _press_verdict(verdict: str, app: Learning, message: MessageRow) -> str:
    await app.rate(message.id, verdict, recipient=message.recipient)
    return f"Rated: {ratings.VERDICTS[verdict]}."


async def _press_snooze(app: Learning, message: MessageRow) -> str:
    return f"Snoozed until {await app.snooze('1h', recipient=message.recipient):%H:%M}. Alarms still pass."


async def _press_mute(app: Learning, message: MessageRow) -> str:
    await app.mute(topic := message.topic or "", recipient=message.recipient)
    return f'Muted "{one_line(topic, 40)}": it goes to the weekly review. Alarms still pass.'


async def _press_answer(state: ApprovalState, app: Learning, message: MessageRow) -> str:
    """A request's message has the request's id as its topic."""
    return f"{state.capitalize()}: {(await app._answer(message.topic or '', state)).tool}."


# One for each of buttons.BUTTONS.
_PRESSES: dict[str, Callable[[Learning, MessageRow], Awaitable[str]]] = {
    **{verdict: partial(_press_verdict, verdict) for verdict in ratings.VERDICTS},
    "snooze": _press_snooze,
    "mute": _press_mute,
    "approve": partial(_press_answer, ApprovalState.APPROVED),
    "reject": partial(_press_answer, ApprovalState.REJECTED),
}
