"""Works out what one request to a chat server used and cost. Nothing here does I/O."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import msgspec

from reactor.engines.response import Response
from reactor.model.records import Usage

_HOSTS_THAT_REPORT_COST = ("openrouter.ai", "api.x.ai")
_TICKS_IN_A_DOLLAR = 1e10


def reports_cost(url: str) -> bool:
    """Whether the server is known to put the cost into every answer."""
    host = urlsplit(url).hostname or ""
    return any(host == known or host.endswith(f".{known}") for known in _HOSTS_THAT_REPORT_COST)


@dataclass(frozen=True, slots=True, kw_only=True)
class Prices:
    """The prices of a million tokens."""

    fresh: float
    cached: float
    out: float

    def charge(self, usage: Usage, sent: dict[str, Any], response: Response) -> None:
        """Add a request to the usage. A failed one counts only as far as the server says so."""
        reported = response.field("usage")
        tokens_in, tokens_out = _tokens(reported)
        if response.ok and not tokens_in + tokens_out:  # or a budget would never be reached
            read = {name: sent[name] for name in ("messages", "tools", "response_format") if name in sent}
            tokens_in, tokens_out = len(msgspec.json.encode(read)) // 4, len(response.text) // 4
        cached = min(tokens_in, _cached(reported))
        priced = (tokens_in - cached) * self.fresh + cached * self.cached + tokens_out * self.out
        usage.tokens_in += tokens_in
        usage.tokens_out += tokens_out
        usage.cost += _cost(reported) or priced / 1e6  # a gateway says 0 for a model that it has no price for


def _tokens(usage: object) -> tuple[int, int]:
    tokens_in, tokens_out, total = (
        int(_number(usage, f"{part}_tokens")) for part in ("prompt", "completion", "total")
    )
    tokens_in = tokens_in or max(0, total - tokens_out)
    return tokens_in, max(tokens_out, total - tokens_in)  # Gemini's thinking shows only in the total


def _cached(usage: object) -> int:
    names = ("prompt_cache_hit_tokens", "cached_tokens", "cache_read_input_tokens")
    detail = _number(usage, "prompt_tokens_details", "cached_tokens")
    return int(max(detail, *(_number(usage, name) for name in names)))


def _cost(usage: object) -> float:
    cost = _number(usage, "cost") or _number(usage, "cost_in_usd_ticks", most=2**63) / _TICKS_IN_A_DOLLAR
    if isinstance(usage, dict) and usage.get("is_byok") is True:  # then `cost` is only OpenRouter's fee
        cost += _number(usage, "cost_details", "upstream_inference_cost")
    return cost


def _number(value: object, *path: str, most: int = 2**31) -> float:
    """The number at this path, or 0 if no sensible one is there."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < most else 0
