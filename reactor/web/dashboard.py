"""The dashboard's routes, and /metrics."""

import re
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from reactor.commands.table import COMMANDS, Command
from reactor.errors import ConfigError, NotFound, ReactorError
from reactor.runtime.instance import Instance
from reactor.system import logs
from reactor.text import storable
from reactor.triggers.webhook.bodies import parse
from reactor.triggers.webhook.request import Refused, Request
from reactor.web import actions, metrics
from reactor.web.auth import Access
from reactor.web.body import Bodies
from reactor.web.request import HttpRequest
from reactor.web.responses import Response, answer, redirect
from reactor.web.router import GET, POST, Handler, Route

log = logs.logger(__name__)

_LARGEST_FORM = 2**20
_PAGES = {"week": "", "day": "day", "agents": "agents", "review": "review", "why": "why"}
_ARGUMENTS = ("recipient", "id", "date", "at", "before", "agent", "find", "page", "done")
_STATIC = {"style.css": "text/css", "icon.svg": "image/svg+xml"}
_OWN_PAGE = re.compile(r"(\./|agents|review|why)\?[\w%=&.~+-]*", re.ASCII)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # with no-referrer, a form's Origin would be null
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Dashboard:
    def __init__(self, instance: Instance, access: Access, counters: metrics.Metrics, bodies: Bodies) -> None:
        self._instance, self._access, self._counters, self._bodies = instance, access, counters, bodies
        self._said: dict[str, str] = {}
        """The last answer of each route, for the page that follows. An address could carry anybody's words."""

    def routes(self) -> dict[str, Route]:
        routes = {
            "/login": Route(("GET",), self._guarded(self._access.log_in, login=False)),
            "/logout": Route(POST, self._guarded(self._access.log_out)),
            "/metrics": Route(GET, self._guarded(self._metrics, login=False)),
        }
        for name, path in _PAGES.items():
            routes[f"/{path}"] = Route(GET, self._guarded(partial(self._page, name)))
        for command in COMMANDS.values():
            if route := command.route:
                routes[f"/{route}"] = Route(POST, self._guarded(partial(self._act, route, command)))
        for name in _STATIC:
            routes[f"/{name}"] = Route(GET, self._guarded(partial(_static, name), login=False))
        return routes

    def _guarded(self, handler: Handler, *, login: bool = True) -> Handler:
        async def guarded(request: HttpRequest) -> Response:
            try:
                if not self._instance.serving:
                    raise Refused(503, "The reactor is not running. Try again in a moment.")
                if login:
                    self._access.admit(request)
                response = await handler(request)
            except ReactorError as error:
                response = _refusal(request, error)
            response.headers.update(_HEADERS)
            return response

        return guarded

    async def _page(self, name: str, request: HttpRequest) -> Response:
        from reactor.web.pages import Visit
        from reactor.web.rendering import page

        query = {key: storable(value) for key, value in request.query().items() if key in _ARGUMENTS}
        async with self._instance.using(query.get("agent") or None, query.get("recipient") or None):
            visit, done = Visit(self._instance, query), self._said.get(query.pop("done", ""))
            content = await visit.frame() | await getattr(visit, name)()
        return page(name, page=name, path=_PAGES[name] or "./", query=query, done=done, **content)

    async def _act(self, name: str, command: Command[..., Any], request: HttpRequest) -> Response:
        form = _fields(await self._bodies.read(request, _LARGEST_FORM))
        given = {key: storable(value) for key, value in (request.query() | form).items()}
        said = await actions.perform(self._instance, command, given)
        if self._access.has_token(request):
            return answer(200, done=name)
        self._said[name] = said
        back = given["back"] if _OWN_PAGE.fullmatch(given.get("back", "")) else "./?"
        # A long list is rated item by item, so the page comes back where it was.
        rated = name == "rate" and given["id"].isascii() and given["id"].isalnum()
        anchor = f"#{given['id']}" if rated else ""
        return redirect(f"{back}&done={name}{anchor}")

    async def _metrics(self, request: HttpRequest) -> Response:
        if not self._access.has_token(request):  # a scraper may know us by any name
            self._access.admit(request)
        return Response(200, {"Content-Type": metrics.CONTENT_TYPE}, self._counters.text())


def _fields(sent: Request) -> dict[str, str]:
    """Read a form. Any other body has no fields."""
    if sent.content_type == "multipart/form-data":
        parts = parse(sent)
        return {k: v for k, v in parts.items() if isinstance(v, str)} if isinstance(parts, dict) else {}
    if sent.content_type != "application/x-www-form-urlencoded":
        return {}
    try:
        charset = sent.charset or "utf-8"
        return dict(parse_qsl(sent.body.rstrip().decode(charset), keep_blank_values=True, encoding=charset))
    except (ValueError, LookupError):
        raise ConfigError("the form cannot be read; send it in UTF-8") from None


async def _static(name: str, request: HttpRequest) -> Response:
    from reactor.web.rendering import static

    return Response(200, {"Content-Type": _STATIC[name]}, static(name))


def _refusal(request: HttpRequest, error: ReactorError) -> Response:
    match error:
        case Refused():
            status, cause = error.status, str(error)
        case NotFound():
            status, cause = 404, str(error)
        case ConfigError():
            status, cause = 400, str(error)
        case _:  # its own text has our paths in it
            log.warning("the dashboard cannot answer: %s", error)
            status, cause = 503, "This cannot be done just now. The reactor's log says why."
    if "text/html" not in request.headers.get("Accept", ""):
        return answer(status, error=storable(cause))
    from reactor.web.rendering import page

    response = page("refusal", status, status=status, cause=cause)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
