"""Fetches a bot's updates, and confirms each only when it has been dealt with."""

import math
import time
from collections.abc import Sequence
from typing import Any

import anyio

from reactor.errors import SinkError
from reactor.sinks.telegram.bot import Bot, Refused
from reactor.sinks.telegram.rivals import Rivals

Update = dict[str, Any]

LONG_POLL = 25
QUICKEST_POLL = 0.5
_NEEDED = ("message", "edited_message", "callback_query")
_USUAL = (
    *_NEEDED,
    *("channel_post", "edited_channel_post", "inline_query", "chosen_inline_result", "shipping_query"),
    *("pre_checkout_query", "poll", "poll_answer", "my_chat_member", "chat_join_request"),
    *("business_connection", "business_message", "edited_business_message", "deleted_business_messages"),
    *("purchased_paid_media", "chat_boost", "removed_chat_boost"),
)
"""What a bot gets by default."""


class Poller:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._rivals = Rivals(bot)
        self._done: set[int] = set()
        """The updates that have been dealt with, and that Telegram may still hold."""

    @property
    def is_alone(self) -> bool:
        return self._rivals.are_absent

    async def fetch(self, wait: int) -> list[Update]:
        """Return the updates that are not done, in order. Raises `Conflict` while the bot is another program's."""
        await self._rivals.give_way()
        began = time.monotonic()
        updates = await self._poll_past_lone_conflict(wait)
        # An offset is used once: after an idle week the ids start anywhere, and an old one would hide them.
        self._done &= {update["update_id"] for update in updates}
        if not (new := [update for update in updates if update["update_id"] not in self._done]):
            # It may have answered at once.
            await anyio.sleep(max(0, began + QUICKEST_POLL - time.monotonic()))
        return new

    def done(self, update: Update) -> None:
        """Let a later poll confirm this update, and so all before it."""
        self._done.add(update["update_id"])

    async def _poll_past_lone_conflict(self, wait: int) -> list[Update]:
        while True:
            try:
                return await self._poll(wait)
            except SinkError as error:
                if not (isinstance(error, Refused) and error.status == 409):
                    self._rivals.start_over()
                    raise
                self._rivals.note(error)
            await anyio.sleep(QUICKEST_POLL)

    async def _poll(self, wait: int) -> list[Update]:
        arguments: dict[str, Any]
        if trial := self._rivals.trial_left:
            arguments = {"timeout": min(wait, math.ceil(trial))}
        else:
            arguments = {
                "timeout": wait,
                "offset": max(self._done) + 1 if self._done else None,
                "allowed_updates": _widened(self._rivals.allowed_updates),
            }
        updates: list[Update] = await self._bot.call("getUpdates", patience=wait + 15, **arguments)
        self._rivals.allowed_updates = arguments.get("allowed_updates") or self._rivals.allowed_updates
        return updates


def _widened(allowed: Sequence[str]) -> list[str] | None:
    """Add the kinds of update that we need. None is taken away, since Telegram keeps the choice for any program."""
    if set(_NEEDED) <= set(allowed):
        return None
    return list(dict.fromkeys([*(allowed or _USUAL), *_NEEDED]))
