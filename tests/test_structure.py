"""Rules of the layout that the import linter cannot state."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NAMED_TUPLE = {"_replace", "_make", "_asdict", "_fields"}


def package_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return parts[1] if parts[0] == "reactor" else parts[0]


def is_private(name):
    return name.startswith("_") and not name.startswith("__") and name not in NAMED_TUPLE


def foreign_private_names(sources):
    """Find the private names that a package uses and does not define. `sources` has pairs of package and code."""
    defined, used = set(), set()
    for package, code in sources:
        for node in ast.walk(ast.parse(code)):
            match node:
                case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                    defined.add((package, name))
                case ast.Name(id=name, ctx=ast.Store()) | ast.Attribute(ast.Name("self"), name, ast.Store()):
                    defined.add((package, name))
                case ast.Attribute(attr=name) | ast.keyword(arg=str(name)) | ast.alias(name=name):
                    used.add((package, name))
                case ast.Call(func=ast.Name("getattr" | "setattr"), args=[_, ast.Constant(name), *_]):
                    used.add((package, name))
    return {(package, name) for package, name in used - defined if is_private(name) and name != "_lazy"}


def test_no_package_uses_anothers_private_names():
    paths = [path for top in ("reactor", "triggers", "sinks") for path in (ROOT / top).rglob("*.py")]
    assert foreign_private_names((package_of(path), path.read_text()) for path in paths) == set()


@pytest.mark.parametrize("use", ["x._a", "f(_a=1)", "from one import _a", "getattr(x, '_a')", "x._a = 2"])
def test_each_way_of_using_a_private_name_is_found(use):
    assert foreign_private_names([("one", "_a = 1"), ("one", use), ("other", use)]) == {("other", "_a")}


def test_there_are_at_most_ten_loose_modules():
    assert len(list((ROOT / "reactor").glob("*.py"))) <= 10
