"""reactor plan: show how a HEARTBEAT.md is understood."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

import typer

from reactor import cron, values
from reactor.errors import ConfigError

if TYPE_CHECKING:
    from reactor.triggers.heartbeat.plan import Plan, Task

_END_OF_TIME = 200e9  # the year 8307; datetime ends soon after


def plan(
    file: Annotated[Path, typer.Argument(help="The file to read.")] = Path("HEARTBEAT.md"),
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    tz: Annotated[
        str | None, typer.Option(help="The zone of times that name none. Default: this machine's.")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", help="An ISO time to count from. Default: now.")
    ] = None,
    count: Annotated[int, typer.Option(help="How many slots to show for each task.")] = 3,
) -> None:
    """Show the tasks, rules and quiet hours in a HEARTBEAT.md, and when each task runs next."""
    from reactor.triggers.heartbeat.reader import parse, read_text

    zone = values.zone(tz)
    after, count = _instant(start, zone), values.whole(count, "--count", 0, 1000)
    found = parse(read_text(file))
    slots = [_slots(task, ZoneInfo(task.tz) if task.tz else zone, after, count) for task in found.tasks]
    if as_json:
        print(json.dumps(_report(found, slots, zone), indent=2))
    else:
        _show(found, slots)


def _instant(text: str | None, zone: ZoneInfo) -> float:
    try:
        time = datetime.now(UTC) if text is None else datetime.fromisoformat(text)
    except ValueError:
        time = None
    if time is None or not 1970 <= time.year <= 2999:
        raise ConfigError(f'--from must be a time such as "2027-01-04T07:00" (1970 to 2999), not {text!r}')
    return time.replace(tzinfo=time.tzinfo or zone).timestamp()


def _slots(task: "Task", zone: ZoneInfo, after: float, count: int) -> list[datetime]:
    """An interval has no slots of its own: it runs at once when first seen, and counts from there."""
    times = []
    for index in range(count):
        if task.seconds:
            time = int(after) + index * task.seconds
        else:
            time = after = cron.next_slot(task.crons, zone, after)
        if time > _END_OF_TIME:
            break
        times.append(datetime.fromtimestamp(time, zone))
    return times


def _report(found: "Plan", slots: list[list[datetime]], zone: ZoneInfo) -> dict[str, Any]:
    quiet = found.quiet_hours
    tasks = [
        {
            "name": task.name,
            "line": task.line,
            "kind": task.kind,
            "cron": task.crons,
            "seconds": task.seconds and (int(task.seconds) if task.seconds % 1 == 0 else task.seconds),
            "tz": task.tz or zone.key,
            "assumed": task.assumed,
            "speak": task.speak,
            "text": task.text,
            "next": [time.isoformat() for time in times],
        }
        for task, times in zip(found.tasks, slots, strict=True)
    ]
    hours = quiet and {"start": quiet.start, "end": quiet.end, **({"tz": quiet.tz} if quiet.tz else {})}
    return {"tasks": tasks, "rules": found.rules, "quiet_hours": hours, "warnings": found.warnings}


def _show(found: "Plan", slots: list[list[datetime]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    table = Table("Line", Column("Task", overflow="fold"), "Runs", Column("Next", no_wrap=True), box=None)
    for task, times in zip(found.tasks, slots, strict=True):
        upcoming = "\n".join(f"{time:%a %Y-%m-%d %H:%M %Z}" for time in times)
        table.add_row(str(task.line), task.name, _describe(task), upcoming)
    console.print(table if found.tasks else "No tasks, so this file costs no wake.")
    if quiet := found.quiet_hours:
        console.print(f"\nQuiet hours: {quiet.start}-{quiet.end} {quiet.tz or ''}".rstrip())
    for title, texts in (("Rules, sent with every task:", found.rules), ("Warnings:", found.warnings)):
        if texts:
            console.print(f"\n{title}")
        for line in "\n".join(texts).splitlines():
            console.print("  " + "".join(filter(str.isprintable, line.expandtabs())), soft_wrap=True)


def _describe(task: "Task") -> str:
    every = values.spell_duration(task.seconds or 0)
    words = {"interval": f"every {every}", "every_beat": f"every beat ({every})"}
    notes = [task.tz, "assumed" * task.assumed, f"speak: {task.speak}" * (task.speak != "if_needed")]
    when = words.get(task.kind) or "; ".join(map(cron.describe, task.crons))
    return " ".join([when, *(f"({note})" for note in notes if note)])
