"""What a node means where it stands: the same line is a task here, and a step or a setting there."""

from dataclasses import dataclass, replace

from reactor.model.records import Speak
from reactor.triggers.heartbeat.document.labels import (
    ONE_DATE,
    Label,
    is_date,
    is_empty,
    is_only,
    read_label,
    says,
    starts,
)
from reactor.triggers.heartbeat.document.outline import Node
from reactor.triggers.heartbeat.document.settings import beat_in
from reactor.triggers.heartbeat.phrases.when import When, every_beat


@dataclass(frozen=True)
class Scope:
    """What surrounds a node."""

    when: When | None = None
    title: str = ""
    speak: Speak | None = None
    top: bool = False
    """Straight under the file's own title."""


def is_file_title(node: Node, alone: bool) -> bool:
    label = node.label
    if label.when:
        gives_beat = bool(beat_in(label.when)) and not every_beat(label.when)
        return gives_beat and says(label.title or label.text, "itself")
    return not label.problem and (says(label.text, "itself") or (alone and not label.role))


def stands_alone(node: Node, label: Label, outer: When | None) -> bool:
    """Whether a node with a schedule is a task of its own, or a step in the task around it."""
    when = label.when or When()
    if outer is None:
        return node.kind in ("heading", "lead", "row") or not every_beat(when)
    own, period = when.period, outer.period
    same_period = own and period and (own.unit, own.amount) == (period.unit, period.amount)
    if same_period and when.facts.keys() <= {"period"}:
        return node.kind == "heading" and label.set_off
    firm = outer.has("moment", "cron") or bool(period and period.unit in ("second", "minute", "hour"))
    if node.kind in ("heading", "row"):
        return not firm or label.set_off or when.has("moment", "period")
    if firm:
        # A bullet such as "Tuesday 18:00 football" is something for the task to know.
        return label.set_off and (node.kind != "item" or when.has("period", "count", "cron"))
    return not (when.has("loose") and period and period.unit == "beat")


def is_rule(node: Node, scope: Scope) -> bool:
    role = node.label.role
    if role == "quiet" and scope.when:
        named = says(node.label.text, "quiet")
        return named or (node.kind == "heading" and not _is_window(node))
    if role == "quiet":
        return node.label.key != "when"
    if role == "standing":
        return not scope.when or node.kind != "item"
    within_task = scope.when and not (node.kind == "heading" and node.level <= 2)
    scheduled = role == "notes" and not is_only(node.label.text, "settings") and bool(_fields(node))
    titled = node.kind in ("heading", "lead") or scope.top
    return role in ("rules", "notes") and titled and not within_task and not scheduled


def outlasts_a_date(node: Node) -> bool:
    """Whether a node still counts under a title with one date, as a rule or a task that repeats does."""
    when = node.label.when
    repeats = bool(when and when.has("period", "count", "cron"))
    return repeats or node.label.key == "zone" or node.label.role in ("quiet", "standing", "rules")


def asks(node: Node, scope: Scope) -> bool:
    """Whether the node itself asks for work, and is thus worth a wake."""
    label = node.label
    if node.kind in ("code", "table"):
        return node.kind == "table"
    if is_empty(label.text) or label.key in ("when", "zone", "speak") or label.role in ("rules", "notes"):
        return False
    if node.kind in ("heading", "lead"):
        return not node.children and node.level > 1 and starts(label.text, "verbs")
    if scope.top and is_aside(node):
        return False
    if starts(label.text, "verbs") or label.text.endswith(("?", "？")):
        return True
    if node.kind == "line" and (scope.top or (scope.when and _is_remark(node))):
        return False
    return not starts(label.text, "restraint")


def may_ask(node: Node) -> bool:
    """Whether a rule becomes the task in a file with no other: prose under the title, or "Instructions"."""
    if node.kind == "line":
        return asks(node, Scope()) and not node.label.role and not _is_remark(node)
    return is_only(node.label.text, "instructions") and any(asks(child, Scope()) for child in node.children)


def _is_remark(node: Node) -> bool:
    return is_aside(node) or says(node.label.text, "itself")


def is_aside(node: Node) -> bool:
    """Whether the node is a remark in italics, brackets or a quote."""
    text = node.source.strip()
    starred = text.startswith("*") and text.endswith("*") and not text.startswith("**")
    return node.kind == "line" and (starred or text.startswith(("_", ">", "(")))


def switches_off(label: Label) -> bool:
    return label.key == "status" and (starts(label.value, "off") or is_only(label.value, "no"))


def is_field(node: Node) -> bool:
    """Whether the node is a line that holds a schedule or a part of one, and no task."""
    label = node.label
    if node.children or node.kind not in ("item", "line") or label.role:
        return False
    return label.key in ("when", "zone") or bool(label.when and not label.title)


def with_fields(node: Node) -> Label:
    """The node's label, joined with lines under it such as "Time: 8:00". Those then count as plain text."""
    fields = _fields(node)
    if not fields:
        return node.label
    texts = [each.label.zone if each.label.key == "zone" else each.label.text for each in fields]
    own = "" if node.kind == "row" else node.label.text
    joined = read_label("; ".join(filter(None, [own, *texts])), title=True)
    unread = any(each.label.key == "when" for each in fields) and not joined.when
    problem = joined.problem
    if unread:
        dated = any(each.label.key == "when" and is_date(each.label.value) for each in fields)
        problem = ONE_DATE if dated else (problem or "has no schedule that can be read")
    if joined.when or unread:
        for each in fields:
            each.label = replace(each.label, when=None, problem="", role="")
    return replace(node.label, text=joined.text, when=joined.when, problem=problem, set_off=True)


def _is_window(node: Node) -> bool:
    """Whether a line such as "Active hours: 8:00-22:00" limits the task that it stands under."""
    return bool(node.label.window) and starts(node.label.text, "awake")


def _fields(node: Node) -> list[Node]:
    found = [child for child in node.children if is_field(child)]
    for child in node.children:
        if is_only(child.label.text, "when") and all(map(is_field, child.children)):
            found += child.children
    if node.label.when or any(each.label.key != "zone" for each in found):
        return found + [child for child in node.children if _is_window(child)]
    return _opening_sentence(node)


def _opening_sentence(node: Node) -> list[Node]:
    """The section's first line, if that gives its schedule, as in "Every hour, look at the queue"."""
    timed = [child for child in node.children if child.label.when]
    if node.kind != "heading" or not node.label.title or len(timed) != 1 or timed[0] is not node.children[0]:
        return []
    first = timed[0]
    covers = first.kind == "line" or (first.kind == "lead" and len(node.children) == 1)
    return timed if covers and not first.label.role and not (first.label.when or When()).has("loose") else []
