"""Ratings, replay and calibration."""

from typing import TYPE_CHECKING

from reactor import _lazy

if TYPE_CHECKING:
    from reactor.learning.advice import Calibration, advice_lines, advise
    from reactor.learning.replay import read_history
else:
    _HOMES = {"Calibration": "advice", "advice_lines": "advice", "advise": "advice", "read_history": "replay"}
    __getattr__ = _lazy.exports(__name__, _HOMES)

__all__ = ["Calibration", "advice_lines", "advise", "read_history"]
