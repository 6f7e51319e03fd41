"""The ways in which a sender proves who it is."""

import hmac
import re
from collections.abc import Awaitable, Callable

from reactor.errors import ConfigError, ReactorError, log_failure
from reactor.model.protocols import Clock
from reactor.system import logs, standard_webhooks, user_code
from reactor.text import suggest
from reactor.triggers.webhook.request import Headers, Refused

Check = Callable[[Headers, bytes], bool | Awaitable[bool]]

_TOLERANCE = 300
_CHECK_TIME = 5


class CheckFailed(ReactorError):
    """The host's function gave no verdict."""


class Scheme:
    delivery_header = "Idempotency-Key"
    """Where a delivery id is looked for first."""

    def screen(self, headers: Headers, clock: Clock) -> None:
        """Refuse on the headers alone, so that a stranger's body is not read."""

    async def verify(self, headers: Headers, body: bytes, clock: Clock) -> None:
        """Refuse on the body."""


class Open(Scheme):
    def screen(self, headers: Headers, clock: Clock) -> None:
        # Loopback is no protection against a page in the owner's own browser.
        if headers.get("Sec-Fetch-Site") == "cross-site":
            raise Refused(401, "a hook without authentication takes no request from another site's page")


class Bearer(Scheme):
    def __init__(self, secret: str) -> None:
        self._token = _raw(secret)

    def screen(self, headers: Headers, clock: Clock) -> None:
        kind, _, token = headers.get("Authorization", "").partition(" ")
        if kind.lower() != "bearer" or not hmac.compare_digest(_raw(token.strip()), self._token):
            raise Refused(401, "send the hook's secret in the header Authorization: Bearer SECRET")


class GitHub(Scheme):
    delivery_header = "X-GitHub-Delivery"

    def __init__(self, secret: str) -> None:
        self._key = _raw(secret)

    def screen(self, headers: Headers, clock: Clock) -> None:
        _require(headers, "X-Hub-Signature-256")

    async def verify(self, headers: Headers, body: bytes, clock: Clock) -> None:
        expected = "sha256=" + hmac.digest(self._key, body, "sha256").hex()
        if not hmac.compare_digest(_raw(headers["X-Hub-Signature-256"]), expected.encode()):
            raise Refused(401, "X-Hub-Signature-256 does not match the body and the hook's secret")


class Standard(Scheme):
    """Standard Webhooks. Its library would check the timestamp against the wall, not against our clock."""

    delivery_header = "webhook-id"

    def __init__(self, secret: str) -> None:
        if not (key := standard_webhooks.read_key(secret)):
            raise ConfigError('secret must be as the sender shows it: "whsec_" and then base64')
        self._key = key

    def screen(self, headers: Headers, clock: Clock) -> None:
        _require(headers, "webhook-id", "webhook-timestamp", "webhook-signature")
        sent = headers["webhook-timestamp"]
        if not re.fullmatch(r"[0-9]{1,12}", sent) or abs(clock.now().timestamp() - int(sent)) > _TOLERANCE:
            raise Refused(401, "webhook-timestamp must be in Unix seconds, within 5 minutes of our clock")

    async def verify(self, headers: Headers, body: bytes, clock: Clock) -> None:
        message_id, timestamp = headers["webhook-id"], headers["webhook-timestamp"]
        expected = standard_webhooks.sign(self._key, message_id, timestamp, body).encode()
        offered = _raw(headers["webhook-signature"]).split()
        if not any(hmac.compare_digest(each, expected) for each in offered):
            raise Refused(401, "webhook-signature does not match the body and the hook's secret")


class Custom(Scheme):
    def __init__(self, check: Check) -> None:
        self._check = check

    async def verify(self, headers: Headers, body: bytes, clock: Clock) -> None:
        try:
            verdict = await user_code.within(_CHECK_TIME, clock, user_code.call(self._check, headers, body))
        except KeyError:  # it looked up a header that was not sent
            verdict = False
        except Exception as error:  # whose text may quote a header
            log_failure(logs.with_text(error, ""), "the auth function of a webhook", expected=True)
            raise CheckFailed(f"the auth function failed with {type(error).__name__}") from None
        if not verdict:
            raise Refused(401, "the request did not pass the hook's check")


_KEYED: dict[str, Callable[[str], Scheme]] = {"bearer": Bearer, "github": GitHub, "standard": Standard}


def scheme(auth: str | Check, secret: str | None) -> Scheme:
    if callable(auth) or auth == "none":
        if secret is not None:
            raise ConfigError(f"secret would go unused. Leave it out, or set auth to {' or '.join(_KEYED)}")
        return Custom(auth) if callable(auth) else Open()
    if not isinstance(auth, str) or auth not in _KEYED:  # not shown, since it may be the secret
        advice = suggest(str(auth), _KEYED)
        raise ConfigError(f'auth must be "bearer", "github", "standard", "none" or a function.{advice}')
    if not isinstance(secret, str) or not secret.strip():
        raise ConfigError(f'auth "{auth}" needs a secret, as text. In reactor.toml, name it with secret_env')
    return _KEYED[auth](secret.strip())


def _require(headers: Headers, *names: str) -> None:
    for name in names:
        if not headers.get(name):
            raise Refused(401, f"the header {name} is missing")


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
