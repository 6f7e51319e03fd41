"""A host can name every type that it is given or must give, and passes a strict type check."""

import ast
import importlib
import inspect
import pkgutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from typing import get_args, get_origin, get_type_hints

import reactor
from tests.test_public_surface import MODULES

# Only the reactor calls these methods. Each name stands for its subclasses too.
FOR_THE_REACTOR = {
    "Amounts": {"toward"},
    "Asgi": {"__init__"},
    "CalendarTools": {"described"},
    "Entry": {"spec_in", "storable_spec"},
    "Ntfy": {"attach"},
    "Telegram": {"attach"},
    "Toolset": {"bind", "tools"},
    "Trigger": {"prepare", "run", "receive", "look", "watch"},
}


def exported():
    return [pkgutil.resolve_name(f"{m}:{name}") for m in MODULES for name in pkgutil.resolve_name(m).__all__]


def imported_for_type_checks(module):
    """The names that a module imports under `if TYPE_CHECKING`, which its annotations may quote."""
    names = {}
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(compile(ast.Module(node.body, []), module.__file__, "exec"), names)
    return names


def hints(thing):
    try:
        found = get_type_hints(thing)
    except NameError:
        module = importlib.import_module(inspect.unwrap(thing).__module__)
        found = get_type_hints(thing, localns=imported_for_type_checks(module))
    # A command's first argument is not one of its method's.
    return {name: hint for name, hint in found.items() if name[0] != "_" and name != "instance"}


def members(kind):
    hidden = {name for base in kind.__mro__ for name in FOR_THE_REACTOR.get(base.__name__, ())}
    yield from hints(kind).items()
    for name in dir(kind):
        if name not in hidden and (name[0] != "_" or name.endswith("__")):
            member = inspect.getattr_static(kind, name)
            if isinstance(member, property | cached_property | classmethod | staticmethod):
                member = getattr(member, "fget", None) or getattr(member, "func", None) or member.__func__
            if inspect.isfunction(member) and member.__module__.startswith("reactor"):
                yield name, member


def walk(thing, path, found):
    """Collect our classes that can be reached through annotations, each with the way to it."""
    for part in thing if isinstance(thing, list) else get_args(thing):
        walk(part, path, found)
    thing = get_origin(thing) or thing
    if inspect.isfunction(thing):
        for name, hint in hints(thing).items():
            walk(hint, f"{path}({name})", found)
    elif isinstance(thing, type) and thing.__module__.startswith("reactor") and thing not in found:
        found[thing] = path
        for name, member in members(thing):
            walk(member, f"{thing.__name__}.{name}", found)


def missing_from(public):
    found = {}
    for thing in public:
        walk(thing, getattr(thing, "__name__", ""), found)
    # `_Named` is how the core, which cannot import `Entry`, spells that.
    return {k.__name__: path for k, path in found.items() if k not in public and k.__name__ != "_Named"}


def test_every_type_in_a_public_signature_or_field_is_exported():
    assert missing_from(exported()) == {}


def test_a_type_that_is_left_out_is_found_however_deep_it_lies():
    left_out = reactor.Delivery, reactor.Subscription, reactor.triggers.Stretch
    missing = missing_from([thing for thing in exported() if thing not in left_out])
    assert missing.keys() >= {"Delivery", "Subscription", "Stretch"}


def test_the_rarely_used_types_load_on_first_use():
    late = "reports.story", "reports.status", "learning.advice", "triggers.heartbeat.plan", "testing"
    code = f"import sys, reactor; print([name for name in {late} if 'reactor.' + name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_host_passes_mypy_strict():
    root = Path(__file__).parent.parent
    # No configuration of ours applies, and errors within the package are hidden, as for an installed one.
    options = "--strict", "--config-file=", "--follow-imports=silent", "--cache-dir=.mypy_cache/host"
    command = [sys.executable, "-m", "mypy", *options, "tests/typed_host.py"]
    checked = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert checked.stdout == "Success: no issues found in 1 source file\n", checked.stdout + checked.stderr
