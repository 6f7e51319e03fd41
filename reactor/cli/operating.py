"""reactor service, doctor and backup."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import anyio
import typer

from reactor.cli.common import JsonOption, WorkspaceOption, emit_json, say
from reactor.errors import ConfigError


def service(
    install: Annotated[bool, typer.Option("--install", help="Write it where systemd looks.")] = False,
    name: Annotated[str | None, typer.Option(help="The unit's name. Default: after the folder.")] = None,
    env_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Secrets, as NAME=value. Default: .reactor/secrets.env"),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an installed unit that differs.")] = False,
    folder: WorkspaceOption = None,
) -> None:
    """Print or install a systemd user unit for this workspace."""
    from reactor.cli import loader, unit
    from reactor.cli.workspace import Workspace

    workspace = Workspace.load(folder)
    name = unit.unit_name(workspace.root, name)
    secrets = _absolute(env_file) if env_file else workspace.root / loader.STATE / unit.SECRETS
    if env_file and not os.path.isfile(secrets):
        raise ConfigError(
            f"there is no file {secrets}. Make it first, with a line NAME=value for each secret."
        )
    text = unit.unit_text(
        workspace.root,
        python=sys.executable,
        path=os.environ.get("PATH", os.defpath),
        secrets=secrets,
        required=env_file is not None,
        grace=workspace.reactor(live=False)._grace,
    )
    if not install:
        print(text, end="")
        return
    say(f"Wrote {_install(name, text, force)}")
    say(f"It will not have this shell's variables. Put each secret, as NAME=value, in {secrets}")
    say("To start it, now and at boot:")
    say(f"  systemctl --user daemon-reload\n  systemctl --user enable --now {name}\n  loginctl enable-linger")


def _install(name: str, text: str, force: bool) -> Path:
    home = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    file = (home if home.is_absolute() else Path.home() / ".config") / "systemd" / "user" / name
    try:
        if file.exists() and file.read_bytes() != text.encode() and not force:
            raise ConfigError(f"{file} exists and differs. Replace it with --force, or give another --name.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    except OSError as error:
        raise ConfigError(f"cannot write {file}: {error.strerror}") from None
    return file


def doctor(
    send: Annotated[bool, typer.Option("--send", help="Send a test message through each sink.")] = False,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Check the workspace, and say how to mend what is wrong."""
    from reactor.cli.doctor import examine
    from reactor.reports.narrate import counted, plain

    with redirect_stdout(sys.stderr if as_json else sys.stdout):  # a console sink or an import may print
        findings = anyio.run(examine, folder, send)
    errors, warnings = (sum(each.level == level for each in findings) for level in ("error", "warning"))
    if as_json:
        emit_json({"ok": not errors, "findings": findings})
    else:
        for each in findings:
            say(plain(f"{each.level:<8} {each.check}: {each.text}", 3000))
            if each.fix:
                say(" " * 9 + plain(f"To mend it: {each.fix}", 3000))
        say(f"\n{counted(errors, 'error')}, {counted(warnings, 'warning')}.")
    if errors:
        raise typer.Exit(1)


def backup(
    path: Annotated[Path, typer.Argument(help="A file that does not exist yet.")],
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Copy the store safely, also while the reactor runs."""
    from reactor.cli.workspace import Workspace
    from reactor.store.upkeep import back_up

    back_up(Workspace.load(folder).store, path := _absolute(path))
    if as_json:
        emit_json({"path": path, "bytes": path.stat().st_size})
    else:
        say(f"Copied the store to {path} ({path.stat().st_size:,} bytes).")


def copy(
    url: Annotated[str | None, typer.Argument(help="Such as postgresql://user@host/database.")] = None,
    url_env: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="Take the URL from the environment.")
    ] = None,
    source: Annotated[Path | None, typer.Option("--from", help="Default: the workspace's store.")] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Copy a SQLite store, whole, into an empty PostgreSQL one. Stop the reactor first."""
    import anyio

    from reactor.cli.workspace import Workspace
    from reactor.store import is_url, opener

    path, url = str(source or Workspace.load(folder).store), os.environ.get(url_env, "") if url_env else url
    if is_url(path) or not url or not is_url(url):
        raise ConfigError(
            "this copies from a SQLite file to a postgresql:// URL. Give the URL, or --url-env."
        )
    opener(url)  # it says what is wrong with the URL, or that the driver is missing
    from reactor.store.copying import copy_store

    counts = anyio.run(copy_store, _absolute(Path(path)), url)
    if as_json:
        emit_json(counts)
    else:
        say(f"Copied {sum(counts.values()):,} rows. Now set `store` in reactor.toml. {path} is kept.")


def _absolute(path: Path) -> Path:
    return Path(os.path.expanduser(path)).absolute()
