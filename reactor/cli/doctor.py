"""reactor doctor."""

from typing import Annotated

import anyio
import typer

from reactor.cli.common import JsonOption, WorkspaceOption, emit_json, json_alone, say


def doctor(
    send: Annotated[bool, typer.Option("--send", help="Send a test message through each sink.")] = False,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Check the workspace, and say how to mend what is wrong."""
    from reactor.doctor.checks import examine
    from reactor.text import counted, plain

    with json_alone(as_json):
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
