"""The secret and the signature of Standard Webhooks, for the sink that signs and the hook that verifies."""

import base64
import hmac
import re


def read_key(secret: str) -> bytes | None:
    """The key in a secret, or None if it is not base64. The prefix and the padding may be left out."""
    text = secret.strip().removeprefix("whsec_").rstrip("=")
    if not re.fullmatch(r"[A-Za-z0-9+/]+", text) or len(text) % 4 == 1:
        return None
    return base64.b64decode(text + "==")


def sign(key: bytes, message_id: str, timestamp: str, body: bytes) -> str:
    signed = f"{message_id}.{timestamp}.".encode(errors="surrogateescape") + body
    return "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
