"""Acts on a pressed button, and shows the result."""

from collections.abc import Mapping
from typing import Any

from reactor.delivery import buttons
from reactor.delivery.inbound import press_among
from reactor.sinks.telegram.bot import Bot
from reactor.sinks.telegram.chat import NO_PREVIEW
from reactor.sinks.telegram.formatted import between
from reactor.sinks.telegram.messages import Places
from reactor.sinks.telegram.results import Shown, shown_in
from reactor.sinks.telegram.updates import Post, Press, read

_LONGEST_ANSWER = 200
_MOST_REMEMBERED = 100
_NOT_RECORDED = "That was not recorded yet. If the message does not change, please try again."


class Presses:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._shown: dict[str, Shown] = {}
        """The messages edited last. A press that follows quickly on another still carries the old text."""

    async def hear(self, fields: Mapping[str, Any], places: Places) -> bool:
        """Act on a press and answer it. Returns whether it was made in one of our chats."""
        if (press := read(Press, fields)) is None:
            return False
        if not (here := [(seat, chat) for seat, chat in places if chat.may_have_sent(press.message)]):
            return False
        if not (seats := [seat for seat, chat in here if press.user.id in chat.allowed]):
            refusal = f"You may not use these buttons. Your id, {press.user.id}, is not in allowed_users."
            await self._answer(press, refusal)
            return True
        try:
            result = await press_among(seats, press.data, press.id)
        except Exception:
            await self._answer(press, _NOT_RECORDED)
            raise
        await self._answer(press, result)
        if result != buttons.UNKNOWN and not press.message.is_inaccessible:
            await self._show(press, result)
        return True

    async def _answer(self, press: Press, text: str) -> None:
        text = between(text, 0, _LONGEST_ANSWER)
        await self._bot.try_call("answerCallbackQuery", callback_query_id=press.id, text=text)

    async def _show(self, press: Press, result: str) -> None:
        ref = self._bot.ref(press.message.chat.id, press.message.message_id)
        before = self._shown.get(ref) or shown_in(press.message)
        if before.results and not before.offers(press.data):  # a double tap must not replace its first result
            return
        if (after := before.after(press.data, result)) != before and await self._edit(press.message, after):
            self._shown[ref] = after
            if len(self._shown) > _MOST_REMEMBERED:
                del self._shown[next(iter(self._shown))]

    async def _edit(self, post: Post, shown: Shown) -> bool:
        """Edit a message, and return whether its text changed. Failing that, only its buttons do."""
        edit = {
            "chat_id": post.chat.id,
            "message_id": post.message_id,
            "reply_markup": {"inline_keyboard": shown.keyboard},
        }
        if (whole := shown.whole()) and await self._bot.try_call(
            "editMessageText",
            text=whole.text,
            entities=whole.entities,
            link_preview_options=NO_PREVIEW,
            **edit,
        ):
            return True
        if post.reply_markup and post.reply_markup.inline_keyboard != shown.keyboard:
            await self._bot.try_call("editMessageReplyMarkup", **edit)
        return False
