"""Run by the Apprise sink: sends what stdin holds, and prints the outcome and a status, or 0.

Only those two words leave this process, since anything else that Apprise says may quote the URL.
"""

import io
import json
import logging
import re
import smtplib
import sys
from typing import Any, NamedTuple

_LOGIN_REFUSED = (530, 534, 535, 538)


class Priority(NamedTuple):
    """How a service is told what should ring."""

    attribute: str
    alarm: object
    """The highest value that needs no permission and no acknowledgement."""
    silent: tuple[object, ...]
    """The values that make no sound, the most visible first."""


_DESKTOP = Priority("urgency", 2, (0,))
PRIORITIES = {
    "NotifyNtfy": Priority("priority", "max", ("low", "min")),
    "NotifyGotify": Priority("priority", 10, (3, 0)),
    "NotifyPushover": Priority("priority", 1, (-1, -2)),
    "NotifyPushSafer": Priority("priority", 1, (-1, -2)),
    "NotifyProwl": Priority("priority", 1, (-1, -2)),
    "NotifyJoin": Priority("priority", 2, (-1, -2)),
    "NotifyBark": Priority("level", "timeSensitive", ("passive",)),
    "NotifyTelegram": Priority("silent", False, (True,)),
    "NotifyDBus": _DESKTOP,
    "NotifyGLib": _DESKTOP,
    "NotifyGnome": _DESKTOP,
}


def deliver(order: dict[str, Any]) -> tuple[str, int]:
    import apprise

    logging.basicConfig(stream=(warnings := io.StringIO()), level=logging.WARNING)
    services = apprise.Apprise()
    if (service := apprise.Apprise.instantiate(order["url"])) is None or not services.add(service):
        return "unusable", 0
    if order["split"]:  # or a service may refuse a long text, or drop its end
        service.overflow_mode = apprise.OverflowMode.SPLIT
    if priority := PRIORITIES.get(type(service).__name__):
        _prioritise(service, priority, alarm=order["alarm"], rings=order["rings"])
    http_statuses, smtp_codes = _watch_http(), _watch_smtp()
    if services.notify(order["body"], order["title"], order["type"], body_format=apprise.NotifyFormat.TEXT):
        return "sent", 0
    if refusals := [code for code in smtp_codes if code in _LOGIN_REFUSED]:
        return "login", refusals[0]
    if http_statuses and http_statuses[-1] >= 400:
        return "refused", http_statuses[-1]
    # ntfy adds two digits to the status.
    status = re.search(r"\berror=([345][0-9][0-9])([0-9][0-9])?\b", warnings.getvalue())
    return ("refused", int(status[1])) if status else ("failed", 0)


def _prioritise(service: Any, priority: Priority, *, alarm: bool, rings: bool) -> None:
    """Raise an alarm's priority, and lower that of every part but a message's first."""
    send = service.send

    def silence() -> None:
        if getattr(service, priority.attribute, None) not in priority.silent:
            setattr(service, priority.attribute, priority.silent[0])

    def send_then_silence(*args: Any, **options: Any) -> Any:
        if sent := send(*args, **options):
            silence()
        return sent

    service.send = send_then_silence
    if not rings:
        silence()
    elif alarm:
        setattr(service, priority.attribute, priority.alarm)


def _watch_http() -> list[int]:
    """Collect the status of each request, or 0 if it got none. Many services log a code of their own instead."""
    import requests

    statuses: list[int] = []
    send = requests.Session.send

    def watched(*args: Any, **options: Any) -> Any:
        statuses.append(0)
        response = send(*args, **options)
        statuses[-1] = response.status_code
        return response

    requests.Session.send = watched  # type: ignore[method-assign]
    return statuses


def _watch_smtp() -> list[int]:
    """Collect a mail server's reply codes. Apprise reports a refused login as a failed connection."""
    codes: list[int] = []
    getreply = smtplib.SMTP.getreply

    def watched(self: smtplib.SMTP) -> tuple[int, bytes]:
        code, words = getreply(self)
        codes.append(code)
        return code, words

    smtplib.SMTP.getreply = watched  # type: ignore[method-assign]
    return codes


if __name__ == "__main__":
    print("", *deliver(json.load(sys.stdin)))
