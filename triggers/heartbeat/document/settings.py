"""What a file says about itself: its beat, its zone and its quiet hours."""

from dataclasses import dataclass, field, replace

from reactor.triggers.heartbeat.document.findings import Findings, Unused
from reactor.triggers.heartbeat.document.labels import Label, read_label
from reactor.triggers.heartbeat.document.node import Node
from reactor.triggers.heartbeat.document.quiet import Quiet
from reactor.triggers.heartbeat.document.wording import is_empty, is_only, says, starts
from reactor.triggers.heartbeat.phrases.grammar import Frequency, read_tokens
from reactor.triggers.heartbeat.phrases.rules import values
from reactor.triggers.heartbeat.phrases.when import TIMES, When, every_beat, length_of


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
    findings: Findings
    quiet: Quiet
    beat: float | None = None
    zone: str | None = None
    cadence: list[tuple[Node, When]] = field(default_factory=list)
    """Schedules for the checklist that are more than a beat."""

    def read_title(self, title: Node) -> None:
        """Take the beat from a title such as "Heartbeat (every 15 min)" or "Heartbeat: 1-hour cycle"."""
        self.findings.leave_out(title.lines, Unused.TITLE)
        lengths = When({"length": values(read_tokens(title.label.text), "length")})
        when = title.label.when or lengths
        if beat_in(when) and says(title.label.text, "itself"):
            self._take_cadence(title, when)

    def read_top(self, root: Node) -> None:
        """Take the lines that say how often the file runs. They stay in it as guidance, with no schedule."""
        for section in root.children:
            about_time = section.is_title and not section.label.when and _is_about_time(section)
            for node in section.children if about_time else [section]:
                label = read_label(node.label.text) if node.kind == "comment" else node.label
                if label.when and _gives_cadence(node, label, opens=section.children[:1] == [node]):
                    self._take_cadence(node, label.when)
                    node.label = replace(label, when=None, key="setting")

    def _take_cadence(self, node: Node, when: When) -> None:
        seconds = beat_in(when)
        if seconds and self.beat not in (None, seconds):
            self._warn(node, "gives a second beat; the first one is used. Keep only one.")
        elif seconds:
            self.beat = seconds
        elif not every_beat(when):
            self.cadence.append((node, when))

    def checklist_schedule(self) -> When:
        when = When()
        for node, more in self.cadence:
            if more.facts.keys() & when.facts.keys():
                self._warn(node, "is a second schedule for the checklist; the first one is used.")
            else:
                when = when.but("", **more.facts) if when.facts else more
        limits_only = self.beat or when.has("window") or not when.facts
        firm = when.has("period", "moment", "count", "cron")
        return when.but(period=[Frequency("beat")]) if limits_only and not firm else when

    def take_zone(self, node: Node) -> None:
        self.zone = self.zone or node.label.zone
        if not node.label.zone and not says(node.label.text, "local"):
            self._warn(node, 'names no known time zone. Write it like "Timezone: Europe/Rome".')

    def _warn(self, node: Node, text: str) -> None:
        self.findings.warn(node.line, text, about=node.label.text)


def _is_about_time(section: Node) -> bool:
    """Whether a section such as "Schedule" or "Settings" speaks of the whole file."""
    text, children = section.label.text, section.children
    only_fields = is_empty(text) and all(child.label.key or not child.label.title for child in children)
    return only_fields or is_only(text, "when", "settings", "about")


def _gives_cadence(node: Node, label: Label, *, opens: bool) -> bool:
    if node.kind == "heading" or label.role:
        return False
    if node.kind in ("line", "item") and not node.children and (label.key == "when" or not label.title):
        return True
    gives_beat = bool(label.when and beat_in(label.when))
    if node.kind in ("lead", "comment"):
        return (
            gives_beat
            and label.of_itself
            and (node.label.text[:1].isalpha() if node.kind == "comment" else not label.title)
        )
    only_says_when = opens and gives_beat and not says(label.text, "verbs", "orders")
    orders = starts(label.text, "verbs") and not starts(label.text, "runner") and not gives_beat
    return node.kind == "line" and (only_says_when or (label.of_itself and not orders))
