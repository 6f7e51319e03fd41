"""Make another program's words fit for an error."""

import re
from collections.abc import Iterable

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def quotable(text: str, secrets: Iterable[str]) -> str:
    """One line without secrets or terminal codes. Shorten it afterwards, or half a secret gets through."""
    text = _COLOUR.sub("", text)
    hidden = sorted({secret.strip() for secret in secrets} - {""}, key=len, reverse=True)
    if hidden:
        text = re.sub("|".join(map(_pattern, hidden)), "[redacted]", text)
    return " ".join(_CONTROL.sub(" ", text).split())


def _pattern(secret: str) -> str:
    # DEBUG=1 must not make "error 401" unreadable.
    return re.escape(secret) if len(secret) > 3 else rf"(?<!\w){re.escape(secret)}(?!\w)"
