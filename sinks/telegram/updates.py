"""A pressed button, as Telegram describes it."""

from collections.abc import Mapping
from typing import Any

import msgspec


class User(msgspec.Struct):
    id: int


class TelegramChat(msgspec.Struct):
    id: int
    username: str | None = None


class Origin(msgspec.Struct):
    """The message under which the button stands."""

    chat: TelegramChat
    message_thread_id: int | None = None
    date: int | None = None

    def may_be_in(self, thread_id: int | None) -> bool:
        # Of a message that the bot can no longer read, Telegram gives only the chat, and the date 0.
        return self.date == 0 or self.message_thread_id == thread_id


class Press(msgspec.Struct):
    id: str
    user: User = msgspec.field(name="from")
    message: Origin
    data: str


def press_in(callback_query: Mapping[str, Any] | None) -> Press | None:
    """Read a press. None for what cannot be one of our buttons, such as a game's or an inline message's."""
    try:
        return msgspec.convert(callback_query, Press, strict=False)
    except msgspec.ValidationError:
        return None
