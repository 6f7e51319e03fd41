"""Programs are written against these names, defaults and types, so none may go, and none may come by accident.

After an addition, write the list again with: python -m tests.test_public_surface
"""

import dataclasses
import enum
import inspect
import pkgutil
import re
from pathlib import Path
from typing import get_args, get_type_hints, is_typeddict

from reactor.workspace import signatures

LISTED = Path(__file__).with_name("public_surface.txt")
MODULES = ("reactor", "reactor.engines", "reactor.sinks", "reactor.testing", "reactor.triggers")
# Of the other classes, the methods are for the reactor to call.
METHODS = {
    "Reactor": None,
    "Wake": ["emit", "prompt", "publish", "untrusted"],
    "Cron": ["next_after", "when"],
    "Every": ["when"],
    "Heartbeat": ["plan"],
    "RecordingSink": ["send", "texts"],
    "Task": ["when"],
    "FakeClock": ["advance", "jump", "now", "sleep"],
    "Schedule": ["when"],
    "Sink": ["send"],
    "Clock": None,
    "Telegram": ["handle_message", "handle_press"],
}


def spelled(kind):
    """A type without its modules, which are not public."""
    text = kind if isinstance(kind, str) else kind.__name__ if type(kind) is type else repr(kind)
    return re.sub(r"<(?:enum|class) '(\w+)'>", r"\1", re.sub(r"(\w+\.)+(?=\w)", "", text))


def shown(name, parameter):
    if parameter is None:  # one of the options that a class takes as **options
        return f"{name}="
    if parameter.kind is parameter.VAR_POSITIONAL:
        return f"*{name}"
    name = f"{name}=" if parameter.kind is parameter.KEYWORD_ONLY else name
    return name if parameter.default is parameter.empty else f"{name}[{parameter.default!r}]"


def described(thing):
    """`name=` is an argument that must be named, and `[…]` its default."""
    if isinstance(thing, property):
        return f" -> {spelled(inspect.signature(thing.fget).return_annotation)}"
    if isinstance(thing, enum.EnumType):
        return f" = {', '.join(f'{each.name} {each.value}' for each in thing)}"
    if isinstance(thing, type) and issubclass(thing, Exception):
        own = described(thing.__init__) if "__init__" in vars(thing) else ""
        return f"{own} < {', '.join(base.__name__ for base in thing.__bases__)}"
    if get_args(thing):  # another name for a type
        return f" = {spelled(thing)}"
    if is_typeddict(thing):
        return f" {{{', '.join(get_type_hints(thing))}}}"
    if not callable(thing) or getattr(thing, "_is_protocol", False):
        return ""
    signature = inspect.signature(thing)
    parameters = dict(signature.parameters)
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        parameters = {name: parameters.get(name) for name in signatures.parameters(thing)}
    arguments = [shown(n, p) for n, p in parameters.items() if n not in ("self", "instance") and n[0] != "_"]
    result = "" if isinstance(thing, type) else f" -> {spelled(signature.return_annotation)}"
    return f"({', '.join(arguments)}){result}"


def records_in(kind, found):
    """Collect the records that a value of this type may hold, at any depth."""
    if dataclasses.is_dataclass(kind) and kind not in found:
        found[kind] = {name: hint for name, hint in get_type_hints(kind).items() if name[0] != "_"}
        for hint in found[kind].values():
            records_in(hint, found)
    for part in get_args(kind):
        records_in(part, found)


def surface():
    records = {}
    for module in MODULES:
        for name in sorted(pkgutil.resolve_name(module).__all__):
            thing = pkgutil.resolve_name(f"{module}:{name}")
            records_in(thing, records)
            yield f"{module}.{name}{described(thing)}"
            for method in METHODS.get(name, ()) or (dir(thing) if name in METHODS else ()):
                if not method.startswith("_"):
                    yield f"{module}.{name}.{method}{described(getattr(thing, method))}"
    for record, fields in sorted(records.items(), key=lambda each: each[0].__name__):
        yield f"{record.__name__} {{{', '.join(f'{name}: {spelled(hint)}' for name, hint in fields.items())}}}"


def test_the_public_surface_is_the_listed_one():
    assert list(surface()) == LISTED.read_text().splitlines()


if __name__ == "__main__":
    LISTED.write_text("".join(f"{line}\n" for line in surface()))
