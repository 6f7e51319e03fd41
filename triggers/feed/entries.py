"""Reads the entries of an RSS, Atom or JSON feed."""

import codecs
import io
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from xml.sax import SAXException

from reactor.errors import ConfigError, ReactorError
from reactor.system import http
from reactor.triggers.poll import plain_text
from reactor.triggers.poll.download import Document

_LONGEST_HTML = 200_000


@dataclass(frozen=True, slots=True)
class Text:
    """Text as the feed has it. Only that of new entries is worth turning into plain text."""

    raw: str = ""
    is_html: bool = False

    def plain(self) -> str:
        raw = self.raw[:_LONGEST_HTML]
        return plain_text.from_html(raw) if self.is_html else plain_text.tidy(raw)


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    title: Text
    link: str
    published: datetime | None
    updated: datetime | None
    body: Text

    @property
    def date(self) -> datetime | None:
        return self.published or self.updated


@dataclass(frozen=True, slots=True)
class Contents:
    title: Text
    site: str
    entries: list[Entry]


def read(document: Document, host: str) -> Contents:
    """Read a feed. Anything else is a fault, lest a login page pass for a feed with no news."""
    is_json = document.body.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    if not (contents := _from_json(document.body) if is_json else _from_xml(document, host)):
        raise ConfigError(
            f"{host} gives no RSS, Atom or JSON feed, but perhaps a login page or the site itself. "
            "Check that url is the feed's own address, and whether it needs username and password_env"
        )
    return contents


def _from_xml(document: Document, host: str) -> Contents | None:
    import feedparser

    parsed = feedparser.parse(
        io.BytesIO(document.body.lstrip()),  # given bytes that name a file, it would read that file
        response_headers={"content-type": document.content_type} if document.charset else {},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version"):
        return None
    if isinstance(parsed.get("bozo_exception"), SAXException):
        if len(parsed.entries) > len(re.findall(rb"</(?:\w+:)?(?:item|entry)\s*>", document.body)):
            parsed.entries.pop()  # it is cut off, and would pass for known when it comes whole
        if not parsed.entries:
            raise ReactorError(f"the feed at {host} is damaged, and has no entry that can be read")
    entries = [
        Entry(
            id=each.get("id", ""),
            title=_detail(each.get("title_detail")),
            link=_link(each),
            published=_time(each.get("published_parsed")),
            updated=_time(dict(each).get("updated_parsed")),
            body=_detail(next(iter(each.get("content", ())), None) or each.get("summary_detail")),
        )
        for each in parsed.entries
    ]
    return Contents(_detail(parsed.feed.get("title_detail")), parsed.feed.get("link", ""), entries)


def _link(entry: Any) -> str:
    """Return an entry's link, or its podcast's file. feedparser takes any id for a link, even a bare number."""
    link = entry.get("link", "")
    if link and (http.is_address(link) or link != entry.get("id")):
        return str(link)
    return next((file.get("href", "") for file in entry.get("enclosures", ())), "")


def _detail(detail: Any) -> Text:
    return Text(detail.get("value", ""), "html" in detail.get("type", "")) if detail else Text()


def _time(parts: Any) -> datetime | None:
    with suppress(TypeError, ValueError):
        return datetime(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], tzinfo=UTC)
    return None


def _from_json(body: bytes) -> Contents | None:
    try:
        feed = json.loads(body)
    except (ValueError, RecursionError):
        return None
    if not isinstance(feed.get("items"), list) or "jsonfeed" not in _field(feed, "version"):
        return None
    entries = [
        Entry(
            id=_field(item, "id"),
            title=Text(_field(item, "title")),
            link=_field(item, "url", "external_url"),
            published=_iso_time(_field(item, "date_published")),
            updated=_iso_time(_field(item, "date_modified")),
            body=Text(html, is_html=True)
            if (html := _field(item, "content_html"))
            else Text(_field(item, "content_text", "summary")),
        )
        for item in feed["items"]
        if isinstance(item, dict)
    ]
    return Contents(Text(_field(feed, "title")), _field(feed, "home_page_url"), entries)


def _field(item: dict[str, Any], *names: str) -> str:
    """Return the first of these fields that holds text or a number."""
    found = (item.get(name) for name in names)
    return next((str(value) for value in found if type(value) in (str, int, float) and value != ""), "")


def _iso_time(text: str) -> datetime | None:
    with suppress(ValueError):
        found = datetime.fromisoformat(text)
        return found if found.tzinfo else found.replace(tzinfo=UTC)
    return None
