"""Sends messages to a Telegram chat, and hears the buttons under them."""

import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Unpack

from reactor import values
from reactor.delivery.buttons import buttons_for, read_press
from reactor.delivery.inbound import Seat, press_among
from reactor.errors import ConfigError, ReactorError, SinkError, describe, log_if_unexpected
from reactor.model.records import Message
from reactor.sinks.options import Routed, SinkOptions
from reactor.sinks.split import Parts
from reactor.sinks.telegram.bot import Bot, Migrated
from reactor.sinks.telegram.updates import Origin, Press, press_in
from reactor.values import Secret

_LONGEST_TEXT, _LONGEST_ANSWER = 4096, 200

log = logging.getLogger("reactor")


class Telegram(Routed):
    def __init__(
        self,
        token: Secret,
        chat_id: int | str,
        *,
        thread_id: int | None = None,
        allowed_users: Sequence[int] | None = None,
        buttons: bool = True,
        poll: bool = True,
        base_url: str = "https://api.telegram.org",
        **options: Unpack[SinkOptions],
    ) -> None:
        super().__init__(**options)
        self._bot = Bot(token, base_url)
        self._chats = [_chat(chat_id)]
        """Every id that the chat has had, the present one last."""
        self._thread = None if thread_id is None else values.whole(thread_id, "thread_id")
        self._allowed = _users(allowed_users, self._chats[0])
        self._buttons = buttons
        self._parts = Parts(_LONGEST_TEXT, lambda text: len(text.encode("utf-16-le")) // 2)
        self._seats: Sequence[Seat] = ()
        self.poll = poll
        self.channel = f"telegram:{self._bot.fingerprint}"
        self._destination = self.channel, self._chats[0], self._thread

    async def send(self, message: Message) -> None:
        await self._parts.send(message, partial(self._send_part, message))

    async def _send_part(self, message: Message, text: str, number: int, total: int) -> None:
        rows = buttons_for(message) if self._buttons and number == total else []
        keyboard = [[{"text": label, "callback_data": data} for label, data in row] for row in rows]
        send = partial(
            self._bot.call,
            "sendMessage",
            text=text,
            message_thread_id=self._thread,
            link_preview_options={"is_disabled": True},  # a preview would fetch what an agent wrote
            disable_notification=number > 1 or None,
            reply_markup={"inline_keyboard": keyboard} if keyboard else None,
        )
        try:
            await send(chat_id=self._chats[-1])
        except Migrated as moved:
            log.warning(
                "the Telegram chat %s is now a supergroup: set chat_id to %s", self._chats[0], moved.chat_id
            )
            self._chats[1:] = [moved.chat_id]
            await send(chat_id=moved.chat_id)

    async def handle_press(self, callback_query: Mapping[str, Any]) -> bool:
        """Act on a callback_query, as Telegram's JSON has it, for any sink of this bot, and answer it.

        Returns False, and does nothing, if it is from none of their chats or the button is the host's own.
        """
        if not self._seats:
            raise ReactorError("this sink belongs to no reactor yet; give it to one before any press")
        if not isinstance(callback_query, Mapping):
            raise ConfigError("a callback_query must be a dict with Telegram's own keys, such as 'from'")
        return bool(read_press(callback_query.get("data"))) and await self._answer(press_in(callback_query))

    async def _answer(self, press: Press | None) -> bool:
        if press is None or (answer := await self._act_on(press)) is None:
            return False
        with suppress(SinkError):  # the press counts even if it is too late to say so
            text = answer.encode("utf-16-le")[: 2 * _LONGEST_ANSWER].decode("utf-16-le", errors="ignore")
            await self._bot.call("answerCallbackQuery", patience=10, callback_query_id=press.id, text=text)
        return True

    async def _act_on(self, press: Press) -> str | None:
        ours = [(seat, seat.sink) for seat in self._seats if isinstance(seat.sink, Telegram)]
        here = [(seat, sink) for seat, sink in ours if sink._writes_to(press.message)]
        if not here:
            return None
        allowed = [seat for seat, sink in here if press.user.id in sink._allowed]
        if not allowed:
            return f"You may not use these buttons. Your id, {press.user.id}, is not in allowed_users."
        try:
            return await press_among(allowed, press.data)
        except Exception as error:
            log.warning("a press in Telegram was not recorded: %s", describe(error))
            log_if_unexpected(error, "a press in Telegram")
            return "That was not recorded. Please try again."

    def _writes_to(self, origin: Origin) -> bool:
        names = origin.chat.id, f"@{origin.chat.username or ''}".lower()
        return any(name in self._chats for name in names) and origin.may_be_in(self._thread)

    def attach(self, seats: Sequence[Seat]) -> None:
        self._seats = seats

    async def listen(self) -> None:
        for update in await self._bot.next_updates():
            await self._answer(press_in(update.get("callback_query")))


def _chat(chat_id: int | str) -> int | str:
    """The error does not quote it, since it may be the token in the wrong place."""
    text = str(chat_id).strip()
    if re.fullmatch(r"-?[1-9][0-9]{0,17}", text):
        return int(text)
    if re.fullmatch(r"@[A-Za-z0-9_]+", text):
        return text.lower()
    raise ConfigError('chat_id must be a number such as 12345678 or -1001234567890, or a public "@channel"')


def _users(listed: Sequence[int] | None, chat: int | str) -> frozenset[int]:
    if listed is None:  # a private chat has the id of its user; a group's is negative
        return frozenset([chat] if isinstance(chat, int) and chat > 0 else [])
    if isinstance(listed, str | int) or not all(type(user) is int and user > 0 for user in listed):
        raise ConfigError("allowed_users must be a list of numeric user ids, such as [12345678], not names")
    return frozenset(listed)
