"""Keeps a sender's passwords and tokens out of the text that we make from its body."""

import re

HIDDEN = "[redacted]"

_NAME = re.compile(
    r"pass(?:word|wd|phrase|code)|secret|token|credential|cookie|signature|authorization|connection ?string"
    r"|(?:api|access|private|license)key|\b(?:pass|pwd?|key|auth|sig|session ?id|dsn|jwt|bearer|pin|otp|psk|headers)\b"
)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_IN_TEXT = re.compile(
    r"(?<=://)[^\s/?]{1,300}(?=@)"  # the login in an address
    r"|(?<=\bBearer )[\w.~+/=-]{12,}"
    r"|((?:password|passwd|pwd|secret|token|api[_-]?key|signature|[?&](?:key|auth|sig|pass))=)[^\s&;,)]+",
    re.I,
)


def is_named(key: str) -> bool:
    """Whether a field's name says that it holds a secret."""
    return bool(_NAME.search(_WORD_BREAK.sub(" ", key).lower()))


def masked(text: str) -> str:
    return _IN_TEXT.sub(lambda found: (found[1] or "") + HIDDEN, text)
