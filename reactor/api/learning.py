"""Ratings, and what can be learnt from them."""

from collections.abc import Awaitable, Callable
from functools import partial

from reactor import values
from reactor.agent import DEFAULT_RECIPIENT
from reactor.api.attention import Attending
from reactor.attention import buttons, ratings
from reactor.errors import ConfigError, NotFound
from reactor.rows import MessageRow

_UNKNOWN_BUTTON = "This button no longer works."
_LONGEST_ANSWER = 180


class Learning(Attending):
    async def press(self, data: str, *, recipient: str = DEFAULT_RECIPIENT) -> str:
        """Act on a button under one of this person's messages. Returns a short answer to show, whatever the data."""
        person = self._roster.recipient(recipient)
        if (pressed := buttons.read_press(data)) is None:
            return _UNKNOWN_BUTTON
        action, id = pressed
        for message in await self._call(lambda turn: turn.tx.fetch(MessageRow, "messages", ids=[id])):
            if message.recipient == person.name and buttons.BUTTONS[action].suits(
                message.kind, message.topic
            ):
                try:
                    return values.clip(await _PRESSES[action](self, message), _LONGEST_ANSWER)
                except (ConfigError, NotFound) as error:
                    return values.clip(f"Not done: {error}", _LONGEST_ANSWER)
        return _UNKNOWN_BUTTON


async def _press_verdict(verdict: str, app: Learning, message: MessageRow) -> str:
    person = app._roster.recipient(message.recipient)
    await app._call(lambda turn: ratings.rate(turn, person, message.id, verdict))
    return f"Rated: {ratings.VERDICTS[verdict]}."


async def _press_snooze(app: Learning, message: MessageRow) -> str:
    return f"Snoozed until {await app.snooze('1h', recipient=message.recipient):%H:%M}. Alarms still pass."


async def _press_mute(app: Learning, message: MessageRow) -> str:
    await app.mute(topic := message.topic or "", recipient=message.recipient)
    return f'Muted "{values.one_line(topic, 40)}": it goes to the weekly review. Alarms still pass.'


# One for each of buttons.BUTTONS.
_PRESSES: dict[str, Callable[[Learning, MessageRow], Awaitable[str]]] = {
    **{verdict: partial(_press_verdict, verdict) for verdict in ratings.VERDICTS},
    "snooze": _press_snooze,
    "mute": _press_mute,
}
