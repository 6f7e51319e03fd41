"""How a message reads after a press: the result below its text, and the buttons that still make sense."""

from dataclasses import dataclass
from typing import Any

from reactor.sinks.telegram.formatted import LONGEST_TEXT, Entity, Formatted, between, units
from reactor.sinks.telegram.updates import Post
from reactor.text import clip

_OUR_STYLES = ("bold", "italic", "strikethrough", "code", "pre", "blockquote")
"""Telegram adds others, for addresses and the like, and finds them again by itself."""
_START_OF_RESULTS = "underline"
"""No Markdown gives this style, so a message's own words are never taken for results."""
_RATINGS = ("useful", "noise", "late")
_SETTLES = {
    "snooze": (),
    "done": ("seen", "done", "later"),
    "later": ("seen", "later"),
    "approve": ("approve", "reject"),
    "reject": ("approve", "reject"),
}
"""The buttons that a press takes away. Any other press takes only its own."""
_GAP = "\n\n"
_SHORTEST_RESULT = 12


@dataclass(frozen=True)
class Shown:
    body: Formatted
    results: dict[str, str]
    """By the mark that starts each line. A rating, each numbered request, and all else have one line each."""
    keyboard: list[list[dict[str, Any]]]

    def offers(self, data: str) -> bool:
        return any(button.get("callback_data") == data for row in self.keyboard for button in row)

    def after(self, data: str, result: str) -> "Shown":
        action, _, subject = data.partition(":")
        number = subject.partition(":")[2]
        mark = f"{number}." if number else "★" if action in _RATINGS else "→"
        gone = [f"{each}:{subject}" for each in _SETTLES.get(action, [action])]
        rows = [
            [button for button in row if button.get("callback_data") not in gone] for row in self.keyboard
        ]
        return Shown(self.body, self.results | {mark: " ".join(result.split())}, [row for row in rows if row])

    def whole(self) -> Formatted | None:
        """Return the text with its results, which are shortened to fit. None if there is no room for them."""
        lines = [f"{mark} {result}" for mark, result in self.results.items()]
        start = units(self.body.text + _GAP)
        room = (LONGEST_TEXT - start + 1) // len(lines) - 1
        if room < _SHORTEST_RESULT or not self.body.text:
            return None
        text = self.body.text + _GAP + "\n".join(between(clip(line, room), 0, room) for line in lines)
        return Formatted(text, (*self.body.entities, Entity(_START_OF_RESULTS, start, 1)))


def shown_in(post: Post) -> Shown:
    """Read a message of ours back, with the results of earlier presses."""
    start = next((each.offset for each in post.entities if each.type == _START_OF_RESULTS), None)
    text = post.text if start is None else between(post.text, 0, start).removesuffix(_GAP)
    lines = [] if start is None else between(post.text, start).split("\n")
    return Shown(
        Formatted(text, tuple(each for each in post.entities if each.type in _OUR_STYLES)),
        {mark: result for mark, _, result in (line.partition(" ") for line in lines)},
        post.reply_markup.inline_keyboard if post.reply_markup else [],
    )
