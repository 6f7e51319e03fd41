"""Writes a systemd user unit. Each kind of setting has its own way of escaping."""

import math
import re
from pathlib import Path

from reactor.errors import ConfigError

SECRETS = "secrets.env"

_UNIT = """\
[Unit]
Description=agent-reactor in {root}
# No limit on starts, so that it comes back however long its database is away.
StartLimitIntervalSec=0

[Service]
Type=notify
WorkingDirectory={root}
ExecStart={python} -P -m reactor run --workspace {workspace}
Environment={path}
EnvironmentFile={secrets}
UMask=0077
Restart=on-failure
RestartSec=30
WatchdogSec=120
TimeoutStartSec=300
TimeoutStopSec={stop}
# SIGTERM goes to the reactor alone, so that the programs of running wakes get their grace too.
KillMode=mixed

[Install]
WantedBy=default.target
"""


def unit_text(root: Path, *, python: str, path: str, secrets: Path, required: bool, grace: float) -> str:
    """Write the unit. Unless `required`, the file of secrets may be missing."""
    optional = "" if required else "-"
    return _UNIT.format(
        root=_bare(str(root)),
        python=_quoted(python),
        workspace=_quoted(str(root)).replace("$", "$$"),
        path=_quoted(f"PATH={path}"),
        secrets=optional + re.sub(r"[\\*?[]", r"\\\g<0>", _bare(str(secrets))),  # it is a glob
        stop=math.ceil(2 * grace) + 30,  # open requests get the grace, and then the wakes do
    )


def unit_name(root: Path, given: str | None) -> str:
    if given is None:
        given = f"reactor-{re.sub(r'[^A-Za-z0-9_]+', '-', root.name)[:100].strip('-')}".rstrip("-")
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,200}", given):
        raise ConfigError(f"--name takes letters, digits, dots, - and _, not {given[:80]!r}")
    return given.removesuffix(".service") + ".service"


def _bare(text: str) -> str:
    """Escape text for a setting that takes the rest of its line as it stands, quotes too."""
    if text.endswith((" ", "\\")):
        raise ConfigError(f"a unit cannot name {text!r}, which ends in a space or a backslash. Rename it.")
    return _literal(text)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", _literal(text)) + '"'


def _literal(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", text):
        raise ConfigError(f"a unit cannot name {text!r}, which is not one line of UTF-8 text. Rename it.")
    return text.replace("%", "%%")
