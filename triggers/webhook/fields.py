"""Finds an event's text, urgency, topic and key in what a sender wrote."""

import hashlib
import json
import re
from datetime import UTC, datetime
from typing import Any

from reactor.errors import ConfigError
from reactor.model.records import ALARM
from reactor.model.when import When, read_limits
from reactor.triggers.webhook.request import Headers, Refused

_URGENCIES = {
    word: level
    for level, words in {
        5: "critical crit emergency fatal disaster page urgent",
        4: "error high major",
        3: "warning warn medium normal",
        2: "info low minor notice",
        1: "debug none",
    }.items()
    for word in (*words.split(), str(level), f"{level}.0")
}
_DELIVERY_HEADERS = ("Idempotency-Key", "webhook-id", "X-GitHub-Delivery")
_LONGEST_LABEL = 200


def scalar(value: Any) -> str:
    """Text or a number as text, and anything else as nothing."""
    return str(value).strip() if type(value) in (str, int, float) else ""


def urgency(value: Any) -> int | None:
    return _URGENCIES.get(scalar(value).lower())


def label(value: Any) -> str | None:
    """A topic or key that the core takes. Where it has to be changed, a hash keeps different ones apart."""
    text = scalar(value)
    if len(text) <= _LONGEST_LABEL and text.isprintable():
        return text or None
    start = "".join(each if each.isprintable() else " " for each in text[: _LONGEST_LABEL - 17])
    return f"{start}#{digest(text)}"


def digest(value: Any) -> str:
    return hashlib.blake2s(json.dumps(value, sort_keys=True).encode(), digest_size=8).hexdigest()


def check(body: dict[str, Any]) -> None:
    """Refuse a bad urgency or topic in our own format, whose author would rather hear of it than have us guess."""
    if body.get("urgency") not in (None, "") and not urgency(body["urgency"]):
        raise Refused(400, "urgency must be a whole number from 1 to 5, where 5 is an alarm")
    if isinstance(body.get("topic"), dict | list | bool):
        raise Refused(400, "topic must be text")


def limits(body: dict[str, Any], now: datetime) -> tuple[datetime | None, datetime | None]:
    """Read the deadline and the expiry, as text or in epoch seconds. An alarm needs neither, and is never refused."""
    if urgency(body.get("urgency")) == ALARM:
        return None, None
    try:
        return read_limits(_time(body.get("deadline")), _time(body.get("expires_at")), now)
    except ConfigError as error:
        raise Refused(400, str(error)) from None


def _time(value: Any) -> When | None:
    if re.fullmatch(r"[0-9]{10}(?:\.[0-9]+)?", text := scalar(value)):
        return datetime.fromtimestamp(float(text), UTC)
    return None if value in (None, "") else text or json.dumps(value)


def own_text(body: dict[str, Any]) -> str:
    """Return the `text` of our own format. That of a Teams card is only one of its parts."""
    return "" if body.get("@type") == "MessageCard" else scalar(body.get("text"))


def names_a_channel(body: dict[str, Any]) -> bool:
    """Whether `topic` is where the message goes, as for ntfy. Taken as ours, it would make all news one matter."""
    return "message" in body and not body.keys() & {"text", "urgency"}


def delivery_id(headers: Headers, body: dict[str, Any], first: str) -> str | None:
    for name in (first, *_DELIVERY_HEADERS):
        if found := headers.get(name):
            return label(found)
    if headers.get("ce-id"):
        return label(f"{headers.get('ce-source')} {headers['ce-id']}")
    if "specversion" in body and scalar(body.get("id")):
        return label(f"{scalar(body.get('source'))} {body['id']}")
    # Elsewhere an `id` usually names a thing, of which there may be news many times.
    if body.get("object") == "event":  # Stripe
        return label(body.get("id"))
    return label(body.get("event_id")) if body.get("type") == "event_callback" else None  # Slack
