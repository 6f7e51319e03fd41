"""reactor rate, miss, report and calibrate."""

import sys
from datetime import datetime
from functools import partial
from typing import Annotated, Any

import anyio
import typer

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.cli.attention import RecipientOption
from reactor.cli.common import AgentOption, JsonOption, WorkspaceOption, emit_json, print_table, say, warn
from reactor.daemon import control
from reactor.errors import ConfigError
from reactor.learning.ratings import VERDICTS, read_verdict
from reactor.text import counted, plain, safe
from reactor.workspace.workspace import Workspace, has_store, read_store

DaysOption = Annotated[int, typer.Option(min=1, max=3660, help="How many days back.")]
Record = dict[str, Any]

_KEYS = {"w": "useful", "n": "noise", "l": "late", "s": "skip", "q": "quit"}
_QUESTION = "[w] worth it  [n] noise  [l] too late  [s] skip  [q] quit"
_MOST_ASKED = 200


def rate(
    id: Annotated[
        str | None, typer.Argument(help="Of a message or review item. Default: all that is unrated, in turn.")
    ] = None,
    last: Annotated[bool, typer.Option("--last", help="The latest message.")] = False,
    verdict: Annotated[str | None, typer.Option(help="useful, noise or late. Default: ask.")] = None,
    recipient: RecipientOption = DEFAULT_RECIPIENT,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Say with one key whether a message was worth it, noise or too late."""
    if last and id is not None:
        raise ConfigError("give an id or --last, not both")
    id = "last" if last else id
    if verdict is not None and id is None:
        raise ConfigError("say what --verdict is for, with an id or --last")
    call = partial(control.call, Workspace.load(folder), recipient=recipient)
    tell, rated = warn if as_json else say, []
    if id is None:
        queue = [(nudge["id"], [nudge]) for nudge in call("unrated", limit=_MOST_ASKED)]
    else:
        queue = [call("_to_rate", id=id)]
    for number, (whole_id, nudges) in enumerate(queue):
        tell("\n".join(map(_shown, nudges)))
        answer = _ask(first=not number) if verdict is None else read_verdict(verdict)
        if answer == "quit":
            break
        if answer != "skip":
            rated += call("rate", id=whole_id, verdict=answer)
        tell("Skipped.\n" if answer == "skip" else f"Rated: {VERDICTS[answer]}.\n")
    if as_json:
        emit_json(rated)
    elif id is None:
        nothing = "There is nothing to rate. What is held can be rated once it is sent."
        say(f"Rated {counted(len(rated), 'nudge')}." if queue else nothing)


def _shown(nudge: Record) -> str:
    facts = [
        f"{datetime.fromisoformat(nudge['at']):%a %Y-%m-%d %H:%M}",
        " / ".join(filter(None, [nudge["agent"], nudge["topic"]])),
        f"urgency {nudge['urgency']}",
        "sent" if nudge["sent"] else "not sent, kept for the review",
        *([f"rated {VERDICTS[nudge['verdict']]}"] if nudge["verdict"] else []),
    ]
    text = safe(nudge["text"][:2000]).replace("\n", "\n  ") + "…" * (len(nudge["text"]) > 2000)
    return f"{plain(', '.join(facts), 600)} [{nudge['id']}]\n  {text}"


def _ask(*, first: bool) -> str:
    """A verdict, skip or quit: one key on a terminal, and a line from a script."""
    if sys.stdin.isatty():
        warn(_QUESTION)
        while (key := typer.getchar().lower()) not in _KEYS:
            if not key:  # the terminal has gone
                return "quit"
        return _KEYS[key]
    line = sys.stdin.buffer.readline(200).decode("utf-8-sig", "replace")
    if not line and first:
        raise ConfigError(
            "there is no terminal to ask on. Give --verdict, or a verdict a line on standard input."
        )
    word = (line.strip().lower() or "skip") if line else "quit"
    return word if word in ("skip", "quit") else _KEYS.get(word) or read_verdict(word)


def miss(
    text: Annotated[str, typer.Argument(help="What you should have been told.")],
    agent: AgentOption = None,
    recipient: Annotated[str | None, typer.Option(metavar="NAME", help="Who missed it.")] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Record what should have been said and was not."""
    id = control.call(Workspace.load(folder), "miss", text=text, agent=agent, recipient=recipient)
    if as_json:
        emit_json({"id": id})
    else:
        say("Recorded as a miss.")


def report(
    agent: AgentOption = None,
    days: DaysOption = 14,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Show each day's wakes, silences, messages and ratings, with precision and recall."""
    from reactor.reports import figures_text
    from reactor.reports.figures import read_report

    if as_csv and as_json:
        raise ConfigError("give --csv or --json, not both")
    workspace = Workspace.load(folder)
    if has_store(workspace):
        view = partial(read_report, now=datetime.now(workspace.zone), agent=agent, days=days)
        found = anyio.run(read_store, workspace, partial(view, also=workspace.agents))
    else:
        found = anyio.run(partial(workspace.reactor(live=False).report, agent=agent, days=days))
    if as_json:
        emit_json(found)
    elif as_csv:
        print(figures_text.as_csv(found), end="")
    else:
        print_table(*figures_text.table(found))
        say("\n".join(["", *figures_text.notes(found)]))


def calibrate(
    days: DaysOption = 90,
    recipient: RecipientOption = DEFAULT_RECIPIENT,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Replay what you rated under other settings, and propose a change. It changes nothing."""
    from reactor.learning.advice import advice_lines, advise
    from reactor.learning.replay import History, read_history

    workspace = Workspace.load(folder)
    person, history = workspace.reactor(live=False)._registry.recipient(recipient), History()
    if has_store(workspace):
        now = datetime.now(workspace.zone).timestamp()
        history = anyio.run(
            read_store, workspace, partial(read_history, recipient=recipient, now=now, days=days)
        )
    found = advise(history, person)
    if as_json:
        emit_json(found)
    else:
        say("\n".join(advice_lines(found)))
