"""Fills the templates. Whatever anyone wrote stays text."""

import json
from dataclasses import replace
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import jinja2

from reactor.learning.ratings import VERDICTS
from reactor.reports import status_text
from reactor.reports.status import Status
from reactor.safety.approval_requests import exactly
from reactor.text import clip, counted, safe
from reactor.web.responses import Response


def page(name: str, status: int = 200, /, **content: Any) -> Response:
    text = _templates().get_template(f"{name}.html").render(content)
    return Response(status, {"Content-Type": "text/html; charset=utf-8"}, text.encode())


@cache
def static(name: str) -> bytes:
    return (files(__package__) / "static" / name).read_bytes()


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: safe(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(address=address, VERDICTS=VERDICTS, troubles=_troubles)
    templates.filters.update(
        counted=counted,
        clip=clip,
        exactly=lambda arguments: exactly(json.dumps(arguments)),
        when=_when,
        percent=lambda share: "–" if share is None else f"{share:.0%}",
        money=status_text.money,
    )
    return templates


def address(path: str, /, **query: object) -> str:
    """Make a relative address, so that a proxy may put us under any prefix."""
    given = {key: value for key, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, errors='backslashreplace')}" if given else path


def _when(time: datetime, now: datetime) -> str:
    time = time.astimezone(now.tzinfo)
    if time.date() == now.date():
        return f"{time:%H:%M}"
    year = "" if abs(time - now).days < 180 else f" {time.year}"
    return f"{time:%a} {time.day} {time:%b}{year}, {time:%H:%M}"


def _troubles(status: Status) -> list[status_text.Note]:
    """Return the notes of `reactor status`, less those that have a place of their own on the page."""
    return list(status_text.each_note(replace(status, approvals=[], held=[], held_count=0, review_count=0)))
