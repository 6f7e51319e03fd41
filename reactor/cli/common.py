"""What commands share: their common options, and printing that keeps people's text as text."""

import dataclasses
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time, timedelta
from enum import Enum
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import msgspec
import typer

from reactor import Schedule, values
from reactor.errors import ReactorError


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
    from reactor.cli import control

    return control.reach(folder, method, **args)


def refuse_agents() -> None:
    from reactor.processes import STARTED_BY_US

    if os.environ.get(STARTED_BY_US):
        raise ReactorError("only a person can do this, and this command was started by the reactor")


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


def emit_json(value: object, *, indent: int | None = 2) -> None:
    """With `indent=None`, on one line. The output is ASCII, so it cannot steer a terminal."""
    print(json.dumps(jsonable(value), indent=indent), flush=True)


def say(text: str = "") -> None:
    print(values.printable(text), flush=True)


def warn(text: str) -> None:
    print(values.printable(text), file=sys.stderr, flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A line a row. No cell is wrapped or cut, so ids can be copied; clip long text beforehand."""
    from rich.cells import cell_len

    lines = [[_cell(value) for value in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        say("  ".join(padded).rstrip())


def _cell(value: object) -> str:
    return "-" if value is None else values.printable(" ".join(str(value).split()))
