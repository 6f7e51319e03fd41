"""reactor status, log and why. They read the store beside whoever holds it."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, TypeVar

import anyio
import typer

from reactor import values
from reactor.cli.common import JsonOption, WorkspaceOption, emit_json, print_table, say, warn
from reactor.commands.wire import jsonable
from reactor.errors import NotFound, StoreBusy
from reactor.kernel.journal_kinds import JournalKind
from reactor.reports.log import Page, last_lines, lines_after
from reactor.reports.narrate import narrate
from reactor.store import is_url
from reactor.store.holder import holder_of, replicas
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import AgentRow
from reactor.text import suggest
from reactor.workspace.workspace import Workspace, has_store, read_store

if TYPE_CHECKING:
    from reactor.reports.status import Status

T = TypeVar("T")

_LOOK_EVERY = 0.25
_MOST_LINES = 1_000_000


def status(folder: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Show each agent's day and next wake, and whatever is waiting or failing."""
    from reactor.reports import status_text

    workspace = Workspace.load(folder)
    found = anyio.run(_status, workspace)
    holder = (
        anyio.run(read_store, workspace, replicas) if is_url(workspace.store) else holder_of(workspace.store)
    )
    if as_json:
        emit_json({"running": holder is not None, "holder": holder, **jsonable(found)})
        return
    say(f"Running: {holder}\n" if holder else "Not running. Nothing wakes until `reactor run`.\n")
    print_table(status_text.HEADINGS, status_text.table(found))
    say()
    print_table(status_text.SPEND_HEADINGS, status_text.spend_table(found))
    if notes := status_text.notes(found):
        say("\n".join(["", *notes]))


def log(
    count: Annotated[int, typer.Option("--lines", "-n", help="How many of the last lines to show.")] = 30,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on showing new lines.")] = False,
    agent: Annotated[str | None, typer.Option(help="Only this agent's lines.")] = None,
    kinds: Annotated[
        list[str] | None, typer.Option("--kind", help="Only lines of this kind. It may be repeated.")
    ] = None,
    folder: WorkspaceOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """Show the journal: every step from event to receipt, silences too."""
    values.whole(count, "--lines", 0, _MOST_LINES)
    kinds = [values.label(kind, "--kind") for kind in kinds or ()]
    workspace = Workspace.load(folder)

    async def show() -> None:
        if agent is not None:
            await _check_agent(workspace, values.label(agent, "--agent"))
        known = [str(kind) for kind in JournalKind]
        for kind in set(kinds).difference(known):  # no error, since a host may write kinds of its own
            warn(f"{kind!r} is not a known kind of line.{suggest(kind, known)}")
        async for page in _pages(workspace, count, agent, kinds, follow):
            for line in page.lines:
                if as_json:
                    emit_json(replace(line, at=line.at.astimezone(workspace.zone)), indent=None)
                else:
                    say(narrate(line, workspace.zone))

    with suppress(KeyboardInterrupt):
        anyio.run(show)


def why(
    id: Annotated[
        str | None,
        typer.Argument(help="Of an event, wake, nudge or message, or its start. Default: the latest wake."),
    ] = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Tell the story of a message or a silence, from event to receipt."""
    from reactor.reports.story import read_story
    from reactor.reports.story_text import story_lines

    workspace = Workspace.load(folder)
    if not has_store(workspace):
        raise NotFound("no agent has woken yet")
    story = anyio.run(read_store, workspace, partial(read_story, id=id, zone=workspace.zone))
    if as_json:
        emit_json(story)
    else:
        say("\n".join(story_lines(story)))


async def _status(workspace: Workspace) -> "Status":
    from reactor.reports.status import read_status

    app = workspace.reactor(live=False)

    async def read(tx: Transaction) -> "Status":
        names = set(workspace.agents)
        if holder_of(workspace.store):  # it may be running agents that the file does not name
            names.update(row[0] for row in await tx.rows(Q.HOSTED_NOW))
        return await read_status(tx, datetime.now(workspace.zone), list(names), app._budgets())

    if has_store(workspace) and not is_url(workspace.store):
        found = await read_store(workspace, read)
        if {agent.name for agent in found.agents}.issuperset(workspace.agents) or holder_of(workspace.store):
            return found
    with suppress(StoreBusy):  # whoever came first introduces them
        return await app.status()
    return await read_store(workspace, read)


async def _check_agent(workspace: Workspace, name: str) -> None:
    known = list(workspace.agents)
    if name not in known and has_store(workspace):
        known += [row.id for row in await read_store(workspace, lambda tx: tx.fetch(AgentRow, Q.ALL_AGENTS))]
    if name not in known:
        raise NotFound(f"there is no agent {name!r}.{suggest(name, known[:200])}")


async def _pages(
    workspace: Workspace, count: int, agent: str | None, kinds: list[str], follow: bool
) -> AsyncIterator[Page]:
    page = Page([], 0)
    if has_store(workspace):
        page = await read_store(workspace, partial(last_lines, count=count, agent=agent, kinds=kinds))
        yield page
    while follow:
        await anyio.sleep(0 if page.more else _LOOK_EVERY)
        if has_store(workspace):
            page = await read_store(workspace, partial(lines_after, after=page.end, agent=agent, kinds=kinds))
            yield page
