"""Make another program's words fit to pass on."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def quotable(text: str, secrets: Iterable[str]) -> str:
    """One line without secrets or terminal codes. Shorten it afterwards, or half a secret gets through."""
    text = redact(_COLOUR.sub("", text), secrets)
    return " ".join(_CONTROL.sub(" ", text).split())


def redact(text: str, secrets: Iterable[str]) -> str:
    """The text with its lines kept, but no secret, whether plain or as JSON or an address spells it."""
    plain = {secret.strip() for secret in secrets} - {""}
    forms = {form for s in plain for form in (s, json.dumps(s)[1:-1], quote(os.fsencode(s), safe=""))}
    pattern = "|".join(map(_pattern, sorted(forms, key=len, reverse=True)))
    return re.sub(pattern, "[redacted]", text) if pattern else text


def _pattern(secret: str) -> str:
    # DEBUG=1 must not make "error 401" unreadable.
    return re.escape(secret) if len(secret) > 3 else rf"(?<!\w){re.escape(secret)}(?!\w)"
