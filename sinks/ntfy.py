"""Publishes messages to an ntfy topic."""

from functools import partial
from typing import Unpack

import msgspec

from reactor.errors import SinkError
from reactor.model.records import Message
from reactor.sinks import http, payload
from reactor.sinks.options import Routed, SinkOptions
from reactor.sinks.split import Parts
from reactor.system.http import bearer
from reactor.values import Address, Secret

# Past 4,096 bytes a message becomes an attachment. Counting it as JSON keeps the request small too.
_MOST_BYTES = 4000


class Ntfy(Routed):
    def __init__(
        self,
        topic: Address,
        *,
        token: Secret | None = None,
        base_url: str = "https://ntfy.sh",
        **options: Unpack[SinkOptions],
    ) -> None:
        super().__init__(**options)
        complaint = "topic must be 1 to 64 letters, digits, - or _; the server's address goes into base_url"
        self._topic = http.secret_like(topic, r"[-_A-Za-z0-9]{1,64}", complaint)
        self._token = ""
        if token is not None:
            self._token = http.secret_like(token, r"[!-~]+", 'token must be one word, such as "tk_…"')
        self._url = http.base_address(base_url) + "/"
        self._destination = self._url, self._topic
        self._parts = Parts(_MOST_BYTES, lambda text: len(msgspec.json.encode(text)))

    async def send(self, message: Message) -> None:
        await self._parts.send(message, partial(self._publish, message))

    async def _publish(self, message: Message, text: str, number: int, total: int) -> None:
        title = payload.title(message) + (f" ({number}/{total})" if total > 1 else "")
        body = {"topic": self._topic, "title": title, "message": text, "priority": message.urgency}
        result = await http.post("ntfy", self._url, msgspec.json.encode(body), bearer(self._token))
        if not result.ok:
            reason = f"ntfy answered {http.spell_status(result.status)}"
            if said := result.quote("error", self._topic, self._token):
                reason += f": {said}"
            if result.status in (401, 403):
                reason += ". Check the token, and that it may write to the topic."
            raise SinkError(reason, permanent=http.is_final(result.status), retry_after=result.retry_after)
