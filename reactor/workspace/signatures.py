"""What a constructor's signature and type hints ask for, in the terms of a TOML file."""

import inspect
import os
import re
import typing
from collections import abc
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import Enum
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, Unpack, get_args, get_origin, get_type_hints

from reactor.model.protocols import EngineOption, Judge, Sink
from reactor.triggers import BusinessDays
from reactor.values import Address, Location, Secret

REQUIRED = inspect.Parameter.empty
WORDS: dict[type, str] = {BusinessDays: "business"}
"""Classes for which one word stands for an empty table."""

_MARKED = (Address, EngineOption, Location, Secret)
_TARGET = re.compile(r"[\w.]+:[\w.]+")
_LISTS = (list, tuple, set, frozenset, abc.Sequence, abc.Iterable, abc.Collection, abc.Container, abc.Set)
_PLAIN: dict[Any, tuple[tuple[type, ...], str]] = {
    str: ((str,), 'text in "quotes"'),
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
    datetime: ((datetime,), "a time such as 2027-01-04T09:30:00"),
    date: ((date, datetime, str), "a date such as 2027-01-01"),
    time: ((time,), "a time of day such as 09:30:00"),
}


@dataclass(frozen=True)
class Parameter:
    hint: Any
    default: Any

    @cached_property
    def forms(self) -> list["Form"]:
        return forms(self.hint)

    @cached_property
    def address(self) -> bool:
        return Address in _members(self.hint)

    @cached_property
    def secret(self) -> bool:
        return Secret in _members(self.hint)


@dataclass(frozen=True)
class Form:
    """One way to write a value."""

    kind: Literal[
        "plain",
        "duration",
        "location",
        "enum",
        "function",
        "engine",
        "list",
        "mapping",
        "options",
        "object",
        "off",
    ]
    words: str
    fits: abc.Callable[[Any], object]
    of: Any = None
    """The class of an object, enum or options, or the hint of a collection's items."""


@cache
def parameters(make: abc.Callable[..., Any]) -> dict[str, Parameter]:
    """Return a constructor's parameters by name, with the keys of `**options: Unpack[...]` among them."""
    hints = get_type_hints(make.__init__ if isinstance(make, type) else make, include_extras=True)  # type: ignore[misc]
    found: dict[str, Parameter] = {}
    for name, parameter in inspect.signature(make).parameters.items():
        hint = hints.get(name, Any)
        if parameter.kind is parameter.VAR_KEYWORD and get_origin(hint) is Unpack:
            [options] = get_args(hint)
            for key, option in get_type_hints(options, include_extras=True).items():
                default = REQUIRED if key in options.__required_keys__ else None
                found.setdefault(key, Parameter(option, default))
        elif parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            found[name] = Parameter(hint, parameter.default)
    return found


def engines_among(options: type) -> dict[str, Any]:
    """Return the hints of a TypedDict's keys that take an engine. Its other values are passed on as they are."""
    hints = get_type_hints(options, include_extras=True)
    return {key: hint for key, hint in hints.items() if EngineOption in _members(hint)}


def forms(hint: Any) -> list[Form]:
    """List the ways to write a value of this type. The first that fits a value decides how it is read."""
    members = _members(hint)
    if timedelta in members:  # a Duration's numbers and text are its own
        members = [member for member in members if member not in (float, str)]
    return sorted(map(_form, members), key=lambda form: (form.kind == "off", form.kind == "function"))


def _members(hint: Any) -> list[Any]:
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        return [member for part in get_args(hint) for member in _members(part)]
    if origin in (Annotated, typing.Required, typing.NotRequired) and hint not in _MARKED:
        return _members(get_args(hint)[0])
    return [hint]


def _form(hint: Any) -> Form:
    origin, args = get_origin(hint) or hint, get_args(hint)
    if hint is NoneType:
        return Form("off", "false", lambda value: value is False)
    if hint is timedelta:
        return Form("duration", 'a duration such as "45m"', _is(str, int, float))
    if hint == EngineOption:
        return Form("engine", "a table with a type", _is(dict))
    if hint == Location or (isinstance(origin, type) and issubclass(origin, os.PathLike)):
        return Form("location", 'a path in "quotes"', _is(str))
    origin = str if hint == Address else origin
    if origin in _PLAIN:
        return Form("plain", _PLAIN[origin][1], _is(*_PLAIN[origin][0]))
    if origin is Literal:
        return Form("plain", " or ".join(f'"{word}"' for word in args), lambda value: value in args)
    if origin is abc.Callable:
        return Form("function", '"module:function"', lambda v: isinstance(v, str) and _TARGET.fullmatch(v))
    if origin in _LISTS:
        return Form("list", "a list in [brackets]", _is(list), args[0] if args else Any)
    if typing.is_typeddict(origin):
        return Form("options", "a table", _is(dict), origin)
    if origin in (dict, abc.Mapping):
        return Form("mapping", "a table", _is(dict), args[1] if args else Any)
    if origin in (Any, object) or not isinstance(origin, type):
        return Form("plain", "any value", lambda value: True)
    return _class_form(origin)


def _class_form(kind: type) -> Form:
    if issubclass(kind, Enum):
        names = [name.lower() for name in kind.__members__]
        words = " or ".join(f'"{name}"' for name in names)
        return Form("enum", words, lambda value: isinstance(value, str) and value.lower() in names, kind)
    if word := WORDS.get(kind):
        return Form("object", f'"{word}" or a table', lambda v: isinstance(v, dict) or v == word, kind)
    return Form("object", "a table with a type" if kind in (Sink, Judge) else "a table", _is(dict), kind)


def _is(*kinds: type) -> abc.Callable[[Any], bool]:
    return lambda value: type(value) in kinds
