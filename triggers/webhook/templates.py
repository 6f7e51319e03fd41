"""A hook's filter and template, in Jinja. What a sender wrote is only ever a value in them."""

from collections.abc import Callable
from typing import Any, TypeVar

from jinja2 import ChainableUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from reactor.errors import ConfigError
from reactor.text import suggest
from reactor.triggers.webhook.request import Headers

T = TypeVar("T")

_NAMES = ("body", "headers", "alert")


class _Environment(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Look for a key first, so that `body.items` and `body.values` are the sender's fields if it has them."""
        return self.getitem(obj, attribute)


class _ByName:
    """Headers that cannot be listed, so that `{{ headers }}` puts no credential in the journal."""

    __iter__ = None

    def __init__(self, headers: Headers) -> None:
        self._headers = headers

    def __getitem__(self, name: str) -> str:
        if str(name).lower() in ("authorization", "cookie"):
            raise KeyError(name)
        return self._headers[name]

    def __repr__(self) -> str:
        return "(headers)"


class Templates:
    """A hook's filter and template. A fault in one is added to `problems`, so that it costs no event."""

    def __init__(self, filter: str | None, template: str | None) -> None:
        jinja = _Environment(undefined=ChainableUndefined, finalize=lambda v: "" if v is None else v)
        self._filter = _compile(jinja, "filter", filter, jinja.compile_expression)
        self._template = _compile(jinja, "template", template, jinja.from_string)

    def passes(self, body: Any, headers: Headers, alert: Any, problems: list[str]) -> bool:
        try:
            return not self._filter or bool(self._filter(body=body, headers=_ByName(headers), alert=alert))
        except Exception as error:
            problems.append(f"the filter failed with {type(error).__name__}, so the event was let through")
            return True

    def text(self, body: Any, headers: Headers, alert: Any, problems: list[str]) -> str:
        if not self._template:
            return ""
        try:
            return self._template.render(body=body, headers=_ByName(headers), alert=alert).strip()
        except Exception as error:
            problems.append(f"the template failed with {type(error).__name__}, so the plain text was used")
            return ""


def _compile(jinja: _Environment, what: str, source: str | None, make: Callable[[str], T]) -> T | None:
    if source is None:
        return None
    if not isinstance(source, str) or not source.strip():
        raise ConfigError(f"{what} must be Jinja text, or be left out")
    if what == "filter" and source.lstrip().startswith("{{"):
        raise ConfigError("filter must be a bare expression. Remove the {{ }} around it")
    try:
        compiled = make(source)
        as_template = "{{ " + source + " }}" if what == "filter" else source
        used = meta.find_undeclared_variables(jinja.parse(as_template))
    except TemplateSyntaxError as error:
        raise ConfigError(f"{what} is not valid Jinja, at line {error.lineno}: {error.message}") from None
    if unknown := used.difference(_NAMES):
        name = min(unknown)
        advice = suggest(name, _NAMES) or f" For a field of the request, write body.{name}."
        raise ConfigError(f"{what} uses {name!r}, but there are only {', '.join(_NAMES)}.{advice}")
    return compiled
