"""The markers by which a model says that it has nothing to say."""

import re

from reactor.silence.all_clear import has_content, has_words, is_all_clear

MARKER = re.compile(
    r"""
    # In capitals it may be glued to a sentence, but not be part of a longer name or an address.
    (?<![A-Z0-9/@])(?<![A-Za-z0-9]_)(?:HEARTBEAT(?:\\?_|[ -])?OK|NO\\?_REPLY)
        (?:(?=HEARTBEAT|NO_REPLY)|(?![a-z0-9@=]|[A-Z]{2}|_[A-Za-z0-9]))
    | (?<=[KY])(?:HEARTBEAT_OK|NO_REPLY)(?![a-z0-9@=_])
    | (?i:(?<![a-z0-9/@])(?<![a-z0-9]_)(?:heartbeat\\?_ok|no\\?_reply)(?![a-z0-9@=]|[_.][a-z0-9]))
    | (?i:[\[【][ ]?(?:silent|silence|no[ ]reply|沉默|静音|无回复|静默|靜默|沈黙|無言|침묵|무음
        |cisza|stille|silencio|silêncio|silenzio|тишина)[ ]?\\?[\]】])
    | \[SILENT\b
    """,
    re.VERBOSE,
)

# A marker that is the subject or the object of its sentence is part of the message.
_SUBJECT = re.compile(r"[`*\"']{0,3} (?:is|was|has|had|did|does|never|not|from|missing|stopped)(?:n't)?\b")
_OBJECT = re.compile(
    r"\b(?:sen[dt]|sending|return(?:s|ed|ing)?|received?|no|not|of|for|with|without|its|the|an?)"
    r" [`*\"']{0,3}\Z",
    re.IGNORECASE,
)
_AFTER = re.compile(r"(?:</\w{1,9}>|[*_`\"'”»\])）】>.,;:!。，；：！])*(?:\s+[-–—|:]+(?=\s)|[–—]+)?")
_BEFORE = re.compile(r"(?:\n[^\w\n]*|\s[-–—|]+\s*)?(?:<\w{1,9}>|[*_`\"'“«\[(（【<])*\Z")


def strip_edges(text: str) -> str:
    """The text without the markers at its start and end, and without what they are dressed in."""
    found = list(MARKER.finditer(text))
    signs, start = _head(text, found)
    rest = text[start : _tail(text, found, start)].strip()
    if rest.count("```") % 2:  # half of a fence that stood around a marker
        rest = rest.removeprefix("```") if start else rest.removesuffix("```")
    return " ".join([*signs, rest.strip()]).strip() or text


def _head(text: str, found: list[re.Match[str]]) -> tuple[list[str], int]:
    """The warning signs among the leading markers, and where the words start."""
    signs, start = [], 0
    for marker in found:
        before = text[start : marker.start()]
        labelled = before.rstrip(" *`").endswith(":") and is_all_clear(before, marked=True)
        if (has_words(before) and not labelled) or _SUBJECT.match(text, marker.end()):
            break
        if has_content(before) and not labelled:
            signs.append(before.strip(" *_`[("))
        dress = _AFTER.match(text, marker.end())
        start = dress.end() if dress else marker.end()
    return signs, start


def _tail(text: str, found: list[re.Match[str]], start: int) -> int:
    end = len(text)
    for marker in reversed(found):
        near = max(start, marker.start() - 24)
        if marker.start() < start or has_content(text[marker.end() : end]):
            break
        if _OBJECT.search(text, near, marker.start()):
            break
        dress = _BEFORE.search(text, near, marker.start())
        end = dress.start() if dress else marker.start()
    return end
