"""reactor review, snooze, mute, unmute, resolve and retry."""

import sys
import time
from contextlib import nullcontext, redirect_stdout
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import anyio
import typer

from reactor import values
from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.cli.common import JsonOption, WorkspaceOption, emit_json, print_table, say
from reactor.daemon import control
from reactor.errors import NotFound
from reactor.model.ids import last_name
from reactor.reports.lookup import identify
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import DeliveryRow, DeliveryState
from reactor.text import counted, plain
from reactor.workspace.workspace import Workspace, has_store, read_store

RecipientOption = Annotated[str, typer.Option("--recipient", metavar="NAME", help="Which person.")]
Topic = Annotated[str, typer.Argument(help="The topic, in any case.")]

_RECEIPTS_WITHIN = 15.0
_LOOK_EVERY = 0.1
_FATES = {
    "delivered": "delivered by {sink}",
    "moved": "delivered by another sink in place of {sink}",
    "failed": "{sink} failed for good: {error}",
    "refused": "{sink} did not take it: {error}. It stays queued.",
    "waiting": "still queued at {sink}",
}


def review(
    send: Annotated[bool, typer.Option("--send", help="Send it now.")] = False,
    recipient: RecipientOption = DEFAULT_RECIPIENT,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Show what waits for the weekly review, or send it now."""
    if send:
        _send_review(Workspace.load(folder), recipient, as_json)
        return
    found = _call(folder, "review", recipient=recipient)
    if as_json:
        emit_json(found)
        return
    if found["items"]:
        print_table(["ID", "WHEN", "AGENT", "TOPIC", "WHY", "TEXT"], map(_row, found["items"]))
    totals = {
        "Identical repeats": found["identical_repeats"],
        "Not worth telling (urgency 1)": found["not_worth_telling"],
        "Left for the next review": found["more"],
    }
    lines = [f"{label}: {count}." for label, count in totals.items() if count]
    if lines or not found["items"]:
        say("\n".join(lines) or "Nothing waits for the review.")


def _row(item: dict[str, Any]) -> list[str | None]:
    when, topic = f"{datetime.fromisoformat(item['at']):%a %d %b %H:%M}", plain(item["topic"] or "-", 30)
    return [item["id"], when, item["agent"], topic, item["flag"] or item["rule"], plain(item["text"], 200)]


def _send_review(workspace: Workspace, recipient: str, as_json: bool) -> None:
    message, running = _sending(workspace, as_json, "send_review", recipient=recipient)
    fates = _fates(workspace, [message], {}, running) if message else []
    nothing = "There is nothing new to send. If a review is stuck at a sink, use `reactor retry`."
    _tell(fates, {"id": message} if as_json else None, nothing)


def retry(
    id: Annotated[str | None, typer.Argument(help="One message's id. Default: all of them.")] = None,
    recipient: RecipientOption = DEFAULT_RECIPIENT,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Try now the messages that wait at a sink or failed for good."""
    workspace = Workspace.load(folder)

    async def stuck(tx: Transaction) -> tuple[str | None, list[DeliveryRow]]:
        message = None if id is None else await identify(tx, id)
        rows = await tx.fetch(DeliveryRow, Q.OPEN_DELIVERIES, recipient=recipient)
        rows += await tx.fetch(DeliveryRow, Q.FAILED_DELIVERIES, recipient=recipient)
        return message, [row for row in rows if message in (None, row.message_id)]

    message, before = anyio.run(read_store, workspace, stuck) if has_store(workspace) else (None, [])
    if id is not None and not before:
        raise NotFound(f"{id} is no message that waits or failed. `reactor status` shows those.")
    count, running = _sending(workspace, as_json, "retry", message=message, recipient=recipient)
    attempts = {row.id: row.attempts for row in before}
    fates = _fates(workspace, list({row.message_id for row in before}), attempts, running) if before else []
    _tell(fates, {"queued_again": count} if as_json else None, "No message waits or has failed.")


def _sending(workspace: Workspace, as_json: bool, method: str, /, **args: Any) -> tuple[Any, bool]:
    with redirect_stdout(sys.stderr) if as_json else nullcontext():  # the console sink prints too
        return control.route(workspace, method, **args)


def _fates(
    workspace: Workspace, messages: list[str], attempts: dict[str, int], running: bool
) -> list[dict[str, Any]]:
    """What became of each delivery, or of those in `attempts`. A daemon is given a while to try."""
    deadline = time.monotonic() + _RECEIPTS_WITHIN * running
    while True:
        rows = anyio.run(
            read_store, workspace, lambda tx: tx.fetch(DeliveryRow, Q.DELIVERIES_OF, messages=messages)
        )
        fates = [_fate(row, attempts.get(row.id, 0)) for row in rows if not attempts or row.id in attempts]
        waiting, refusing = (
            {f["sink"] for f in fates if f["state"] == state} for state in ("waiting", "refused")
        )
        if waiting <= refusing or time.monotonic() >= deadline:
            return fates
        time.sleep(_LOOK_EVERY)


def _fate(row: DeliveryRow, attempts_before: int) -> dict[str, Any]:
    state = str(row.state)
    if state == DeliveryState.PENDING:
        state = "refused" if row.attempts > attempts_before else "waiting"
    error = row.error if state in ("failed", "refused") else None
    return {"message": row.message_id, "sink": last_name(row.outlet), "state": state, "error": error}


def _tell(fates: list[dict[str, Any]], record: dict[str, Any] | None, nothing: str) -> None:
    if record is not None:
        emit_json(record | {"deliveries": fates})
    else:
        lines = [plain(f"{fate['message']}: {_FATES[fate['state']].format(**fate)}", 600) for fate in fates]
        say("\n".join(lines) or nothing)
    if any(fate["state"] not in ("delivered", "moved") for fate in fates):
        raise typer.Exit(1)


def snooze(
    duration: Annotated[str, typer.Argument(help="Such as 2h. 0 ends a snooze.")] = "1h",
    recipient: RecipientOption = DEFAULT_RECIPIENT,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Hold all but alarms for a while."""
    until = _call(folder, "snooze", duration=duration, recipient=recipient)
    words = f"Snoozed until {datetime.fromisoformat(until):%a %Y-%m-%d %H:%M}. Alarms still pass."
    _answer(
        as_json, {"until": until}, words if values.seconds(duration, "a snooze") else "The snooze is over."
    )


def mute(
    topic: Topic,
    duration: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="Default: until it is unmuted.")
    ] = None,
    recipient: RecipientOption = DEFAULT_RECIPIENT,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Keep a topic for the weekly review. Alarms still pass."""
    _call(folder, "mute", topic=topic, duration=duration, recipient=recipient)
    words = (
        f"Muted {topic!r}{f' for {duration}' if duration else ''}: it goes to the review. Alarms still pass."
    )
    _answer(as_json, {"topic": topic, "muted": True}, words)


def unmute(
    topic: Topic,
    recipient: RecipientOption = DEFAULT_RECIPIENT,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Let a muted topic through again."""
    _call(folder, "unmute", topic=topic, recipient=recipient)
    _answer(as_json, {"topic": topic, "muted": False}, f"{topic!r} is no longer muted.")


def resolve(
    matter: Annotated[str, typer.Argument(help="A topic, or the id of a nudge or message.")],
    recipient: RecipientOption = DEFAULT_RECIPIENT,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """End a matter: news of it is no repeat, and what is held about it goes to the review."""
    count = _call(folder, "resolve", matter=matter, recipient=recipient)
    words = f"Resolved {counted(count, 'nudge')}." if count else f"Nothing is open under {matter!r}."
    _answer(as_json, {"resolved": count}, words)


def _call(folder: Path | None, method: str, /, **args: Any) -> Any:
    return control.call(Workspace.load(folder), method, **args)


def _answer(as_json: bool, record: dict[str, Any], words: str) -> None:
    if as_json:
        emit_json(record)
    else:
        say(words)
