"""Programs are written against these names and arguments, so none may go, and none may come by accident."""

import inspect
import pkgutil
from pathlib import Path

from reactor.workspace import signatures

MODULES = ("reactor", "reactor.engines", "reactor.sinks", "reactor.testing", "reactor.triggers")
# Of the other classes, the methods are for the reactor to call.
METHODS = {
    "Reactor": None,
    "Wake": ["emit", "prompt", "publish", "untrusted"],
    "Cron": ["next_after"],
    "FakeClock": ["advance", "jump", "now", "sleep"],
    "Telegram": ["handle_press"],
}


def arguments(function):
    if not callable(function) or (isinstance(function, type) and issubclass(function, Exception | int)):
        return ""
    kinds = {name: each.kind for name, each in inspect.signature(function).parameters.items()}
    try:
        names = [*signatures.parameters(function)]
    except NameError:  # its result's type is imported only for type checkers
        names = [*kinds]
    positional = inspect.Parameter.POSITIONAL_OR_KEYWORD
    shown = [
        name + "=" * (kinds.get(name) is not positional)
        for name in names
        if name != "self" and name[0] != "_"
    ]
    return f"({', '.join(shown)})"


def surface():
    for module in MODULES:
        for name in sorted(pkgutil.resolve_name(module).__all__):
            thing = pkgutil.resolve_name(f"{module}:{name}")
            yield f"{module}.{name}{arguments(thing)}"
            for method in METHODS.get(name, ()) or (dir(thing) if name in METHODS else ()):
                if not method.startswith("_"):
                    yield f"{module}.{name}.{method}{arguments(getattr(thing, method))}"


def test_the_public_surface_is_the_listed_one():
    assert list(surface()) == Path(__file__).with_name("public_surface.txt").read_text().splitlines()
