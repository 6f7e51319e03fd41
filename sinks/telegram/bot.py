"""Calls to Telegram's Bot API. The token is part of every address, so no address is ever shown."""

import hashlib
import time
from typing import Any

import anyio
import msgspec

from reactor.errors import SinkError
from reactor.sinks import http

_LONG_POLL = 25
_QUICKEST_POLL = 0.5
_FIXES = {
    "unauthorized": "Check the token with @BotFather.",
    "chat not found": "Check chat_id, and write to the bot first.",
    "thread not found": "Check thread_id.",
    "forbidden": "Start or unblock the bot, or add it to the group again.",
    "conflict": "Another program takes this bot's updates: stop it, or turn poll off.",
}


class Migrated(SinkError):
    def __init__(self, chat_id: int) -> None:
        super().__init__(f"the Telegram chat has moved to {chat_id}")
        self.chat_id = chat_id


class Bot:
    def __init__(self, token: str, base_url: str) -> None:
        complaint = "token must be as @BotFather gives it: digits, a colon, and then letters and digits"
        token = http.secret_like(token, r"(bot)?[0-9]+:[-_A-Za-z0-9]+", complaint).removeprefix("bot")
        self._url = f"{http.base_address(base_url)}/bot{token}/"
        self._secrets = token, token.partition(":")[2]
        self._offset: int | None = None
        self.fingerprint = hashlib.sha256(self._url.encode()).hexdigest()[:12]

    async def call(self, method: str, *, patience: float = 30, **arguments: Any) -> Any:
        body = msgspec.json.encode({name: value for name, value in arguments.items() if value is not None})
        result = await http.post("Telegram", self._url + method, body, patience=patience)
        if result.ok and result.fields.get("ok") is True:
            return result.fields.get("result")
        raise self._refusal(result)

    def _refusal(self, result: http.HttpResult) -> SinkError:
        status = http.spell_status(result.status)
        if result.fields.get("ok") is not False:
            reason = f"something other than Telegram answered {status}; check base_url and any proxy"
            return SinkError(reason, retry_after=result.retry_after)
        details = result.fields.get("parameters")
        details = details if isinstance(details, dict) else {}
        if isinstance(moved := details.get("migrate_to_chat_id"), int):
            return Migrated(moved)
        said, wait = result.quote("description", *self._secrets), details.get("retry_after")
        fix = next((f". {fix}" for words, fix in _FIXES.items() if words in said.lower()), "")
        return SinkError(
            f"Telegram answered {result.status}: {said.rstrip('.') or status}{fix}",
            permanent=http.is_final(result.status),
            retry_after=wait if isinstance(wait, int | float) else result.retry_after,
        )

    async def next_updates(self) -> list[dict[str, Any]]:
        """One long poll. Asking again confirms what it returned."""
        began = time.monotonic()
        updates: list[dict[str, Any]] = await self.call(
            "getUpdates",
            patience=_LONG_POLL + 15,
            offset=self._offset,
            timeout=_LONG_POLL,
            # Telegram keeps this choice. Without messages, nobody could look up a chat id afterwards.
            allowed_updates=["callback_query", "message"],
        )
        # An offset is used once: after an idle week the ids start anywhere, and an old one would hide them.
        self._offset = max(update["update_id"] for update in updates) + 1 if updates else None
        if not updates:  # a server that does not hold the request must not be asked without pause
            await anyio.sleep(max(0, began + _QUICKEST_POLL - time.monotonic()))
        return updates
