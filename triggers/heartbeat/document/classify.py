"""Walk the outline, and sort its nodes into tasks, checklist, rules and settings."""

import textwrap
from dataclasses import dataclass, field, replace

from reactor.model.records import Speak
from reactor.triggers.heartbeat.document.labels import ONE_DATE, Label, is_empty, is_only, says, starts
from reactor.triggers.heartbeat.document.outline import Node
from reactor.triggers.heartbeat.document.preprocess import Notice
from reactor.triggers.heartbeat.document.roles import (
    Scope,
    asks,
    is_aside,
    is_field,
    is_file_title,
    is_rule,
    may_ask,
    outlasts_a_date,
    stands_alone,
    switches_off,
    with_fields,
)
from reactor.triggers.heartbeat.document.settings import Settings, beat_in, quote
from reactor.triggers.heartbeat.phrases.when import When, inherit

_REWRITE = 'Write it like "every 2 hours" or "Mondays at 09:00".'
_ONCE = 'To run it once: reactor schedule add NAME "TEXT" --at "YYYY-MM-DD HH:MM"'


@dataclass
class Draft:
    """A task that has no name or slots yet."""

    line: int
    label: Label
    when: When
    text: str
    section: str = ""
    speak: Speak | None = None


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
        self.spare: dict[str, int] = {}
        """Rules that are the checklist if the file has no other task, with their lines."""

    def sort(self, root: Node) -> Body:
        """Collect the drafts, rules and settings, and return what is left: the checklist."""
        first = next((node for node in root.children if node.kind == "heading"), None)
        alone = sum(node.level == 1 for node in root.children) == 1
        if first and first.level == 1 and is_file_title(first, alone):
            if first.label.when:
                self.settings.take_cadence(first, first.label.when)
            at = root.children.index(first)
            root.children[at : at + 1] = first.children
        return self._children(root, Scope(top=True))

    def _children(self, node: Node, scope: Scope) -> Body:
        body = Body()
        for child in node.children:
            part = self._visit(child, scope)
            if part.lines and not part.work and not scope.when and (scope.top or child.kind == "heading"):
                self._add_rule(part.lines, child)
                continue
            body.lines += part.lines
            body.work = body.work or part.work
        return body

    def _visit(self, node: Node, scope: Scope) -> Body:
        if self._is_dropped(node, scope):
            return Body()
        label = node.label
        self._notice_outside_cron(node)
        if is_rule(node, scope):
            self._add_rule(self._rule_lines(node, node.label.role), node)
            return Body()
        if not scope.when and self._is_setting(node, scope):
            return Body()
        label = with_fields(node)
        if label.when and stands_alone(node, label, scope.when):
            return self._task(node, label, inherit(label.when, scope.when), scope)
        if label.problem == ONE_DATE and (not scope.when or node.kind in ("heading", "row")):
            return self._one_off(node, label, scope)
        if label.problem and (not scope.when or node.kind == "heading"):
            instead = "with the task above it" if scope.when else "on every beat"
            self._warn(node, label, f"{label.problem}, so it runs {instead}. {_REWRITE}")
        title = label.title if node.kind != "line" else ""
        body = self._children(node, Scope(when=scope.when, title=title, speak=label.speak or scope.speak))
        if node.kind in ("heading", "lead") and not body.lines and not asks(node, scope):
            return Body()
        if node.kind == "lead" and is_empty(label.text) and not scope.when:
            return body
        return Body([node.source, *body.lines], node.line if asks(node, scope) else body.work)

    def _task(self, node: Node, label: Label, when: When, scope: Scope) -> Body:
        speaks = [label.speak, *(child.label.speak for child in node.children if not child.label.when)]
        speak = next(filter(None, speaks), scope.speak)
        before = len(self.drafts)
        body = self._children(node, Scope(when=when, title=label.title, speak=speak))
        has_subtasks = len(self.drafts) > before
        # A heading over other tasks, or over nothing, is not itself a task.
        enough = node.kind not in ("heading", "lead") or when.has("moment", "cron") or label.set_off
        title_is_task = label.title and enough and node.level > 1
        if body.work or (not has_subtasks and (title_is_task or body.lines)):
            head = node.source.lstrip("# ") if node.kind == "heading" else node.source
            text = textwrap.dedent("\n".join([head, *body.lines]))
            self.drafts.append(Draft(node.line, label, when, text, section=scope.title, speak=speak))
        elif body.lines:
            self._add_rule([node.source, *body.lines], node)
        elif not has_subtasks and any(child.label.role == "done" for child in node.children):
            self._warn(node, label, "has only ticked items, so it does not run. Untick what should repeat.")
        elif not node.children and not scope.when and beat_in(when) and node.label.key:
            self.settings.take_cadence(node, when)
        if when.period and when.period.unit == "beat" and (seconds := beat_in(when)):
            self.settings.beat = self.settings.beat or seconds
        return Body()

    def _one_off(self, node: Node, label: Label, scope: Scope) -> Body:
        self._warn(node, label, f"{ONE_DATE}, so it does not run. {_ONCE}")
        for child in node.children:
            if any(map(outlasts_a_date, child.walk())):
                self._visit(child, replace(scope, title=label.title, top=False))
        return Body()

    def _is_dropped(self, node: Node, scope: Scope) -> bool:
        label = node.label
        if label.role == "off" or any(switches_off(child.label) for child in node.children):
            return True
        if label.role == "done" and node.kind in ("heading", "lead") and is_only(label.text, "log"):
            # "Log" may also head a step that writes one.
            labels = [child.label for child in node.children]
            return not any(starts(label.text, "verbs") and not label.role for label in labels)
        if label.role == "done" and label.set_off and label.when and label.when.has("period"):
            self._warn(node, label, "is ticked as done, so it does not run. Untick it if it should repeat.")
        if label.role == "examples" and not scope.when:
            if any(each.label.when for each in node.walk()):
                self._warn(node, label, "holds examples, which do not run. Rename it to run them.")
            return True
        remark = is_aside(node) or (node.kind in ("line", "lead") and not scope.when)
        blank = node.kind == "item" and not label.text
        from_template = remark and says(label.text, "template") and not label.when
        filler = blank or from_template or is_only(label.text, "placeholder")
        return label.role == "done" or (filler and not node.children) or (node.kind == "code" and scope.top)

    def _rule_lines(self, node: Node, role: str) -> list[str]:
        label = node.label
        if label.role == "quiet" and role != "quiet-inside":
            self.settings.take_quiet_hours(node)
            role = "quiet-inside"
        elif label.key == "zone":
            self.settings.take_zone(node)
        elif role == "notes" and label.when and not self._is_setting(node, Scope(top=True)) and label.set_off:
            self._warn(node, label, "stands among notes, so it does not run. Move it under its own heading.")
        lines = [node.source]
        for child in node.children:
            if child.kind == "heading" and child.label.when and not child.label.role:
                self._visit(child, Scope())
            elif not self._is_dropped(child, Scope(When())):
                self._notice_outside_cron(child)
                lines += self._rule_lines(child, role)
        bare_title = len(lines) == 1 and node.kind in ("heading", "lead") and not label.window
        return [] if bare_title else lines

    def _is_setting(self, node: Node, scope: Scope) -> bool:
        label = node.label
        if label.key == "zone" and not node.children:
            self.settings.take_zone(node)
            return True
        if scope.top and is_field(node) and label.when:
            self.settings.take_cadence(node, label.when)
            return True
        prose = node.kind == "line" or (node.kind == "lead" and scope.top and not label.title)
        if prose and label.when and beat_in(label.when) and says(label.text, "itself"):
            self.settings.take_cadence(node, label.when)
            node.label = replace(label, when=None)
        elif node.kind == "heading" and node.children and not label.when:
            untitled = is_empty(label.title) or is_only(label.text, "when")
            if untitled and all(is_field(child) or child.label.role == "quiet" for child in node.children):
                self._children(node, Scope(top=True))
                return True
        return False

    def _notice_outside_cron(self, node: Node) -> None:
        text = node.label.text
        titled = node.kind in ("heading", "lead") and says(text, "outside_titles")
        listed = titled and any(each.label.when for child in node.children for each in child.walk())
        if listed or (says(text, "outside") and not text.endswith("?")):
            advice = "Scheduled jobs in this file run here too; to avoid two runs, mark them (disabled)."
            self._warn(node, node.label, f"speaks of jobs that an outside cron runs. {advice}")

    def _add_rule(self, lines: list[str], node: Node) -> None:
        if text := textwrap.dedent("\n".join(lines)).strip().lstrip("# "):
            self.rules.append(text)
            if may_ask(node):
                self.spare.setdefault(text, node.line)

    def _warn(self, node: Node, label: Label, text: str) -> None:
        self.notices.append((node.line, f"{quote(label)} {text}"))
