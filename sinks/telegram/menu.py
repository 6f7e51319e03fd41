"""Telegram's menu of commands. It is set for each of our chats, so the bot's general menu stays as it is."""

import math
import time
from collections.abc import Iterator

from reactor.sinks.telegram.bot import Bot
from reactor.sinks.telegram.messages import Places
from reactor.text import clip

Scope = tuple[int | str, int | None]
"""A chat, and in a group the one member who sees the menu."""

_AT_ONCE = 10
_AGAIN_AFTER = 600
_LONGEST_DESCRIPTION = 256


class Menu:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._offered: set[Scope] = set()
        self._failed_at: dict[Scope, float] = {}

    async def offer(self, places: Places) -> bool:
        """Set the menu in a few chats that lack it, so that polling is not held up. Returns whether more wait."""
        due = [scope for scope in dict.fromkeys(_scopes(places)) if self._is_due(scope)]
        for scope in due[:_AT_ONCE]:
            commands = [
                {"command": name, "description": clip(about, _LONGEST_DESCRIPTION)}
                for name, about in places[0][0].ears.menu()
            ]
            if not await self._bot.try_call("setMyCommands", commands=commands, scope=_spelled(scope)):
                self._failed_at[scope] = time.monotonic()
                return False
            self._offered.add(scope)
        return len(due) > _AT_ONCE

    async def withdraw(self) -> None:
        """Take our menus away, since in those chats they hide that of the program that has the bot."""
        while self._offered:
            await self._bot.try_call("deleteMyCommands", scope=_spelled(self._offered.pop()))

    def _is_due(self, scope: Scope) -> bool:
        rested = time.monotonic() - self._failed_at.get(scope, -math.inf) > _AGAIN_AFTER
        return rested and scope not in self._offered


def _scopes(places: Places) -> Iterator[Scope]:
    for _, chat in places:
        yield from ((chat.id, None if chat.is_private else user) for user in sorted(chat.allowed))


def _spelled(scope: Scope) -> dict[str, int | str]:
    chat_id, user_id = scope
    if user_id is None:
        return {"type": "chat", "chat_id": chat_id}
    return {"type": "chat_member", "chat_id": chat_id, "user_id": user_id}
