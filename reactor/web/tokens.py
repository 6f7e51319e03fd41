"""The token, and what stands in for it in a browser: a login link, and then a cookie."""

import hmac
import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from reactor.errors import ReactorError, StoreError
from reactor.model.protocols import Clock

LINK_LIFE, LOGIN_LIFE = 300, 30 * 86400
_MOST_LINKS = 100


class Keys:
    """Makes and checks login links and cookies, with the token that is given, or else the one in `file`."""

    def __init__(self, token: str | None, file: Path, clock: Clock) -> None:
        self._given, self.file, self._clock = token, file, clock
        self._token = token
        self._links: dict[str, tuple[float, str]] = {}

    def load(self) -> None:
        """Read the token afresh and forget all links, as at each start."""
        self._token = self._given
        self._links.clear()
        self.token()

    def token(self) -> str:
        self._token = self._token or _kept_in(self.file)
        return self._token

    def is_token(self, given: str) -> bool:
        return _same(given, self.token())

    def new_code(self, url: str) -> str:
        """Make the code of a link that logs one browser in, which reaches us at `url`."""
        code = secrets.token_urlsafe(24)
        self._links[self._sign("link", code)] = (self._now() + LINK_LIFE, url)
        if len(self._links) > _MOST_LINKS:
            del self._links[next(iter(self._links))]
        return code

    def url_of_code(self, code: str) -> str | None:
        until, url = self._links.get(self._sign("link", code), (0, None))
        return url if self._now() < until else None

    def spend_code(self, code: str) -> None:
        del self._links[self._sign("link", code)]

    @property
    def cookie_name(self) -> str:
        """A name of this reactor's own. Cookies ignore ports, so two reactors on one machine need two names."""
        return "reactor-" + self._sign("name", "")[:8]

    def new_cookie(self, url: str) -> str:
        """Sign a cookie. It is not stored, so it outlasts a restart and serves on every replica with this token."""
        claim = f"{self._now() + LOGIN_LIFE:.0f}.{url.encode().hex()}"
        return f"{claim}.{self._sign('cookie', claim)}"

    def url_of_cookie(self, cookie: str) -> str | None:
        claim, _, signature = cookie.rpartition(".")
        if not _same(signature, self._sign("cookie", claim)):
            return None
        until, _, url = claim.partition(".")
        return bytes.fromhex(url).decode() if self._now() < int(until) else None

    def _sign(self, purpose: str, text: str) -> str:
        return hmac.new(self.token().encode(), _bytes(f"{purpose} {text}"), "sha256").hexdigest()

    def _now(self) -> float:
        return self._clock.now().timestamp()


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _same(given: str, right: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(right))


def _kept_in(file: Path) -> str:
    try:
        if not file.exists():
            _make(file)
        if file.stat().st_mode & 0o077:
            file.chmod(0o600)
        token = file.read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        fix = "Set dashboard_token instead."
        raise StoreError(f"cannot keep the dashboard's token in {file}: {error.strerror}. {fix}") from None
    if not re.fullmatch(r"[!-~]{16,}", token):
        raise ReactorError(f"{file} does not hold a token of 16 or more characters. Delete it for a new one.")
    return token


def _make(file: Path) -> None:
    """Write a new token to the file, whole or not at all. Of two processes the first wins."""
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=file.name + "-") as draft:
        print(secrets.token_urlsafe(32), file=draft, flush=True)
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, file)
