"""Outside text as a reader would see it, and in a length that suits a prompt."""

import re
from typing import TYPE_CHECKING

from reactor.text import clip

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

LONGEST_BODY = 4000
"""Of the body in an event's data."""

_SHORTEST_EXCERPT, _LONGEST_EXCERPT, _ALL_EXCERPTS = 200, 1500, 3000
_UNSEEN = (
    "script, style, template, noscript, svg, title, [hidden], "
    "[style*='display:none' i], [style*='display: none' i]"
)
_BLOCKS = (
    "address, article, aside, blockquote, br, dd, details, div, dt, figcaption, footer, form, h1, h2, h3, h4, h5, h6, "
    "header, hr, li, main, nav, option, p, pre, section, summary, table, tr"
)
_NEW_LINE, _NEW_NODE = "\u2029", "\ufdd0"
# Newsletters pad their previews with these.
_INVISIBLE = re.compile("[\u00ad\u034f\u200b\u2060\ufeff]|(?<!\\w)[\u200c\u200e\u200f]")
_LONG_LINK = re.compile(r"(https?://[^\s/]+/)\S{150,}")


def decoded(data: bytes, charset: str | None) -> str:
    """Decode text by its label. Browsers' labels come first, in which "iso-8859-1" means what senders mean by it."""
    import webencodings

    label = (charset or "").strip().lower().removeprefix("unicode-1-1-")
    encoding = webencodings.UTF8 if label in ("", "ascii", "us-ascii") else webencodings.lookup(label)
    if encoding and encoding.name != "replacement":
        return str(webencodings.decode(data, encoding)[0])
    try:
        return data.decode(label, "replace")
    except (LookupError, ValueError):
        return data.decode(errors="replace")


def from_html(html: str | bytes) -> str:
    """Return the text of a document. Given bytes, it goes by the encoding that the document declares."""
    from selectolax.lexbor import LexborHTMLParser

    body = LexborHTMLParser(html, encoding=True).body
    return of_element(body) if body else ""


def of_element(element: "LexborNode") -> str:
    """Return the text that a browser would show, a line for each block. It changes the element."""
    for unseen in reversed(element.css(_UNSEEN)):
        if unseen.mem_id != element.mem_id:
            unseen.decompose()
    for cell in element.css("td, th, del, s"):
        cell.insert_child(" ")
    for block in element.css(_BLOCKS):
        if block.mem_id != element.mem_id:
            block.insert_before(_NEW_LINE)
            block.insert_after(_NEW_LINE)
    # Neighbours must not run together, or a price of 9 and 99 cents would read as 999.
    text = re.sub(rf"(?<=\w){_NEW_NODE}+(?=\w)", " ", element.text(separator=_NEW_NODE)).replace(
        _NEW_NODE, ""
    )
    return tidy(text.replace("\r", " ").replace("\n", " "))


def tidy(text: str) -> str:
    """Remove empty lines, runs of spaces and invisible characters."""
    lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).splitlines())
    return "\n".join(filter(None, lines))


def excerpt(body: str, among: int) -> str:
    """Return the start of a body on one line. The more events come at once, the shorter, to keep the bill down."""
    longest = min(max(_ALL_EXCERPTS // among, _SHORTEST_EXCERPT), _LONGEST_EXCERPT)
    return clip(" ".join(body.split()), longest)


def bounded(body: str) -> str:
    """Shorten a body for an event's data. Tracking links go first, since they can be longer than all its words."""
    return clip(_LONG_LINK.sub(r"\1…", body[: 50 * LONGEST_BODY]), LONGEST_BODY)
