"""A file as a tree. Headings, bold lead-ins, bullets, table rows and YAML entries all become nodes."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from reactor.triggers.heartbeat.document.labels import Label, is_empty, is_only, read_label, says, starts
from reactor.triggers.heartbeat.document.preprocess import Notice, visible_lines

_DEEPEST = 60
_BOLD_LEAD, _PLAIN_LEAD, _LINE = 7, 8, 9
_BOLD = re.compile(r"[^\w*]{0,6}(\*\*|__)(?P<head>.{1,200}?)\1(?P<rest>.*)")
_ENTRY = re.compile(r"([a-z_]+): *(.*)", re.IGNORECASE)


@dataclass(slots=True)
class Node:
    kind: Literal["heading", "lead", "item", "line", "row", "table", "code", "ruler"]
    line: int
    source: str
    """Its own lines, without those of its children."""
    label: Label = field(default_factory=Label)
    level: int = _LINE
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def outline(text: str) -> tuple[Node, list[Notice]]:
    lines, notices = visible_lines(text)
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST}).enable("table")
    tokens = parser.disable(["code", "reference", "inline"]).parse("\n".join(lines))
    too_deep = [token.map[0] for token in tokens if token.level >= _DEEPEST - 1 and token.map]
    if too_deep:
        notices.append((too_deep[0] + 1, "this is nested too deeply to be read."))
    blocks = [node for block in SyntaxTreeNode(tokens).children for node in _nodes(block, lines)]
    return _nest(blocks), notices


def _span(block: SyntaxTreeNode) -> tuple[int, int]:
    return block.map or (0, 0)


def _nodes(block: SyntaxTreeNode, lines: list[str]) -> Iterator[Node]:
    start, end = _span(block)
    if block.type == "heading":
        yield from _heading(block, lines)
    elif block.type == "paragraph":
        yield from _lines(block, lines)
    elif block.type == "list_item":
        yield _entry(lines[start:end], start) or _item(block, lines)
    elif block.type == "table":
        yield from _table(block, lines)
    elif block.type in ("fence", "hr"):
        yield Node("code" if block.type == "fence" else "ruler", start + 1, "\n".join(lines[start:end]))
    else:
        for child in block.children:
            yield from _nodes(child, lines)


def _heading(block: SyntaxTreeNode, lines: list[str]) -> Iterator[Node]:
    start, end = _span(block)
    text = block.children[0].content
    sentence = bool(re.search(r"(?<![ap]\.m)[.。]$", text))
    if block.markup == "-" and (sentence or "\n" in text or starts(text, "verbs") or ": " in text):
        yield from _lines(block, lines)  # a ruler typed straight under a paragraph
        yield Node("ruler", end, "")
        return
    label = read_label(text, title=True)
    if block.markup == "#" and _is_comment(label, lines, start, sentence):
        return
    level = int(block.tag[1])
    yield Node("heading", start + 1, f"{'#' * level} {text}", label=label, level=level)


def _is_comment(label: Label, lines: list[str], number: int, sentence: bool) -> bool:
    """Whether a line with one # is a comment and no heading, since templates use # as a shell does."""
    if re.match(r"\s*#\s*($|[-#*] |##)", lines[number]) or says(label.text, "template"):
        return True
    above, below = lines[max(0, number - 1) : number], lines[number + 1 : number + 2]
    in_a_run = any(re.match(r"#( |$)", line) for line in above + below)
    has_body = any(line and line[0] != "#" for line in below)
    return (sentence and not (label.when and has_body)) or (in_a_run and not has_body and not label.when)


def _lines(block: SyntaxTreeNode, lines: list[str]) -> Iterator[Node]:
    """Make a node of each line of a paragraph, unless it is plainly the wrapped end of the one before."""
    start, _ = _span(block)
    texts = [text.strip() for text in block.children[0].content.split("\n")]
    begins = [
        number
        for number, text in enumerate(texts)
        if not (number and len(texts[number - 1]) > 60 and text[:1].islower() and ":" not in text[:30])
    ]
    for first, last in zip(begins, [*begins[1:], len(texts)], strict=True):
        text, source = " ".join(texts[first:last]), "\n".join(lines[start + first : start + last])
        yield _line(text, source, start + first + 1)


def _line(text: str, source: str, number: int) -> Node:
    if re.match(r"[•·▪–]|-[^\W\d]|\[[ xX]?\]|\d+、", text):
        return Node("item", number, source, read_label(text, title=False))
    bold = _BOLD.match(text)
    whole = bool(bold and not re.sub(r"[(（].*|\W", "", bold["rest"]) and not bold["head"].endswith("."))
    label = read_label(text, title=whole or (text.endswith((":", "：")) and len(text.split()) < 7))
    if label.key and label.value:
        return Node("line", number, source, label)
    if whole or text.rstrip("*_").endswith((":", "：")):
        titled = bold and (label.when or label.role or not is_empty(label.text))
        return Node("lead", number, source, label=label, level=_BOLD_LEAD if titled else _PLAIN_LEAD)
    return Node("line", number, source, label)


def _item(block: SyntaxTreeNode, lines: list[str]) -> Node:
    nodes = [node for child in block.children for node in _nodes(child, lines)]
    if not nodes or nodes[0].kind not in ("line", "lead", "item"):
        return Node("item", _span(block)[0] + 1, "", children=nodes)
    first = nodes[0]
    return replace(first, kind="item", level=_LINE, children=first.children + nodes[1:])


def _entry(lines: list[str], start: int) -> Node | None:
    """One entry of a `tasks:` block. Only its flat keys are read, as such a block is seldom valid YAML."""
    indent = len(lines[0]) - len(lines[0].lstrip(" -"))
    if not re.match(r"\s*- +[a-z_]+:", lines[0]):
        return None
    entries: list[tuple[int, str, list[str]]] = []
    for number, line in enumerate(lines, start + 1):
        if (number == start + 1 or not line[:indent].strip()) and (entry := _ENTRY.match(line[indent:])):
            entries.append((number, entry[1], [entry[2]]))
        elif entries and not line[: indent + 1].strip().startswith("#"):
            entries[-1][2].append(line)
    nodes = [_pair(number, key, _scalar(value)) for number, key, value in entries]
    keys = {node.label.key for node in nodes}
    if not ("name" in keys and len(nodes) > 1) and not ("when" in keys and "" in keys):
        return None
    return _row(start + 1, nodes)


def _scalar(lines: list[str]) -> str:
    first, rest = lines[0], textwrap.dedent("\n".join(lines[1:])).strip()
    if re.fullmatch(r"([|>][-+]?)?", first):
        return rest
    text = f"{first} {rest}".strip()
    quoted = re.fullmatch(r"""(["'])(.*)\1( +#[^"']*)?""", text, re.DOTALL)
    return quoted[2].replace('\\"', '"') if quoted else text


def _pair(number: int, key: str, value: str) -> Node:
    text = f"{key}: {value}" if key else value
    label = read_label(f"{key}: {value.partition(' #')[0]}", title=False)
    # What a task is asked to do is never read for a schedule.
    return Node("line", number, value if is_empty(key) else text, label if label.key else Label(value))


def _row(number: int, cells: list[Node]) -> Node:
    plain = (cell for cell in cells if not cell.label.key and not is_empty(cell.label.text))
    named = next((cell for cell in cells if cell.label.key == "name"), None) or next(plain, None)
    name = (named.label.value or named.label.text) if named else ""
    label = read_label(name, title=False)
    title = Label(name, label.title or name, role="off" if label.role == "off" else "", speak=label.speak)
    return Node("row", number, name, title, children=[cell for cell in cells if cell is not named])


def _table(block: SyntaxTreeNode, lines: list[str]) -> Iterator[Node]:
    start, end = _span(block)
    header, *rows = [row for part in block.children for row in part.children]
    names = [cell.children[0].content.strip("* ") for cell in header.children]
    cells = [[cell.children[0].content for cell in row.children] for row in rows]
    timing = {n for n, name in enumerate(names) if _is_timing(name, [row[n] for row in cells])}
    if not timing:
        yield Node("table", start + 1, "\n".join(lines[start:end]))
        return
    for row, texts in zip(rows, cells, strict=True):
        number = _span(row)[0] + 1
        keys = [
            "schedule" if n in timing and not is_only(name, "when") else name[:60]
            for n, name in enumerate(names)
        ]
        pairs = [_pair(number, key, text) for key, text in zip(keys, texts, strict=True) if text.strip("-— ")]
        node = _row(number, pairs)
        if any(text.startswith("~~") or is_only(text, "off") for text in texts):
            node.label = replace(node.label, role="off")
        yield node


def _is_timing(name: str, cells: list[str]) -> bool:
    """Whether a table's column holds schedules, as against past runs or limits."""
    if says(name, "done") or re.search(r"\b(last|next)\b", name.lower()):
        return False
    labels = [
        read_label(f"{name}: {cell}" if is_only(name, "when") else cell, title=True) for cell in cells[:20]
    ]
    plain = sum(bool(label.when and (label.key or not label.title)) for label in labels)
    return plain > (0 if says(name, "when") else len(labels) / 2)


def _nest(blocks: list[Node]) -> Node:
    root = Node("heading", 1, "", level=0)
    open_nodes = [root]
    for node in blocks:
        while _ends(open_nodes[-1], node):
            open_nodes.pop()
        if node.kind != "ruler":
            open_nodes[-1].children.append(node)
        if node.level < _LINE or (node.kind == "line" and _introduces(node.label)):
            open_nodes.append(node)
    return root


def _introduces(label: Label) -> bool:
    """Whether a line owns the list under it: "Every hour, look at:", but not "This list runs every hour"."""
    return bool(label.when and label.title and not label.key and not says(label.text, "itself"))


def _ends(parent: Node, node: Node) -> bool:
    if parent.kind == "heading":
        # What follows a section that does not run is not lost with it.
        footer = node.kind == "ruler" or (node.kind != "item" and node.label.role in ("standing", "quiet"))
        return node.level <= parent.level or (footer and parent.label.role in ("off", "done"))
    if parent.kind == "line":
        # After a finished sentence, a list that opens with a schedule holds other tasks, and no steps.
        finished = parent.label.text.endswith((".", "。")) and not parent.children
        if finished and node.label.set_off and node.label.title:
            return True
        return node.kind not in ("item", "code")
    if node.kind in ("heading", "ruler"):
        return True
    if node.kind == "lead":
        # "Steps:" and its like go on with the lead-in above them.
        meant = node.label.when or node.label.role not in ("", "notes")
        sibling = node.level <= parent.level and (bool(parent.children) or not parent.label.when)
        return bool(meant or (sibling and not (node.level == _PLAIN_LEAD and parent.label.when)))
    if node.kind != "line":
        return False
    after_list = bool(parent.children) and parent.children[-1].kind == "item"
    apart = node.label.role in ("quiet", "standing") or (node.label.set_off and node.label.title)
    return bool(apart or (after_list and not parent.label.when))
