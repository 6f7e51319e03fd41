"""reactor schedule: look at the calendar and change it."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

import typer

from reactor.cli.common import (
    AgentOption,
    JsonOption,
    WorkspaceOption,
    emit_json,
    print_table,
    reach,
    say,
    warn,
)
from reactor.errors import ConfigError
from reactor.text import clip

Name = Annotated[str, typer.Argument(help="The schedule's name.")]
Record = dict[str, Any]


def list_(agent: AgentOption = None, as_json: JsonOption = False, folder: WorkspaceOption = None) -> None:
    """List the schedules, each put in words, with its next slot and counters."""
    records, _ = reach(folder, "list_schedules", agent=agent)
    if as_json:
        emit_json(records)
    elif not records:
        say("There is no schedule.")
    else:
        headings = ["AGENT", "NAME", "WHEN", "NEXT", "FIRED", "MISSED", "FAILING"]
        counters = ("fire_count", "missed_count", "consecutive_failures")
        print_table(
            headings,
            (
                [r["agent"], r["name"], clip(r["when"], 60), _next(r), *(r[c] for c in counters)]
                for r in records
            ),
        )


def show(
    name: Name, agent: AgentOption = None, as_json: JsonOption = False, folder: WorkspaceOption = None
) -> None:
    """Show one schedule in full."""
    record, _ = reach(folder, "_find_schedule", name=name, agent=agent)
    if as_json:
        emit_json(record)
        return
    fields = {
        "when": record["when"] + (f" ({record['expr']})" if record["expr"] else ""),
        "zone": record["tz"],
        "next": _next(record),
        "last": record["last_fire_at"]
        and f"{_time(record['last_fire_at'])} (reactor why {record['last_wake_id']})",
        "counts": "{fire_count} fired, {missed_count} missed, {consecutive_failures} failed in a row".format(
            **record
        ),
        "class": record["action"],
        "made by": record["made_by"],
        "text": record["text"].replace("\n", "\n" + " " * 11),
    }
    say(f"{record['name']} (agent {record['agent']})")
    for label, value in fields.items():
        say(f"  {label:9}{value or '-'}")


def add(
    name: Name,
    text: Annotated[str, typer.Argument(help="What the agent is asked.")],
    cron: Annotated[str | None, typer.Option(metavar="EXPR", help='Such as "30 7 * * MON-FRI".')] = None,
    every: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Now, and then at this interval.")
    ] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help='Once, such as "2027-01-04 09:30".')] = None,
    after: Annotated[str | None, typer.Option(metavar="NAME", help="Whenever that one completes.")] = None,
    tz: Annotated[str | None, typer.Option(help="Default: the recipient's zone.")] = None,
    grace: Annotated[str | None, typer.Option(metavar="DURATION", help="Miss it if it starts later.")] = None,
    action: Annotated[str, typer.Option(help="read, write_local, external_send or irreversible.")] = "read",
    speak: Annotated[str, typer.Option(help="if_needed, always or work.")] = "if_needed",
    urgency: Annotated[int, typer.Option(help="For a reply that gives none.")] = 3,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite an ad-hoc one of that name.")] = False,
    agent: AgentOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Add a schedule that lives in the store, whatever reactor.toml declares."""
    timings = {"cron": cron, "every": every, "at": at, "after": after}
    given = [(kind, value) for kind, value in timings.items() if value is not None]
    if len(given) != 1:
        raise ConfigError("say when, with exactly one of --cron, --every, --at and --after")
    options = {"tz": tz, "misfire_grace": grace, "action": action, "speak": speak, "urgency": urgency}
    entry = {"kind": given[0][0], "name": name, "text": text, "timing": given[0][1], "options": options}
    _report("Added", as_json, *reach(folder, "_add_described", agent=agent, replace=replace, **entry))


def pause(
    name: Name, agent: AgentOption = None, as_json: JsonOption = False, folder: WorkspaceOption = None
) -> None:
    """Let its slots go by until it is resumed."""
    _report("Paused", as_json, *reach(folder, "pause_schedule", name=name, agent=agent))


def resume(
    name: Name, agent: AgentOption = None, as_json: JsonOption = False, folder: WorkspaceOption = None
) -> None:
    """Fire again from its next slot on."""
    _report("Resumed", as_json, *reach(folder, "resume_schedule", name=name, agent=agent))


def remove(
    name: Name, agent: AgentOption = None, as_json: JsonOption = False, folder: WorkspaceOption = None
) -> None:
    """Remove it. A declared one returns at the next start."""
    record, _ = reach(folder, "remove_schedule", name=name, agent=agent)
    if as_json:
        emit_json(record)
        return
    say(f"Removed {record['name']}.")
    if record["made_by"] not in ("ad-hoc", "agent"):
        warn(
            f"The {record['made_by']} declares it, so it returns at the next start. Delete it there, or pause it."
        )


def run(
    name: Name, agent: AgentOption = None, as_json: JsonOption = False, folder: WorkspaceOption = None
) -> None:
    """Wake it now, once, and print the wake's id."""
    wake, running = reach(folder, "run_schedule", name=name, agent=agent)
    if as_json:
        emit_json({"id": wake, "daemon": running})
        return
    say(wake)
    if not running:
        warn("No daemon is running. The wake is stored, and waits for `reactor run`.")


COMMANDS: dict[str, Callable[..., None]] = {
    command.__name__.rstrip("_"): command for command in (list_, show, add, pause, resume, remove, run)
}


def _report(verb: str, as_json: bool, record: Record, running: bool) -> None:
    if as_json:
        emit_json(record)
        return
    upcoming = f" Next: {_next(record)}." if record["next_fire_at"] else ""
    say(f"{verb} {record['name']}: {record['when']} ({record['tz']}).{upcoming}")
    if upcoming and not running:
        warn("No daemon is running. Nothing fires until `reactor run`.")


def _next(record: Record) -> str | None:
    return f"paused by {record['paused_by']}" if record["paused"] else _time(record["next_fire_at"])


def _time(text: str | None) -> str | None:
    return text and f"{datetime.fromisoformat(text):%a %Y-%m-%d %H:%M %Z}".replace("UTC+", "+").replace(
        "UTC-", "-"
    )
