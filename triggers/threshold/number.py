"""Makes a number of what a probe gave, or says why it is none."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real

from reactor.errors import ReactorError
from reactor.text import clip, quotable

_NUMBER = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*)", re.DOTALL)
_KINDS: dict[type, str] = {type(None): "nothing", list: "a list", dict: "an object"}


def number(given: object, unit: str, secrets: Sequence[str] = ()) -> float:
    """Convert to a finite float. Text may end only in % or the unit, since "900M" is not more than "2G"."""
    if isinstance(given, str):
        given = _from_text(given, unit, secrets)
    if isinstance(given, bool):
        raise ReactorError(f"it gave {str(given).lower()}, not a number")
    if not isinstance(given, Real | Decimal | float):
        kind = _KINDS.get(type(given), f"a value of type {type(given).__name__}")
        raise ReactorError(f"it gave {kind}, not a number")
    try:
        value = float(given)
    except OverflowError:
        value = math.inf
    if not math.isfinite(value):
        raise ReactorError(f"it gave {'NaN' if math.isnan(value) else 'infinity'}, not a finite number")
    return value


def _from_text(text: str, unit: str, secrets: Sequence[str]) -> float | None:
    if not text.strip():
        return None
    found = _NUMBER.fullmatch(text.strip().replace("−", "-"))
    if found and found[2] in ("", "%", unit):
        return float(found[1])
    fix = ""
    if len(text.strip().splitlines()) > 1:
        fix = "; print one line, with no heading"
    elif found and re.match(r",\d", found[2]):
        fix = "; write it with a decimal point and no commas"
    elif found and not re.search(r"\d", found[2]):
        fix = "; if that ending never changes, set it as the unit"
    raise ReactorError(f"it gave {clip(quotable(text, secrets), 80)!r}, not a number{fix}")
