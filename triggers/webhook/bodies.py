"""Reads a body as JSON, a form or plain text."""

import codecs
import email
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from email.utils import collapse_rfc2231_value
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
        return _form(parse_qsl(text, keep_blank_values=True, encoding=request.charset or "utf-8"))
    return text


def events_in(body: Any) -> list[dict[str, Any]]:
    """The body, if it is a list of objects that each have a `text`; otherwise []."""
    if not isinstance(body, list) or not all(isinstance(each, dict) and "text" in each for each in body):
        return []
    if len(body) > MOST_EVENTS:
        raise Refused(400, f"a list may have at most {MOST_EVENTS} events")
    return body


def _decode(raw: bytes, charset: str | None) -> str:
    with suppress(LookupError, ValueError):
        if not charset or codecs.lookup(charset).name != "punycode":  # no charset, and quadratic to decode
            return raw.decode(charset or "utf-8", "replace").removeprefix("\ufeff")
    raise Refused(400, "the charset in Content-Type is unknown; send UTF-8")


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
        name = part.get_param("name", header="Content-Disposition")
        if name and isinstance(raw := part.get_payload(decode=True), bytes):
            value = part.get_filename() or _decode(raw, part.get_content_charset())
            yield collapse_rfc2231_value(name), value
