"""reactor init: write a new workspace."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from reactor import values
from reactor.cli.common import WorkspaceOption, say
from reactor.errors import ConfigError
from reactor.workspace.workspace import FILE, root_of

_SETTINGS = """\
# Paths are relative to this folder. Durations have a unit: "30s", "45m", "1h30m".
# Secrets never go here: a key that ends in _env names an environment variable.

# timezone = "{zone}"   # without it, this machine's is followed when it changes
# listen = "127.0.0.1:8787"   # for webhooks and the dashboard

# When you may be interrupted. false turns a lever off. An alarm (urgency 5) passes them all.
[policy]
min_urgency = 3   # 4: you should know today; 3: this week; 2: a curiosity
max_per_day = 4
min_gap = "45m"
# quiet_hours = "22:00-07:00"   # the default; once set here, it overrides HEARTBEAT.md
# quiet_hours = {{ mon-fri = "22:00-07:00", sat-sun = "23:00-09:00" }}   # or by the day on which they end
# Repeat an alarm until you answer it. then = "NAME" keeps that sink for one last try, and for nothing else.
# escalate = {{ every = "10m", times = 6 }}

# With no engine, what you send with `reactor emit home "..."` goes straight to the policy.
[agents.home]
# To let the agent think, uncomment one engine...
# engine = {{ type = "chat", base_url = "http://127.0.0.1:11434/v1", model = "qwen3" }}
# engine = {{ type = "command", argv = ["my-agent", "--print"] }}
# engine = {{ type = "python", target = "brain:think" }}
# ...and then write its tasks in this file.
heartbeat = "HEARTBEAT.md"

# A schedule can also stand here.
# [[agents.home.triggers]]
# type = "cron"
# name = "bins"
# text = "Put the bins out."
# expr = "0 19 * * TUE"

# [[agents.home.triggers]]
# type = "files"
# path = "inbox"

# [[agents.home.triggers]]
# type = "webhook"   # POST /hooks/alerts
# name = "alerts"
# auth = "bearer"
# secret_env = "HOOK_SECRET"

[[sinks]]
type = "console"

[[sinks]]
type = "file"   # one JSON object a line
path = "messages.jsonl"
"""

# With no engine a task's own words would be sent, so the examples start as a comment.
_HEARTBEAT = """\
# Heartbeat

<!--
Each heading with a schedule is a task. Give the agent an engine in reactor.toml, then move
the tasks that you want out of this comment. `reactor plan` shows how they are understood.

## Every morning (7:00)

- Look at today's agenda. Tell me only about clashes and what I must prepare.

## Every hour (8:00-20:00)

- Check whether anything that I am waiting for has become urgent.

## Every Sunday (18:00)

- List the bills and deadlines of the coming week.
-->

## Never report

- That a check ran and found nothing.
- What you have told me already, unless it got worse.
"""

_IGNORED = """\
.reactor/
cases.jsonl
messages.jsonl
reports/
"""


def init(
    directory: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where. Default: the current folder.")
    ] = None,
    folder: WorkspaceOption = None,
) -> None:
    """Write a commented workspace. No file is ever overwritten."""
    root = root_of(directory or folder)
    if os.path.lexists(root / FILE):
        raise ConfigError(f"{root / FILE} exists already, so nothing was written. Name another folder.")
    # The settings come last: until they exist, a failed attempt can be repeated.
    files = {
        "HEARTBEAT.md": _HEARTBEAT,
        ".gitignore": _IGNORED,
        FILE: _SETTINGS.format(zone=values.zone(None)),
    }
    for name, text in files.items():
        if _write_new(root / name, text):
            say(f"Wrote {root / name}")
        else:
            say(f"Kept {root / name}" + (" (add .reactor/ to it)" if name == ".gitignore" else ""))
    where = "" if root == root_of(None) else f" --workspace {shlex.quote(str(directory or folder))}"
    say(f'\nTry it:\n  reactor emit home "The freezer is warm" --urgency 5{where}\n  reactor run{where}')


def _write_new(path: Path, text: str) -> bool:
    if os.path.lexists(path):
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        fix = "Name a folder that you can write to."
        raise ConfigError(f"cannot write {path}: {error.strerror}. {fix}") from None
    return True
