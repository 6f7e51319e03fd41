"""Finds what would keep a person from being heard. It never polls, so it is safe beside a running reactor."""

from reactor.sinks.telegram.bot import Bot
from reactor.sinks.telegram.chat import Chat
from reactor.sinks.telegram.rivals import FIX, webhook_info

_NOBODY = (
    "hears nobody, since its chat is a group or a channel",
    "List your id in allowed_users, or set listen = false to only send.",
)
_HOOKED = "hears nothing, since another program has a webhook on its bot", FIX
_PRIVACY = (
    "hears only replies and commands in its group, unless the bot is an admin there",
    "To be heard without replying, turn /setprivacy off with @BotFather, and add the bot to the group again.",
)


async def obstacles(bot: Bot, chat: Chat, *, ask: bool) -> list[tuple[str, str]]:
    if not chat.allowed:
        return [_NOBODY]
    if not ask:
        return []
    if (info := await webhook_info(bot)) and info.url:
        return [_HOOKED]
    me = None if chat.is_private else await bot.try_call("getMe")
    return [_PRIVACY] if me and not me.get("can_read_all_group_messages") else []
