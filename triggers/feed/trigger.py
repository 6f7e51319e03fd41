"""The Feed trigger: which entries are new, and their events."""

from collections.abc import Container
from contextlib import suppress
from datetime import datetime
from typing import Any, Unpack
from urllib.parse import unquote, urljoin

from reactor.agents.trigger import TriggerOptions
from reactor.model.records import Event
from reactor.system import extras, http, user_code
from reactor.text import clip, one_line
from reactor.triggers.feed import entries
from reactor.triggers.feed.entries import Contents, Entry
from reactor.triggers.poll import plain_text
from reactor.triggers.poll.download import Document, Download
from reactor.triggers.poll.poller import Poller, fingerprint
from reactor.triggers.poll.watch import Found
from reactor.values import Address, Duration, Secret

_ACCEPT = "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9"
_MARKS_OF_GONE_ENTRIES = 3000
_LONGEST_LINK = 1000


class Feed(Poller):
    """Gives an event for each new entry of an RSS, Atom or JSON feed. The first look only records them."""

    hides_data = True

    def __init__(
        self,
        url: Address,
        *,
        name: str = "feed",
        every: Duration = "1h",
        username: str | None = None,
        password: Secret | None = None,
        **options: Unpack[TriggerOptions],
    ) -> None:
        extras.need("feed", "a feed trigger")
        self._download = Download(
            url, username, password, example="https://example.org/atom.xml", accept=_ACCEPT
        )
        super().__init__(name, every, self._download.url, **options)

    async def look(self, cursor: Any, now: datetime) -> Found:
        if not (document := await self._download.if_changed(cursor["version"] if cursor else {}, now)):
            return Found(cursor)
        found: Found = await user_code.call(self._compare, document, cursor["seen"] if cursor else None)
        return found

    def _compare(self, document: Document, seen: list[str] | None) -> Found:
        feed = entries.read(document, self._download.host)
        title = one_line(feed.title.plain(), 80) or self._download.host
        new = [] if seen is None else _new(feed.entries, set(seen))
        # An entry may drop out of a feed and come back.
        marks = dict.fromkeys(mark for entry in feed.entries for mark in _marks(entry))
        gone = [mark for mark in seen or () if mark not in marks][: max(_MARKS_OF_GONE_ENTRIES, len(marks))]
        return Found(
            {"version": document.version, "seen": [*marks, *gone]},
            [self._event(feed, title, entry, len(new)) for entry in new],
            summary=f"entries in {title!r}: {len(feed.entries)}",
        )

    def _event(self, feed: Contents, source: str, entry: Entry, among: int) -> Event:
        title, body = one_line(entry.title.plain(), 300), plain_text.bounded(entry.body.plain())
        link, start = self._link(feed.site, entry.link), plain_text.excerpt(body, among)
        lines = [
            f"{source}: {title or start or 'a new entry'}",
            start if title and start != title else "",
            link,
        ]
        published = entry.date and entry.date.isoformat()
        data = {"title": title, "link": link, "published": published, "body": body}
        return Event("\n".join(filter(None, lines)), data=data)

    def _link(self, site: str, link: str) -> str:
        """Make a link absolute by the feed's site, and not by its own address, which may be a secret."""
        with suppress(ValueError):
            link = urljoin(urljoin(self._download.origin, site), link) if link else ""
        if not http.is_address(link) or any(secret in unquote(link) for secret in self._download.secrets):
            return ""  # a private podcast repeats its token in every link
        return clip("".join(link.split()), _LONGEST_LINK)


def _marks(entry: Entry) -> tuple[str, ...]:
    """Return the marks, of which any shows an entry to be known.

    An edit is no news, unless the entry is also published anew, as a status page does with each update.
    """
    title, body = entry.title.raw, entry.body.raw
    id = entry.id or [title or body, entry.link, str(entry.date)]
    # A site that moves changes its ids and links.
    words = (title or body, str(entry.date)) if entry.date else (title, body, entry.link.partition("://")[2])
    return fingerprint(id, str(entry.published)), fingerprint(id, body), fingerprint(*words)


def _new(listed: list[Entry], seen: Container[str]) -> list[Entry]:
    """Return the entries that are news, the oldest first.

    When a feed grows longer or loses an entry, older ones appear at its end. Those are no news.
    """
    known = [place for place, entry in enumerate(listed) if any(mark in seen for mark in _marks(entry))]
    oldest = min(filter(None, (listed[place].date for place in known)), default=None)
    new, skipped = {}, set(known)
    for place, entry in enumerate(listed):
        is_old = oldest and entry.date and entry.date < oldest and place > known[-1]
        if place not in skipped and not is_old:
            new[_marks(entry)[0]] = entry
    newest_last = list(reversed(new.values()))
    if all(entry.date for entry in newest_last):
        newest_last.sort(key=lambda entry: entry.date.timestamp() if entry.date else 0)
    return newest_last
