"""What a file says about itself: its beat, its zone and its quiet hours."""

from dataclasses import dataclass, field

from reactor.text import one_line
from reactor.triggers.heartbeat.document.labels import Label, says
from reactor.triggers.heartbeat.document.outline import Node
from reactor.triggers.heartbeat.document.preprocess import Notice
from reactor.triggers.heartbeat.phrases.grammar import read_tokens
from reactor.triggers.heartbeat.phrases.time_of_day import covers, spell
from reactor.triggers.heartbeat.phrases.when import TIMES, When, every_beat, length_of
from reactor.triggers.heartbeat.plan import QuietWindow


def quote(label: Label) -> str:
    return '"' + "".join(filter(str.isprintable, one_line(label.text, 70))) + '"'


def beat_in(when: When) -> float | None:
    """The seconds in "every 15 minutes" or "every cycle (~15 min)", if the schedule says no more."""
    if when.has(*TIMES, "days", "hours", "part", "count", "past") or when.doubts:
        return None
    periods = when.all("period") + when.all("length")
    if any(period.vague or (period.unit == "beat" and period.amount) for period in periods):
        return None
    seconds = next(filter(None, map(length_of, periods)), 0)
    return seconds if 60 <= seconds < 86400 else None


@dataclass
class Settings:
    notices: list[Notice]
    beat: float | None = None
    zone: str | None = None
    quiet: QuietWindow | None = None
    cadence: list[tuple[Node, When]] = field(default_factory=list)
    """Schedules for the checklist that are more than a beat."""

    def take_cadence(self, node: Node, when: When) -> None:
        seconds = beat_in(when)
        if seconds and self.beat not in (None, seconds):
            self.warn(node, "gives a second beat; the first one is used. Keep only one.")
        elif seconds:
            self.beat = seconds
        elif not every_beat(when):
            self.cadence.append((node, when))

    def take_zone(self, node: Node) -> None:
        self.zone = self.zone or node.label.zone
        if not node.label.zone and not says(node.label.text, "local"):
            self.warn(node, 'names no known time zone. Write it like "Timezone: Europe/Rome".')

    def take_quiet_hours(self, section: Node) -> None:
        """Set the quiet hours from a line, or from the lines under a heading such as "Quiet hours"."""
        timed = [node for node in section.walk() if node.label.window]
        # A section may list the waking hours as well.
        for node in [node for node in timed if not _is_awake(node.label)] or timed:
            self._take_window(node, awake=_is_awake(node.label) or _is_awake(section.label))
        if not timed and any(character.isdigit() for node in section.walk() for character in node.label.text):
            self.warn(section, 'gives no span that can be read. Write it like "Quiet hours: 22:00-07:00".')

    def _take_window(self, node: Node, *, awake: bool) -> None:
        label = node.label
        start, end = label.window or (0, 0)
        if awake:
            start, end = end, start
        tokens = read_tokens(label.text)
        hours = QuietWindow(spell(start), spell(end), label.zone)
        if start == end:
            self.warn(node, "starts and ends at the same time, so it sets no quiet hours.")
        elif self.quiet and (self.quiet.start, self.quiet.end) != (hours.start, hours.end):
            self.warn(node, f"is a second quiet span; only {self.quiet.start}-{self.quiet.end} is kept.")
        elif not self.quiet:
            self.quiet = hours
            if any(token.kind == "days" for token in tokens):
                self.warn(node, "names days, but quiet hours hold on every day.")
            if any((token.kind, token.value) == ("bad", "zone") for token in tokens):
                self.warn(node, 'names a time zone that is not known. Write it like "Europe/Rome".')

    def warn(self, node: Node, text: str) -> None:
        self.notices.append((node.line, f"{quote(node.label)} {text}"))


def _is_awake(label: Label) -> bool:
    """Whether it gives the hours that are not quiet: "Active hours: 8-22", "stay quiet outside 8-22"."""
    if label.window and not covers(label.window, 14 * 60):
        return False  # "23:00-07:00: only message me about fire"
    return says(label.text, "outside_of") or (says(label.text, "awake") and not says(label.text, "quiet"))
