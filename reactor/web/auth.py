"""Who may see the dashboard, under which host name, and from which page they may press a button."""

import ipaddress
import re
from urllib.parse import urlsplit

from reactor.errors import ConfigError
from reactor.triggers.webhook.request import Refused
from reactor.web.request import HttpRequest
from reactor.web.responses import Response, redirect
from reactor.web.tokens import LOGIN_LIFE, Keys

_URL = re.compile(
    r"(https?)://([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?((?:/[\w.~%!$&'()*+,=:@-]+)*)/?", re.ASCII | re.IGNORECASE
)
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}
_USUAL_PORTS = {"http": ":80", "https": ":443"}


def read_url(url: str) -> str:
    """Check an address, and spell it as a browser would, with no slash at the end."""
    if not isinstance(url, str) or len(url) > 500 or not (found := _URL.fullmatch(url.strip())):
        raise ConfigError('url must be a plain address such as "https://example.org/reactor", with no query')
    scheme, host, port = found[1].lower(), found[2].lower(), found[3] or ""
    return f"{scheme}://{_EVERYWHERE.get(host, host)}{'' if port == _USUAL_PORTS[scheme] else port}{found[4]}"


class Access:
    def __init__(self, keys: Keys, listening_on: str | None) -> None:
        self._keys = keys
        self._names = {"localhost"}
        if listening_on is None:  # a host serves us, and `reactor open` cannot reach it
            self._log_in = "Follow a new link from `login_link(url=…)`."
            self._name_host = "call `login_link(url=…)`"
        else:
            self._names.add(listening_on.lower())
            self._log_in = "Run `reactor open` in the workspace, and follow the link that it prints."
            self._name_host = "run `reactor open --url URL`"

    def has_token(self, request: HttpRequest) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        return self._keys.is_token(given.strip()) and scheme.lower() == "bearer"

    def admit(self, request: HttpRequest) -> None:
        """Raise Refused unless the request has the token or a login, and comes by a way that we know."""
        url, script = self._login_url(request), self.has_token(request)
        self._check_host(request, url)
        if not (url or script):
            raise Refused(401, f"You are not logged in. {self._log_in}")
        origin = request.headers.get("Origin")
        if request.method in ("GET", "HEAD") or (script and origin is None):
            return
        # A proxy may put our own address in Host, so the address of the login counts too.
        host = request.headers.get("Host", "")
        own = {f"http://{host}", f"https://{host}", _origin(url) if url else None}
        if origin is None or origin not in own:
            raise Refused(403, "This request did not come from one of the dashboard's own pages.")

    async def log_in(self, request: HttpRequest) -> Response:
        code, response = request.query().get("code", ""), redirect("./")
        url = self._keys.url_of_code(code)
        self._check_host(request, url or self._login_url(request))
        if url:
            self._keys.spend_code(code)
            self._set_cookie(response, url, self._keys.new_cookie(url), LOGIN_LIFE)
        elif not self._login_url(request):
            raise Refused(401, f"This link has been used, or has expired. {self._log_in}")
        return response

    async def log_out(self, request: HttpRequest) -> Response:
        response = redirect("./")
        self._set_cookie(response, self._login_url(request) or "", "", 0)
        return response

    def _set_cookie(self, response: Response, url: str, value: str, life: int) -> None:
        path, secure = urlsplit(url).path or "/", "; Secure" if url.startswith("https:") else ""
        response.headers["Set-Cookie"] = (
            f"{self._keys.cookie_name}={value}; Max-Age={life}; Path={path}; HttpOnly; SameSite=Lax{secure}"
        )

    def _login_url(self, request: HttpRequest) -> str | None:
        """Return the address that the browser logged in at. It may have a cookie for each of several prefixes."""
        urls = map(self._keys.url_of_cookie, request.cookies(self._keys.cookie_name))
        return next(filter(None, urls), None)

    def _check_host(self, request: HttpRequest, url: str | None) -> None:
        """Refuse a host name unless the owner made a link for it, since anyone can point a name of theirs at us."""
        try:
            name = urlsplit("//" + request.headers.get("Host", "")).hostname or ""
            if name not in self._names and not (url and name == urlsplit(url).hostname):
                ipaddress.ip_address(name)
        except ValueError:
            raise Refused(
                403,
                f"You are not logged in under this host name. If it is yours, {self._name_host} "
                "with this page's address.",
            ) from None


def _origin(url: str) -> str:
    return "{}://{}".format(*urlsplit(url)[:2])
