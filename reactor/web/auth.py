"""Who may see the dashboard, under which host name, and from which page they may press a button."""

import ipaddress
import re
from urllib.parse import urlsplit

from aiohttp import web

from reactor.errors import ConfigError
from reactor.triggers.webhook.request import Refused
from reactor.web.tokens import LOGIN_LIFE, Keys

_LOG_IN = "Run `reactor open` in the workspace, and follow the link that it prints."
_URL = re.compile(r"(https?)://([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?((?:/[\w.~-]+)*)/?", re.ASCII | re.IGNORECASE)
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}
_USUAL_PORTS = {"http": ":80", "https": ":443"}


def read_url(url: str) -> str:
    """Check an address, and spell it as a browser would, with no slash at the end."""
    if not isinstance(url, str) or len(url) > 500 or not (found := _URL.fullmatch(url.strip())):
        raise ConfigError('url must be a plain address such as "https://example.org/reactor", with no query')
    scheme, host, port = found[1].lower(), found[2].lower(), found[3] or ""
    return f"{scheme}://{_EVERYWHERE.get(host, host)}{'' if port == _USUAL_PORTS[scheme] else port}{found[4]}"


class Access:
    def __init__(self, keys: Keys, listening_on: str) -> None:
        self._keys = keys
        self._names = {"localhost", listening_on.lower()}

    def has_token(self, request: web.Request) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        return self._keys.is_token(given.strip()) and scheme.lower() == "bearer"

    def admit(self, request: web.Request) -> None:
        """Raise Refused unless the request has the token or a login, and comes by a way that we know."""
        url, script = self._login_url(request), self.has_token(request)
        self._check_host(request, url)
        if not (url or script):
            raise Refused(401, f"You are not logged in. {_LOG_IN}")
        origin = request.headers.get("Origin")
        if request.method in ("GET", "HEAD") or (script and origin is None):
            return
        # A proxy may put our own address in Host, so the address of the login counts too.
        own = {f"http://{request.host}", f"https://{request.host}", _origin(url) if url else None}
        if origin is None or origin not in own:
            raise Refused(403, "This request did not come from one of the dashboard's own pages.")

    async def log_in(self, request: web.Request) -> web.Response:
        code, response = request.query.get("code", ""), web.Response(status=303, headers={"Location": "./"})
        url = self._keys.url_of_code(code)
        self._check_host(request, url or self._login_url(request))
        if url:
            self._keys.spend_code(code)
            response.set_cookie(
                self._keys.cookie_name,
                self._keys.new_cookie(url),
                max_age=LOGIN_LIFE,
                path=urlsplit(url).path or "/",
                httponly=True,
                samesite="Lax",
                secure=url.startswith("https:"),
            )
        elif not self._login_url(request):
            raise Refused(401, f"This link has been used, or has expired. {_LOG_IN}")
        return response

    async def log_out(self, request: web.Request) -> web.Response:
        response = web.Response(status=303, headers={"Location": "./"})
        response.del_cookie(self._keys.cookie_name, path=urlsplit(self._login_url(request) or "").path or "/")
        return response

    def _login_url(self, request: web.Request) -> str | None:
        return self._keys.url_of_cookie(request.cookies.get(self._keys.cookie_name, ""))

    def _check_host(self, request: web.Request, url: str | None) -> None:
        """Refuse a host name unless the owner made a link for it, since anyone can point a name of theirs at us."""
        try:
            name = urlsplit("//" + request.headers.get("Host", "")).hostname or ""
            if name not in self._names and not (url and name == urlsplit(url).hostname):
                ipaddress.ip_address(name)
        except ValueError:
            raise Refused(
                403,
                "You are not logged in under this host name. If it is yours, run `reactor open --url URL` "
                "with this page's address.",
            ) from None


def _origin(url: str) -> str:
    return "{}://{}".format(*urlsplit(url)[:2])
