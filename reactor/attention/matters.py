"""When two nudges are about the same thing."""

import hashlib
import re
import unicodedata

from reactor.model.ids import joined

# Punctuation counts where it is part of a number: "-2" is not "2", and "1.5" is not "15".
_NUMBER = re.compile(r"((?<!\w)[-−](?=\d)|(?<=\d)(?:[.,:/-]| +)(?=\d))")


def gist(text: str) -> str:
    """The text without its case, spacing and punctuation."""
    pieces = _NUMBER.split(unicodedata.normalize("NFKC", text).casefold())
    for index in range(0, len(pieces), 2):
        pieces[index] = "".join(c for c in pieces[index] if unicodedata.category(c)[0] not in "PZC")
    return "".join(pieces) or text


def topic_matter(recipient: str, topic: str) -> str:
    return joined(recipient, "topic", topic)


def text_matter(recipient: str, text: str) -> str:
    return joined(recipient, "text", hashlib.blake2s(gist(text).encode(), digest_size=16).hexdigest())


def matters_of(recipient: str) -> tuple[str, str]:
    """All of a person's matters sort between these."""
    return joined(recipient, ""), joined(recipient, "~")
