"""Ids that sort by age, and keys made of several names."""

import secrets
import time


class Ids:
    """Made here and not by the database, so that rows can be written in sets."""

    def __init__(self) -> None:
        self._last = 0
        self._maker = secrets.token_hex(3)

    def new(self, kind: str) -> str:
        # The real clock on purpose: it orders ids across restarts even when a fake one stands still.
        now = time.time_ns() // 1000
        self._last = last = now if now > self._last else self._last + 1
        return f"{kind}{last:013x}{self._maker}"


def joined(*names: str) -> str:
    """No name can hold the separator, so different names never give the same key."""
    return "\x1f".join(names)


def parts(key: str) -> list[str]:
    return key.split("\x1f")


def last_name(key: str) -> str:
    return key.rpartition("\x1f")[2]
