"""Whether another program has the bot.

Telegram gives each update to whoever confirms it first, and each poll ends the other program's with a 409. So a
rival is never polled against. It is watched through `getWebhookInfo`, which takes and disturbs nothing.
"""

import math
import time

import msgspec

from reactor.delivery.inbound import Conflict
from reactor.sinks.telegram.bot import Bot, Refused
from reactor.sinks.telegram.updates import read

TRIAL, TRIAL_AFTER_CONFLICT = 3.0, 30.0
"""The seconds that a rival gets to show itself. Until then nothing is confirmed, and no setting is changed."""

_SAME_RIVAL_WITHIN = 600
_BETWEEN_LOOKS = 60
_LOOKS_UNTIL_GONE = 5
FIX = "Give the reactor a bot of its own from @BotFather, or set listen = false to only send."
_POLLED = f"Another program polls this Telegram bot, so the reactor has stopped listening. {FIX}"
_HOOKED = f"Another program has a webhook on this Telegram bot, so the reactor does not listen. {FIX}"


class WebhookInfo(msgspec.Struct):
    url: str = ""
    pending_update_count: int = 0
    allowed_updates: list[str] = []


async def webhook_info(bot: Bot) -> WebhookInfo | None:
    return read(WebhookInfo, await bot.try_call("getWebhookInfo"))


class Rivals:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._trial_ends: float | None = None
        self._conflict_at = -math.inf
        self._polled = self._hooked = False
        self._looks_unfetched = 0
        self.allowed_updates: list[str] = []
        """The kinds of update that the bot is known to get. Empty if Telegram names none."""

    @property
    def trial_left(self) -> float:
        return TRIAL if self._trial_ends is None else max(0, self._trial_ends - time.monotonic())

    @property
    def are_absent(self) -> bool:
        """Whether a trial has passed with no sign of one."""
        return self._trial_ends is not None and not self.trial_left

    def start_over(self) -> None:
        """Have a new trial after a failed poll, since another program may have come while we were cut off."""
        if self.trial_left <= TRIAL:
            self._trial_ends = None

    async def give_way(self) -> None:
        """Raise `Conflict` if the bot is another program's. Otherwise a trial begins, unless there has been one."""
        if self._trial_ends is not None:
            return
        info = await webhook_info(self._bot)
        self._hooked = bool(info.url) if info else self._hooked
        if self._hooked:
            raise Conflict(_HOOKED)
        if self._polled and not self._has_left(info):
            raise Conflict(_POLLED, retry_after=_BETWEEN_LOOKS)
        self._trial_ends = time.monotonic() + (TRIAL_AFTER_CONFLICT if self._polled else TRIAL)
        self._polled, self.allowed_updates = False, info.allowed_updates if info else []

    def _has_left(self, info: WebhookInfo | None) -> bool:
        """Whether updates have lain unfetched for minutes, which no running rival would allow."""
        self._looks_unfetched = self._looks_unfetched + 1 if info and info.pending_update_count else 0
        return self._looks_unfetched >= _LOOKS_UNTIL_GONE

    def note(self, conflict: Refused) -> None:
        """Take note of a 409, and raise `Conflict` unless it is a lone one, as from a look with curl."""
        now, before = time.monotonic(), self._conflict_at
        self._trial_ends = None
        if "webhook" in conflict.said:
            raise Conflict(_HOOKED)
        self._conflict_at = now
        if now - before < _SAME_RIVAL_WITHIN:
            self._polled, self._looks_unfetched = True, 0
            raise Conflict(_POLLED, retry_after=_BETWEEN_LOOKS)
        self._trial_ends = now + TRIAL_AFTER_CONFLICT
