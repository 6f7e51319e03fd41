"""Arguments and results as JSON, for the socket and for --json."""

import dataclasses
import os
from collections.abc import Mapping
from datetime import date, time, timedelta
from enum import Enum
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from reactor import Schedule


def jsonable(value: object) -> Any:
    """Records become objects, times ISO 8601, durations seconds, and enums their lower-case names."""
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, os.PathLike | ZoneInfo):
        return str(value)
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if not field.name.startswith("_")]
        names += ["when"] * isinstance(value, Schedule)
        return {name: jsonable(getattr(value, name)) for name in names}
    if isinstance(value, msgspec.Struct):
        return jsonable(msgspec.structs.asdict(value))
    if isinstance(value, Mapping):
        return {jsonable(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [jsonable(item) for item in value]
    return value
