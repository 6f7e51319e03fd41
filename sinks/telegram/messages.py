"""Hands what the allowed people write to the reactor."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from reactor.delivery.inbound import Seat
from reactor.sinks.telegram import reading
from reactor.sinks.telegram.bot import Bot
from reactor.sinks.telegram.chat import Chat
from reactor.sinks.telegram.updates import Post, read

Places = Sequence[tuple[Seat, Chat]]

_ATTACHMENTS = {
    *("animation", "audio", "contact", "document", "location", "photo"),
    *("poll", "sticker", "story", "video", "video_note", "voice"),
}
_ONLY_TEXT = "I can only read text. Please type it."
_EDITED = "I do not follow edits. If it matters, please send it as a new message."
_NOT_TAKEN = "I could not take this message. Please try again."


class Messages:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._remarked: deque[tuple[object, ...]] = deque(maxlen=200)
        """What has had a remark, so that an album or a series of edits gets only one."""

    async def hear(self, fields: Mapping[str, Any], places: Places) -> bool:
        """Hand a message over, and return whether it was for us."""
        if (post := read(Post, fields)) is None:
            return False
        _follow_move(post, places)
        if not (seats := _seats(post, places)) or (username := await self._name_if_addressed(post)) is None:
            return False
        if post.body.strip():
            await seats[0].ears.hear(reading.words_in(post, self._bot, username, time.time()), seats)
            self._remarked.append(_subject(post, _ONLY_TEXT))  # one caption speaks for its whole album
            return True
        if is_unreadable := any(fields.get(kind) is not None for kind in _ATTACHMENTS):
            await self._remark(post, _ONLY_TEXT)
        return is_unreadable

    async def note_edit(self, fields: Mapping[str, Any], places: Places) -> None:
        """Say that an edit is not acted on. The first words have been, and a second hearing would do things twice."""
        post = read(Post, fields)
        if post and post.body and _seats(post, places) and await self._name_if_addressed(post) is not None:
            await self._remark(post, _EDITED)

    async def note_loss(self, fields: Mapping[str, Any], places: Places) -> None:
        if (post := read(Post, fields)) and _seats(post, places):
            await self._remark(post, _NOT_TAKEN)

    async def _name_if_addressed(self, post: Post) -> str | None:
        """Return the bot's name, or "" if the message needs none, or None if it is meant for someone else."""
        username = await self._bot.username() if reading.names_someone(post) else ""
        return username if reading.is_for_bot(post, self._bot.id, username) else None

    async def _remark(self, post: Post, text: str) -> None:
        if (subject := _subject(post, text)) in self._remarked:
            return
        self._remarked.append(subject)
        await self._bot.try_call(
            "sendMessage",
            chat_id=post.chat.id,
            message_thread_id=post.topic,
            text=text,
            reply_parameters={"message_id": post.message_id, "allow_sending_without_reply": True},
        )


def _subject(post: Post, remark: str) -> tuple[object, ...]:
    return post.chat.id, post.media_group_id or post.message_id, remark


def _seats(post: Post, places: Places) -> list[Seat]:
    """Return the seats that hear a message. One that names its topic has it alone."""
    hearing = [(seat, chat) for seat, chat in places if chat.hears(post)]
    return [seat for seat, chat in hearing if chat.topic == post.topic] or [seat for seat, _ in hearing]


def _follow_move(post: Post, places: Places) -> None:
    if post.migrate_to_chat_id:
        for _, chat in places:
            if chat.is_chat_of(post):
                chat.move_to(post.migrate_to_chat_id)
