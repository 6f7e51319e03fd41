"""Reads a message's header and parts, in whatever form a mail program wrote them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.utils import parsedate_to_datetime

from reactor.text import one_line
from reactor.triggers.poll import plain_text
from reactor.triggers.poll.poller import fingerprint

FIELDS = ("FROM", "SUBJECT", "DATE", "MESSAGE-ID", "LIST-ID", "LIST-UNSUBSCRIBE", "PRECEDENCE")

# Every field is read as free text, since the strict parsers raise on some that senders write.
_LENIENT = policy.default.clone(header_factory=HeaderRegistry(use_default_map=False))
_STUB = 200
"""A plain text shorter than this may only say that the mail is in HTML."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Header:
    uid: int
    mark: str
    """What the message is known by, whatever its number."""
    has_id: bool
    name: str
    address: str
    subject: str
    sent: datetime | None
    arrived: datetime | None
    bulk: bool
    read: bool
    withdrawn: bool
    """It is deleted, or a draft."""

    @property
    def sender(self) -> str:
        return f"{self.name} <{self.address}>" if self.name and self.address else self.name or self.address

    @property
    def time(self) -> float:
        """The earlier of its two times, since a move to another server may set its arrival anew."""
        return min((each.timestamp() for each in (self.sent, self.arrived) if each), default=0)


@dataclass(frozen=True, slots=True)
class Contents:
    body: str
    attachments: list[str]


def header(uid: int, raw: bytes, flags: Sequence[bytes], arrived: datetime | None) -> Header:
    message, marks = message_from_bytes(raw, policy=_LENIENT), {flag.lower() for flag in flags}
    fields = {name: _field(message, name) for name in FIELDS}
    name, _, address = fields["FROM"].rpartition("<")
    return Header(
        uid=uid,
        mark=fingerprint(*(fields[name] for name in ("MESSAGE-ID", "DATE", "FROM", "SUBJECT"))),
        has_id=bool(fields["MESSAGE-ID"]),
        name=one_line(name.strip(' "'), 100),
        address=one_line(address.partition(">")[0], 200),
        subject=one_line(fields["SUBJECT"], 300),
        sent=_date(fields["DATE"]),
        arrived=arrived,
        bulk=bool(fields["LIST-ID"] or fields["LIST-UNSUBSCRIBE"])
        or fields["PRECEDENCE"].lower() in ("bulk", "list", "junk"),
        read=b"\\seen" in marks,
        withdrawn=bool(marks & {b"\\deleted", b"\\draft"}),
    )


def _field(message: Message, name: str) -> str:
    with suppress(ValueError, LookupError):
        return " ".join(str(message.get(name, "")).split())
    return ""


def _date(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        found = parsedate_to_datetime(text)
        if 1970 < found.year < 9000:
            return found if found.tzinfo else found.replace(tzinfo=UTC)
    return None


def contents(parts: Sequence[tuple[bytes, bytes]]) -> Contents:
    """Find the text and the attachments among a message's parts, each given as its header and the start of its body."""
    texts: dict[str, list[str]] = {"text/plain": [], "text/html": []}
    attachments = []
    for head, body in parts:
        part = message_from_bytes(
            re.sub(rb"[\r\n]*\Z", b"", head, count=1) + b"\r\n\r\n" + body, policy=_LENIENT
        )
        kind, name = part.get_content_type(), one_line(part.get_filename() or "", 100)
        attached = part.get_content_disposition() == "attachment"
        if kind in texts and not (name or attached):
            data = part.get_payload(decode=True)
            texts[kind].append(
                plain_text.decoded(data if isinstance(data, bytes) else b"", part.get_content_charset())
            )
        elif attached or not part["Content-ID"] or part.get_content_maintype() != "image":  # or it is a logo
            attachments.append(name or f"(unnamed, {one_line(kind, 60)})")
    text = plain_text.tidy("\n".join(texts["text/plain"]))
    if len(text) < _STUB:
        text = max(text, plain_text.tidy("\n".join(map(plain_text.from_html, texts["text/html"]))), key=len)
    return Contents(plain_text.bounded(text), attachments)
