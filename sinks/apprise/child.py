"""Run by the Apprise sink: sends what stdin holds, and prints the outcome and an HTTP status, or 0."""

import io
import json
import logging
import re
import sys


def deliver(order: dict[str, str]) -> tuple[str, int]:
    import apprise

    logging.basicConfig(stream=(warnings := io.StringIO()), level=logging.WARNING)
    url, services = order["url"], apprise.Apprise()
    if (service := apprise.Apprise.instantiate(url)) is None or not services.add(service):
        return "unusable", 0
    if not re.search("[?&]overflow=", url):  # or a service may refuse a long text, or drop its end
        service.overflow_mode = apprise.OverflowMode.SPLIT
    if services.notify(order["body"], order["title"], order["type"], body_format=apprise.NotifyFormat.TEXT):
        return "sent", 0
    # Only the status leaves this process, since the warnings may quote the URL.
    status = re.search(r"\berror=([345][0-9][0-9])\b", warnings.getvalue())
    return ("refused", int(status[1])) if status else ("failed", 0)


if __name__ == "__main__":
    print("", *deliver(json.load(sys.stdin)))
