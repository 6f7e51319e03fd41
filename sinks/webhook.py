"""Posts messages as JSON, signed as Standard Webhooks."""

import base64
import hmac
import json
import time
from typing import Unpack

from reactor.errors import SinkError
from reactor.model.records import Message
from reactor.sinks import http, payload
from reactor.sinks.options import Routed, SinkOptions
from reactor.values import Address, Secret

_SECRET = r"(whsec_)?(?=[A-Za-z0-9+/]{2})([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2,3}={0,2})?"


class Webhook(Routed):
    def __init__(self, url: Address, *, secret: Secret, **options: Unpack[SinkOptions]) -> None:
        super().__init__(**options)
        self._url = http.http_address(url, "url")
        secret = http.secret_like(
            secret,
            _SECRET,
            'secret must be "whsec_" and then base64. Make one with: echo whsec_$(openssl rand -base64 32)',
        )
        self._key = base64.b64decode(secret.removeprefix("whsec_") + "==")

    async def send(self, message: Message) -> None:
        data = payload.record(message)
        body = json.dumps({"type": f"reactor.{message.kind}", "timestamp": data["at"], "data": data}).encode()
        answer = await http.post("the webhook", self._url, body, self._sign(message.id, body))
        if not answer.ok:
            # The body is not quoted: error pages echo the address, in any encoding.
            raise SinkError(
                f"the webhook answered {http.spell_status(answer.status)}",
                # Proxies answer 404 while the receiver behind them restarts.
                permanent=http.is_final(answer.status) and answer.status != 404,
                retry_after=answer.retry_after,
            )

    def _sign(self, message_id: str, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))  # the receiver compares it with a real clock, whichever the reactor has
        digest = hmac.digest(self._key, f"{message_id}.{now}.".encode() + body, "sha256")
        signature = f"v1,{base64.b64encode(digest).decode()}"
        return {"webhook-id": message_id, "webhook-timestamp": now, "webhook-signature": signature}
