"""Acts on "remind me at nine" and "paid" for a model that has not. Small ones promise, and call no tool."""

import re

from reactor.model.records import Wake
from reactor.model.when_in_words import RECURS, split_time
from reactor.text import one_line

_ASKS = re.compile(r"(?is)(?:(?:ok|please|can you|could you),? )*remind me\b(.*?)(?:,? please)?[.!?]?")
_PROMISES = re.compile(
    r"(?i)\b(?:will|'ll|’ll) remind\b|\breminder (?:is |has been )?set\b|\bset a reminder\b"
)
_DONE = re.compile(
    r"(?i)(?:i(?:'ve|’ve| have)? |it['’]?s |all |already )*(?:done|paid|sorted)(?: it)?(?:,? thanks)?[.!]*"
)
_THIS = re.compile(r"(?i)(?:again|(?:of |about )?(?:it|this|that)(?: again)?)?")
_NOT_SET = "(No reminder has been set. To set one, send /remind with a time and what it is for.)"


async def make_good(wake: Wake, answer: str) -> str:
    """Return what the person is told, given an answer for which the model called no tool."""
    words = " ".join(event.text for event in wake.events if not event.untrusted)
    tools = {tool.__name__: tool for tool in wake.tools}
    if wake.about and "matter_done" in tools and _DONE.fullmatch(words):
        result = str(await tools["matter_done"]())
        return answer if result.startswith("Error") else result
    if (
        (remind := tools.get("calendar_remind"))
        and (asked := _ASKS.fullmatch(words))
        and not RECURS.search(words)
    ):
        at, text = split_time(asked[1], wake.now)
        if _THIS.fullmatch(text):
            text = wake.about.text if wake.about else ""
        if at and text and not str(await remind(text, at.isoformat())).startswith("Error"):
            return f"You will be reminded on {at:%a %d %b at %H:%M}: {one_line(text, 100)}"
    promised = "remind" in words.lower() and _PROMISES.search(answer) and "/remind" not in answer
    return f"{answer}\n\n{_NOT_SET}" if promised else answer
