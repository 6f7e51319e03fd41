"""The dashboard's routes, and /metrics."""

import logging
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from aiohttp import web

from reactor.commands.table import COMMANDS, Command
from reactor.errors import ConfigError, NotFound, ReactorError
from reactor.runtime.instance import Instance
from reactor.text import storable
from reactor.triggers.webhook.request import Refused
from reactor.web import actions, metrics
from reactor.web.auth import Access
from reactor.web.responses import answer

log = logging.getLogger(__name__)

Handler = Callable[[web.Request], Awaitable[web.Response]]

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
    def __init__(self, instance: Instance, access: Access, counters: metrics.Metrics) -> None:
        self._instance, self._access, self._counters = instance, access, counters
        self._said: dict[str, str] = {}
        """The last answer of each route, for the page that follows. An address could carry anybody's words."""

    def add_to(self, application: web.Application) -> None:
        router = application.router
        for name, path in _PAGES.items():
            router.add_get(f"/{path}", self._guarded(partial(self._page, name)))
        for command in COMMANDS.values():
            if route := command.route:
                router.add_post(f"/{route}", self._guarded(partial(self._act, route, command)))
        for name in _STATIC:
            router.add_get(f"/{name}", self._guarded(partial(_static, name), login=False))
        router.add_get("/login", self._guarded(self._access.log_in, login=False), allow_head=False)
        router.add_post("/logout", self._guarded(self._access.log_out))
        router.add_get("/metrics", self._guarded(self._metrics, login=False))

    def _guarded(self, handler: Handler, *, login: bool = True) -> Handler:
        async def guarded(request: web.Request) -> web.Response:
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

    async def _page(self, name: str, request: web.Request) -> web.Response:
        from reactor.web.pages import Visit
        from reactor.web.rendering import page

        query = {key: storable(value) for key, value in request.query.items() if key in _ARGUMENTS}
        visit, done = Visit(self._instance, query), self._said.get(query.pop("done", ""))
        content = await visit.frame() | await getattr(visit, name)()
        return page(name, page=name, path=_PAGES[name] or "./", query=query, done=done, **content)

    async def _act(self, name: str, command: Command[..., Any], request: web.Request) -> web.Response:
        try:
            form = await request.post()
        except (ValueError, LookupError):
            raise ConfigError("the form cannot be read; send it in UTF-8") from None
        given = {k: storable(v) for k, v in (*request.query.items(), *form.items()) if isinstance(v, str)}
        said = await actions.perform(self._instance, command, given)
        if self._access.has_token(request):
            return answer(200, done=name)
        self._said[name] = said
        back = given["back"] if _OWN_PAGE.fullmatch(given.get("back", "")) else "./?"
        # A long list is rated item by item, so the page comes back where it was.
        rated = name == "rate" and given["id"].isascii() and given["id"].isalnum()
        anchor = f"#{given['id']}" if rated else ""
        return web.Response(status=303, headers={"Location": f"{back}&done={name}{anchor}"})

    async def _metrics(self, request: web.Request) -> web.Response:
        if not self._access.has_token(request):  # a scraper may know us by any name
            self._access.admit(request)
        return web.Response(body=self._counters.text(), headers={"Content-Type": metrics.CONTENT_TYPE})


async def _static(name: str, request: web.Request) -> web.Response:
    from reactor.web.rendering import static

    return web.Response(body=static(name), content_type=_STATIC[name])


def _refusal(request: web.Request, error: ReactorError) -> web.Response:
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
