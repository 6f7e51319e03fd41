"""Arguments and results as JSON, for the socket and for --json.

A record's private field `_x` travels as its property `x`.
"""

import dataclasses
import os
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from enum import Enum
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints
from zoneinfo import ZoneInfo

import msgspec


def jsonable(value: object) -> Any:
    """Turn records into objects, times into ISO 8601, durations into seconds, and enums into their names."""
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, os.PathLike | ZoneInfo):
        return str(value)
    if dataclasses.is_dataclass(value):
        names = [field.name.removeprefix("_") for field in dataclasses.fields(value)]
        return {name: jsonable(getattr(value, name)) for name in names if hasattr(value, name)}
    if isinstance(value, msgspec.Struct):
        return jsonable(msgspec.structs.asdict(value))
    if isinstance(value, Mapping):
        return {jsonable(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [jsonable(item) for item in value]
    return value


def from_json(value: Any, kind: Any) -> Any:
    """Undo `jsonable`, given the type. A value whose type leaves a choice stays as it is."""
    origin, parts = get_origin(kind), [part for part in get_args(kind) if part is not NoneType]
    if value is None:
        return None
    if origin is UnionType and len(parts) == 1:
        return from_json(value, parts[0])
    if origin is list:
        return [from_json(item, parts[0]) for item in value]
    if origin is tuple:
        return tuple(map(from_json, value, parts))
    if kind is datetime:
        return datetime.fromisoformat(value)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind[value.upper()]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = get_type_hints(kind).items()
        return kind(**{name: from_json(value[name.removeprefix("_")], hint) for name, hint in hints})
    return value
