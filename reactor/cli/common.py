"""What commands share: their common options, and printing that keeps people's text as text."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from reactor.commands.wire import jsonable
from reactor.errors import ReactorError
from reactor.text import printable


def _or_the_one_before(context: typer.Context, folder: Path | None) -> Path | None:
    """The option may stand before the command's name too."""
    return folder or context.obj


WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        metavar="DIR",
        callback=_or_the_one_before,
        help="The folder with reactor.toml. Default: the current one.",
    ),
]
"""Declare `folder: WorkspaceOption = None`, and pass it to `Workspace.load`."""

AgentOption = Annotated[str | None, typer.Option("--agent", metavar="NAME", help="Which agent.")]

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def reach(folder: Path | None, method: str, /, **args: Any) -> tuple[Any, bool]:
    """A Reactor method's result, shaped as JSON, and whether a daemon gave it."""
    from reactor.daemon import control

    return control.reach(folder, method, **args)


def refuse_agents() -> None:
    from reactor.system.subprocesses import STARTED_BY_US

    if os.environ.get(STARTED_BY_US):
        raise ReactorError("only a person can do this, and this command was started by the reactor")


def emit_json(value: object, *, indent: int | None = 2) -> None:
    """With `indent=None`, on one line. The output is ASCII, so it cannot steer a terminal."""
    print(json.dumps(jsonable(value), indent=indent), flush=True)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A line a row. No cell is wrapped or cut, so ids can be copied; clip long text beforehand."""
    from rich.cells import cell_len

    lines = [[_cell(value) for value in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        say("  ".join(padded).rstrip())


def _cell(value: object) -> str:
    return "-" if value is None else printable(" ".join(str(value).split()))


def absolute(path: Path) -> Path:
    return Path(os.path.expanduser(path)).absolute()
