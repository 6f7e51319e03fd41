"""Read what a chat server answered. Nothing here does I/O."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from reactor.errors import EngineError
from reactor.system import http
from reactor.system.passing import is_passing_status
from reactor.text import clip, quotable

_CUT_OFF = "the model's reply was cut off; raise max_tokens or the server's context size"
_BAD_ENDINGS = {
    **dict.fromkeys(("length", "model_length", "max_tokens"), _CUT_OFF),
    **dict.fromkeys(("abort", "error"), "the server gave up in the middle of the reply; see its log"),
    "content_filter": "the server's content filter stopped the reply",
}
_ADVICE = {
    401: "check the API key",
    403: "check that the API key may use this model",
    404: "check the model's name, and base_url, which usually ends in /v1",
}


class _Part(msgspec.Struct):
    type: str = "text"
    text: str = ""


class Completion(msgspec.Struct):
    """The model's side of one exchange."""

    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: Any = None
    tool_calls: list[dict[str, Any]] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(msgspec.Struct):
    message: Completion = msgspec.field(default_factory=Completion)
    finish_reason: str | None = None


@dataclass(frozen=True, slots=True, repr=False)
class Response:
    """One HTTP response. It may echo the key, so its words leave only through `_quote`."""

    status: int
    headers: Mapping[str, str]
    text: str
    key: str

    def _field(self, name: str) -> Any:
        try:
            return msgspec.json.decode(self.text, type=dict[str, Any]).get(name)
        except (msgspec.DecodeError, RecursionError):
            return None

    def _quote(self, text: str) -> str:
        return clip(quotable(text, [self.key, self.key.replace("/", r"\/")]), 300)

    def tokens(self) -> tuple[int, int]:
        """Tokens in and out. Read apart from the reply, since a useless reply costs as much."""
        usage = self._field("usage")
        counts = usage if isinstance(usage, dict) else {}
        return _count(counts.get("prompt_tokens")), _count(counts.get("completion_tokens"))

    def completion(self) -> Completion:
        """The model's complete reply, or an error that says why there is none."""
        try:
            choice = msgspec.convert(self._field("choices"), list[_Choice])[0]
        except (msgspec.ValidationError, IndexError):
            said = self._complaint() or "an empty body"
            raise EngineError(f"the server's answer is no chat completion; check base_url: {said}") from None
        if choice.message.refusal:
            raise EngineError(f"the model refused: {self._quote(choice.message.refusal)}")
        if choice.finish_reason in _BAD_ENDINGS:
            raise EngineError(_BAD_ENDINGS[choice.finish_reason])
        return choice.message

    def _complaint(self) -> str:
        error = self._field("error") or self._field("message")
        if isinstance(error, dict):
            error = error.get("message")
        return self._quote(error if isinstance(error, str) else self.text)

    def failure(self) -> str:
        """The status, what to do about it, and the server's own words."""
        advice, said = _ADVICE.get(self.status), self._complaint()
        if 300 <= self.status < 400:
            advice = "redirects are not followed, so set base_url to the final address"
            said = self._quote(self.headers.get("Location", "").partition("?")[0])
        elif self.status == 401:
            said = ""  # Servers quote a part of the key here.
        elif self._unpaid():
            advice = "the account's quota is used up; check its billing"
        return f"HTTP {self.status}" + (f" ({advice})" if advice else "") + (f": {said}" if said else "")

    def _unpaid(self) -> bool:
        return "insufficient_quota" in self.text

    def may_pass(self) -> bool:
        """Whether the same request might succeed later."""
        return is_passing_status(self.status) and not self._unpaid()

    def objects_to(self, *words: str) -> bool:
        """Whether the request was turned down in one of these words."""
        return self.status in (400, 422, 500, 501) and any(word in self.text.lower() for word in words)

    def retry_after(self) -> float:
        """The seconds that the server asks us to wait, or 0."""
        for name, unit in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
            try:
                return max(0.0, float(self.headers.get(name, "")) * unit)
            except ValueError:
                continue
        # A date is measured on the server's own clock, which may differ from ours.
        now = http.read_date(self.headers.get("Date", ""))
        return http.seconds_until(self.headers.get("Retry-After", ""), now) or 0


def _count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 2**31 else 0
