"""Walk the outline, and sort its nodes into tasks, checklist, rules and settings."""

import textwrap
from dataclasses import dataclass, field, replace

from reactor.records import Speak
from reactor.triggers.heartbeat.hidden import Notice
from reactor.triggers.heartbeat.labels import Label, is_empty, is_only, read_label, says, starts
from reactor.triggers.heartbeat.outline import Node
from reactor.triggers.heartbeat.settings import Settings, beat_in, quote
from reactor.triggers.heartbeat.when import When, every_beat, inherit

_REWRITE = 'Write it like "every 2 hours" or "Mondays at 09:00".'


@dataclass
class Draft:
    """A task that has no name or slots yet."""

    line: int
    label: Label
    when: When
    text: str
    section: str = ""
    speak: Speak | None = None


@dataclass(frozen=True)
class Scope:
    """What surrounds a node."""

    when: When | None = None
    title: str = ""
    speak: Speak | None = None
    top: bool = False
    """Straight under the file's own title."""


@dataclass
class Body:
    """What a node leaves to the task around it."""

    lines: list[str] = field(default_factory=list)
    work: int = 0
    """The first line that asks for something, or 0."""


class Sorter:
    def __init__(self, notices: list[Notice]) -> None:
        self.notices = notices
        self.settings = Settings(notices)
        self.drafts: list[Draft] = []
        self.rules: list[str] = []
        self.spare: list[Node] = []
        """Rules that are the checklist if the file has no other task."""

    def sort(self, root: Node) -> Body:
        """Returns the checklist."""
        first = next((node for node in root.children if node.kind == "heading"), None)
        if first and first.level == 1 and self._is_file_title(first):
            if first.label.when:
                self.settings.take_cadence(first, first.label.when)
            at = root.children.index(first)
            root.children[at : at + 1] = first.children
        return self._children(root, Scope(top=True))

    def _is_file_title(self, node: Node) -> bool:
        label = node.label
        if label.when:
            return (
                bool(beat_in(label.when))
                and says(label.title or label.text, "itself")
                and not every_beat(label.when)
            )
        return not label.problem and (says(label.text, "itself") or not label.role)

    def _children(self, node: Node, scope: Scope) -> Body:
        body = Body()
        for child in node.children:
            part = self._visit(child, scope)
            if part.lines and not part.work and not scope.when and (scope.top or child.kind == "heading"):
                self._add_rule(part.lines)
                continue
            body.lines += part.lines
            body.work = body.work or part.work
        return body

    def _visit(self, node: Node, scope: Scope) -> Body:
        if self._is_dropped(node, scope):
            return Body()
        label = node.label
        self._notice_outside_cron(node)
        if self._is_rule(node, scope):
            self._add_rule(self._rule_lines(node, node.label.role))
            return Body()
        if not scope.when and self._is_setting(node, scope):
            return Body()
        label = self._with_fields(node)
        if label.when and self._stands_alone(node, label, scope):
            return self._task(node, label, inherit(label.when, scope.when), scope)
        if label.problem and (not scope.when or node.kind == "heading"):
            instead = "with the task above it" if scope.when else "on every beat"
            self._warn(node, label, f"{label.problem}, so it runs {instead}. {_REWRITE}")
        inner = replace(scope, title=label.title if node.kind != "line" else "", top=False)
        body = self._children(node, replace(inner, speak=label.speak or scope.speak))
        if node.kind in ("heading", "lead") and not body.lines and not self._asks(node, scope):
            return Body()
        return Body([node.source, *body.lines], node.line if self._asks(node, scope) else body.work)

    def _task(self, node: Node, label: Label, when: When, scope: Scope) -> Body:
        speaks = [label.speak, *(child.label.speak for child in node.children if not child.label.when)]
        speak = next(filter(None, speaks), scope.speak)
        before = len(self.drafts)
        body = self._children(node, Scope(when, label.title, speak))
        # A heading over other tasks, or over nothing, is not itself a task.
        enough = node.kind not in ("heading", "lead") or when.has("moment", "cron") or label.set_off
        own = label.title and enough and len(self.drafts) == before and node.level > 1
        if body.work or own or (body.lines and len(self.drafts) == before):
            text = "\n".join(
                [node.source.lstrip("# ") if node.kind == "heading" else node.source, *body.lines]
            )
            self.drafts.append(Draft(node.line, label, when, textwrap.dedent(text), scope.title, speak))
        elif body.lines:
            self._add_rule([node.source, *body.lines])
        elif len(self.drafts) == before and any(child.label.role == "done" for child in node.children):
            self._warn(node, label, "has only ticked items, so it does not run. Untick what should repeat.")
        elif not node.children and not scope.when and beat_in(when) and node.label.key:
            self.settings.take_cadence(node, when)
        if when.period and when.period.unit == "beat" and (seconds := beat_in(when)):
            self.settings.beat = self.settings.beat or seconds
        return Body()

    def _with_fields(self, node: Node) -> Label:
        """The node's label, joined with lines under it such as "Time: 8:00"."""
        fields = _fields(node)
        if not fields:
            return node.label
        for each in fields:
            each.label = replace(each.label, when=None, problem="")
        texts = [each.label.zone if each.label.key == "zone" else each.label.text for each in fields]
        joined = read_label(
            "; ".join([node.label.text * (node.kind != "row"), *filter(None, texts)]), title=True
        )
        unread = any(each.label.key == "when" for each in fields) and not joined.when
        problem = joined.problem or ("has no schedule that can be read" if unread else "")
        text = joined.text.lstrip("; ")
        return replace(node.label, text=text, when=joined.when, problem=problem, set_off=True)

    def _stands_alone(self, node: Node, label: Label, scope: Scope) -> bool:
        """Whether a node with a schedule is a task of its own, or a step in the task around it."""
        when, outer = label.when or When(), scope.when
        if outer is None:
            return node.kind in ("heading", "lead", "row") or not every_beat(when)
        if when.period and when.period[:2] == (outer.period or ())[:2] and when.facts.keys() <= {"period"}:
            return node.kind == "heading" and label.set_off
        period = outer.period
        firm = outer.has("moment", "cron") or bool(period and period.unit in ("second", "minute", "hour"))
        if node.kind in ("heading", "row"):
            return not firm or label.set_off or when.has("moment", "period")
        if firm:
            return label.set_off and not when.has("loose")
        return not (when.has("loose") and period and period.unit == "beat")

    def _is_dropped(self, node: Node, scope: Scope) -> bool:
        label = node.label
        if label.role == "off" or any(_switches_off(child.label) for child in node.children):
            return True
        if label.role == "done" and node.kind in ("heading", "lead") and is_only(label.text, "done"):
            # "Log" may also head a step that writes one.
            return not any(
                starts(child.label.text, "verbs") and not child.label.role for child in node.children
            )
        if label.role == "done" and label.set_off:
            self._warn(node, label, "is ticked as done, so it does not run. Untick it if it should repeat.")
        if label.role == "examples" and not scope.when:
            if any(each.label.when for each in node.walk()):
                self._warn(node, label, "holds examples, which do not run. Rename it to run them.")
            return True
        filler = is_only(label.text, "placeholder") or (not scope.when and starts(label.text, "template"))
        filler = filler or (
            scope.top and node.kind == "line" and says(label.text, "template") and not label.when
        )
        return label.role == "done" or (filler and not node.children) or (node.kind == "code" and scope.top)

    def _is_rule(self, node: Node, scope: Scope) -> bool:
        role = node.label.role
        if role == "quiet" and (not scope.when or node.kind != "item" or says(node.label.text, "quiet")):
            return node.label.key != "when"
        if role == "standing":
            return not scope.when or node.kind != "item"
        within_task = scope.when and not (node.kind == "heading" and node.level <= 2)
        titled = node.kind in ("heading", "lead") or scope.top
        return role in ("rules", "notes") and titled and not within_task and not _fields(node, role)

    def _rule_lines(self, node: Node, role: str) -> list[str]:
        label = node.label
        if label.role == "quiet" and role != "quiet-inside":
            self.settings.take_quiet_hours(node)
            role = "quiet-inside"
        elif label.key == "zone":
            self.settings.take_zone(node)
        elif role == "notes" and label.when and not self._is_setting(node, Scope(top=True)) and label.set_off:
            self._warn(node, label, "stands among notes, so it does not run. Move it under its own heading.")
        elif is_only(label.text, "instructions"):
            self.spare += [child for child in node.children if self._asks(child, Scope())]
        lines = [node.source]
        for child in node.children:
            if child.kind == "heading" and child.label.when and not child.label.role:
                self._visit(child, Scope())
            elif not self._is_dropped(child, Scope(When())):
                self._notice_outside_cron(child)
                lines += self._rule_lines(child, role)
        return lines if lines[1:] or node.kind not in ("heading", "lead") or label.window else []

    def _is_setting(self, node: Node, scope: Scope) -> bool:
        label = node.label
        if label.key == "zone" and not node.children:
            self.settings.take_zone(node)
            return True
        if scope.top and _is_field(node) and label.when:
            self.settings.take_cadence(node, label.when)
            return True
        if node.kind == "line" and label.when and beat_in(label.when) and says(label.text, "itself"):
            self.settings.take_cadence(node, label.when)
            node.label = replace(label, when=None)
        elif (
            (
                node.kind == "heading"
                and is_empty(label.title) | is_only(label.text, "when")
                and not label.when
            )
            and node.children
            and all(_is_field(child) or child.label.role == "quiet" for child in node.children)
        ):
            self._children(node, Scope(top=True))
            return True
        return False

    def _asks(self, node: Node, scope: Scope) -> bool:
        """Whether the node itself asks for work, and is thus worth a wake."""
        label = node.label
        if node.kind in ("heading", "lead"):
            return (
                not node.children
                and starts(label.text, "verbs")
                and not is_empty(label.text)
                and node.level > 1
            )
        if (
            node.kind == "code"
            or label.key in ("when", "zone", "status", "speak")
            or label.role in ("rules", "notes")
        ):
            return False
        if node.kind == "table" or starts(label.text, "verbs") or label.text.endswith(("?", "？")):
            return not is_empty(label.text) or node.kind == "table"
        if is_empty(label.text) or starts(label.text, "restraint"):
            return False
        aside = node.source.lstrip().startswith(("_", ">", "(")) or node.source.endswith("*")
        if node.kind == "line" and (aside or says(label.text, "itself")) and (scope.top or scope.when):
            return False
        if node.kind == "line" and scope.top:
            self.spare.append(node)
            return False
        return True

    def _notice_outside_cron(self, node: Node) -> None:
        text = node.label.text
        titled = node.kind in ("heading", "lead") and says(text, "outside_titles")
        listed = titled and any(each.label.when for child in node.children for each in child.walk())
        if listed or (says(text, "outside") and not text.endswith("?")):
            advice = "Scheduled jobs in this file run here too; to avoid two runs, mark them (disabled)."
            self._warn(node, node.label, f"speaks of jobs that an outside cron runs. {advice}")

    def _add_rule(self, lines: list[str]) -> None:
        if text := textwrap.dedent("\n".join(lines)).strip().lstrip("# "):
            self.rules.append(text)

    def _warn(self, node: Node, label: Label, text: str) -> None:
        self.notices.append((node.line, f"{quote(label)} {text}"))


def _switches_off(label: Label) -> bool:
    return label.key == "status" and (starts(label.value, "off") or is_only(label.value, "no"))


def _is_field(node: Node) -> bool:
    label = node.label
    if node.children or node.kind not in ("item", "line") or label.role:
        return False
    return label.key in ("when", "zone") or bool(label.when and not label.title)


def _fields(node: Node, role: str = "") -> list[Node]:
    if role == "notes" and is_only(node.label.text, "settings"):
        return []
    found = [child for child in node.children if _is_field(child)]
    for child in node.children:
        if is_only(child.label.text, "when") and all(map(_is_field, child.children)):
            found += child.children
    timed = [child for child in node.children if child.label.when]
    # "Every hour, look at the queue." as the opening sentence of a section.
    opening = len(timed) == 1 and timed[0] is node.children[0] and timed[0].kind in ("line", "lead")
    if not found and opening and node.kind == "heading" and node.label.title and not node.label.when:
        whole = len(node.children) == 1 or timed[0].kind == "line"
        return (
            timed
            if whole and not timed[0].label.role and not (timed[0].label.when or When()).has("loose")
            else []
        )
    return found if node.label.when or any(each.label.key != "zone" for each in found) else []
