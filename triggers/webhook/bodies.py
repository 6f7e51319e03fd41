"""Reads a body as JSON, a form or plain text."""

import codecs
import email
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from email.message import Message
from typing import Any
from urllib.parse import parse_qsl

from reactor.triggers.webhook.request import Refused, Request

DEEPEST = 64
MOST_FIELDS = 1000
MOST_EVENTS = 1000

_FORM = "application/x-www-form-urlencoded"
_TOO_DEEP = f"the body is nested more than {DEEPEST} levels deep"
_TOO_MANY = f"a form may have at most {MOST_FIELDS} fields"
_OBJECTS = re.compile(r'\s*(?:\[\s*)?\{\s*"')
# Ours, even with the wrong quotes or with those that a shell has eaten.
_OURS = re.compile(r"""\s*'?(?:\[\s*)?\{\s*\\?["'“]?(?:text|urgency|topic)\\?["'”]?\s*:""")
# Python has these as codecs. They rewrite text, and the first two take quadratic time.
_NO_CHARSETS = ("punycode", "idna", "unicode-escape", "raw-unicode-escape")
_FIELD = re.compile(r"[^\s=&]+=")
# Shell scripts paste raw newlines into strings, and Python's own encoder writes NaN.
_JSON = json.JSONDecoder(strict=False, parse_constant=lambda name: None)


class _NotJson(Refused):
    pass


def parse(request: Request) -> Any:
    """JSON as it is, a form as a dict, and anything else as a string."""
    kind = request.content_type
    if kind == "multipart/form-data":
        return _form(_parts(request))
    text = _decode(request.body, request.charset)
    if kind.endswith(("/json", "+json")) and text:
        return _json(text)
    # `curl -d` calls everything a form, and `fetch` calls everything text.
    if _OURS.match(text) or (_OBJECTS.match(text) and (kind == _FORM or '"urgency"' in text)):
        return _json(text)  # taken as text, a broken one would lose its urgency unnoticed
    if _OBJECTS.match(text):
        with suppress(_NotJson):
            return _json(text)
    if kind == _FORM and _FIELD.match(text):
        if text.count("&") >= MOST_FIELDS:
            raise Refused(400, _TOO_MANY)
        with _strictly(request.charset, "a %-escape in the form") as encoding:
            pairs = parse_qsl(text, keep_blank_values=True, encoding=encoding, errors="strict")
        return _form(pairs)
    return text


def events_in(body: Any) -> list[dict[str, Any]]:
    """The body, if it is a list of objects that each have a `text`; otherwise []."""
    if not isinstance(body, list) or not all(isinstance(each, dict) and "text" in each for each in body):
        return []
    if len(body) > MOST_EVENTS:
        raise Refused(400, f"a list may have at most {MOST_EVENTS} events")
    return body


def unpacked(value: Any) -> Any:
    """Return the objects that a string holds as JSON, as a form's field may. Any other value stays as it is."""
    if isinstance(value, str) and _OBJECTS.match(value):
        with suppress(Refused):
            return _json(value)
    return value


def _decode(raw: bytes, charset: str | None, what: str = "the body") -> str:
    with _strictly(charset, what) as encoding:
        return raw.decode(encoding).removeprefix("\ufeff")


@contextmanager
def _strictly(charset: str | None, what: str) -> Iterator[str]:
    """Give the encoding to read with, and refuse what is not valid in it. A guess would garble words unnoticed."""
    try:
        encoding = codecs.lookup(charset or "utf-8").name
        if encoding in _NO_CHARSETS:
            raise LookupError(encoding)
        yield encoding
    except UnicodeDecodeError:
        raise Refused(
            400,
            f"{what} is not valid {encoding.upper()}. Send UTF-8, or name the encoding that it has "
            'in Content-Type, as in "; charset=windows-1252"',
        ) from None
    except (LookupError, ValueError):
        raise Refused(400, "the charset in Content-Type is unknown; send UTF-8") from None


def _json(text: str) -> Any:
    try:
        value = _JSON.decode(text)
    except RecursionError:
        raise Refused(400, _TOO_DEEP) from None
    except ValueError as error:
        raise _NotJson(400, f"the body is not valid JSON: {error}") from None
    if text.count("{") + text.count("[") > DEEPEST and _too_deep(value):
        raise Refused(400, _TOO_DEEP)
    return value


def _too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(DEEPEST):
        inside = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        level = [item for item in inside if isinstance(item, dict | list)]
    return bool(level)


def _form(pairs: Iterable[tuple[str, str]]) -> Any:
    found: dict[str, list[str]] = {}
    for name, value in pairs:
        found.setdefault(name, []).append(value)
    if list(found) == ["payload"]:  # how GitHub wraps JSON in a form
        with suppress(_NotJson):
            return _json(found["payload"][0])
    return {name: each[0] if len(each) == 1 else each for name, each in found.items()}


def _parts(request: Request) -> Iterable[tuple[str, str]]:
    """The names and values of a multipart form. Of an uploaded file, only the name is kept."""
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode(errors="replace")
    boundary = email.message_from_bytes(head).get_boundary("")
    if request.body.count(f"\n--{boundary}".encode(errors="replace")) > MOST_FIELDS:
        raise Refused(400, _TOO_MANY)
    if len(re.findall(rb"(?im)^content-type:\s*(?:multipart|message)/", request.body)) > DEEPEST:
        raise Refused(400, _TOO_DEEP)
    form = email.message_from_bytes(head + request.body)
    if not form.is_multipart():
        raise Refused(400, "the form's parts do not match the boundary in Content-Type")
    for part in form.walk():
        name, filename = (_disposition(part, key, request.charset) for key in ("name", "filename"))
        if name and isinstance(raw := part.get_payload(decode=True), bytes):
            charset = part.get_content_charset() or request.charset
            yield name, filename or _decode(raw, charset, "a field of the form")


def _disposition(part: Message, key: str, charset: str | None) -> str:
    """Read a parameter of a part's Content-Disposition from its bytes, since `email` garbles all but ASCII."""
    what, header = "a name in the form", Message()
    for name, value in part.raw_items():
        if name.lower() == "content-disposition":
            header[name] = _decode(value.encode("ascii", "surrogateescape"), charset, what)
    found = header.get_param(key, "", header="Content-Disposition")
    if isinstance(found, tuple):  # name*=CHARSET''ESCAPES
        return _decode(found[2].encode("raw-unicode-escape"), found[0] or charset, what)
    return found
