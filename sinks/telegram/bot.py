"""Calls to Telegram's Bot API. The token is part of every address, so no address is ever shown."""

import hashlib
import logging
from typing import Any

import msgspec

from reactor.errors import SinkError
from reactor.sinks import http

_BRIEFLY = 10
_FIXES = {
    "unauthorized": "Check the token with @BotFather.",
    "chat not found": "Check chat_id, and write to the bot first.",
    "thread not found": "Check thread_id.",
    "forbidden": "Start or unblock the bot, or add it to the group again.",
}

log = logging.getLogger("reactor")


class Refused(SinkError):
    """Telegram itself has answered with an error."""

    def __init__(self, status: int, said: str, retry_after: float | None) -> None:
        fix = next((f". {fix}" for words, fix in _FIXES.items() if words in said.lower()), "")
        reason = f"Telegram answered {status}: {said.rstrip('.') or http.spell_status(status)}{fix}"
        super().__init__(reason, permanent=http.is_final(status), retry_after=retry_after)
        self.status, self.said = status, said.lower()


class Migrated(SinkError):
    def __init__(self, chat_id: int) -> None:
        super().__init__(f"the Telegram chat has moved to {chat_id}")
        self.chat_id = chat_id


class Bot:
    def __init__(self, token: str, base_url: str) -> None:
        complaint = "token must be as @BotFather gives it: digits, a colon, and then letters and digits"
        token = http.secret_like(token, r"(bot)?[0-9]{1,20}:[-_A-Za-z0-9]+", complaint).removeprefix("bot")
        self._url = f"{http.base_address(base_url)}/bot{token}/"
        self._secrets = token, token.partition(":")[2]
        self._username: str | None = None
        self.id = int(token.partition(":")[0])
        self.fingerprint = hashlib.sha256(self._url.encode()).hexdigest()[:12]

    async def call(self, method: str, *, patience: float = 30, **arguments: Any) -> Any:
        body = msgspec.json.encode({name: value for name, value in arguments.items() if value is not None})
        result = await http.post("Telegram", self._url + method, body, patience=patience)
        if result.ok and result.fields.get("ok") is True:
            return result.fields.get("result")
        raise self._refusal(result)

    def _refusal(self, result: http.HttpResult) -> SinkError:
        if result.fields.get("ok") is not False:
            status = http.spell_status(result.status)
            reason = f"something other than Telegram answered {status}; check base_url and any proxy"
            return SinkError(reason, retry_after=result.retry_after)
        details = result.fields.get("parameters")
        details = details if isinstance(details, dict) else {}
        if isinstance(moved := details.get("migrate_to_chat_id"), int):
            return Migrated(moved)
        said, wait = result.quote("description", *self._secrets), details.get("retry_after")
        return Refused(result.status, said, wait if isinstance(wait, int | float) else result.retry_after)

    async def try_call(self, method: str, **arguments: Any) -> Any:
        """Make a call that nothing depends on. Returns None if it fails."""
        try:
            return await self.call(method, patience=_BRIEFLY, **arguments)
        except SinkError as error:
            log.debug("%s failed: %s", method, error)
            return None

    async def username(self) -> str:
        """Return the bot's name, in lower case and without the @."""
        if self._username is None:
            self._username = str((await self.call("getMe", patience=_BRIEFLY))["username"]).lower()
        return self._username

    def ref(self, chat_id: int | str, message_id: int) -> str:
        """Name a message. Its number counts within one chat, and the name outlasts a change of token."""
        return f"telegram:{self.id}:{chat_id}:{message_id}"
