"""reactor open: log in to the dashboard."""

import os
import sys
from typing import Annotated

import typer

from reactor.cli.common import JsonOption, WorkspaceOption, emit_json, refuse_agents, say, warn
from reactor.errors import ReactorError

UrlOption = Annotated[
    str | None,
    typer.Option("--url", metavar="URL", help="How your browser reaches it: by a proxy, or from a phone."),
]


def open(
    url: UrlOption = None,
    browser: Annotated[bool, typer.Option(help="Open the link, where there is a screen.")] = True,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Print a link that logs you in to the dashboard, and open it in your browser."""
    from reactor.daemon import control
    from reactor.workspace.workspace import Workspace, root_of

    refuse_agents()
    try:
        link = control.ask_daemon(root_of(folder), "login_link", url=url)
    except control.NoDaemon:
        root = Workspace.load(folder).root
        raise ReactorError(f"no daemon is running in {root}. Start it with `reactor run`.") from None
    if as_json:
        emit_json({"link": link})
        return
    say(link)
    warn("The link works once, within five minutes.")
    # With --url it is meant for another device, and opening it here would use it up.
    if browser and url is None and _has_screen():
        import webbrowser

        webbrowser.open(link)


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
