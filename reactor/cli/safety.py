"""reactor approvals, approve, reject, disable and enable: what only a person may do."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from reactor.cli.common import (
    AgentOption,
    JsonOption,
    WorkspaceOption,
    emit_json,
    reach,
    refuse_agents,
    say,
    warn,
)
from reactor.errors import ConfigError

Request = Annotated[str, typer.Argument(metavar="ID", help="The request's id.")]
Name = Annotated[str | None, typer.Argument(help="An agent, a schedule or a trigger.")]
Everything = Annotated[bool, typer.Option("--all", help="Every agent.")]


def approvals(agent: AgentOption = None, as_json: JsonOption = False, folder: WorkspaceOption = None) -> None:
    """List the tool calls that wait for your approval."""
    waiting, _ = reach(folder, "approvals", agent=agent)
    if as_json:
        emit_json(waiting)
        return
    for request in waiting:
        until = request["expires_at"][:16].replace("T", " ")
        say(f"{request['id']}  {request['agent']}  until {until}\n  {_the_call(request)}")
    say(
        "Answer with `reactor approve ID` or `reactor reject ID`."
        if waiting
        else "Nothing waits for approval."
    )


def approve(id: Request, as_json: JsonOption = False, folder: WorkspaceOption = None) -> None:
    """Run that one call, once."""
    _answer("approve", id, as_json, folder)


def reject(id: Request, as_json: JsonOption = False, folder: WorkspaceOption = None) -> None:
    """Refuse that call."""
    _answer("reject", id, as_json, folder)


def disable(
    name: Name = None,
    everything: Everything = False,
    agent: AgentOption = None,
    folder: WorkspaceOption = None,
) -> None:
    """Switch off a schedule, a trigger, an agent or everything. Events are kept, and alarms still reach you."""
    say(f"Switched off: {_switch('disable', name, everything, agent, folder)}.")


def enable(
    name: Name = None,
    everything: Everything = False,
    agent: AgentOption = None,
    folder: WorkspaceOption = None,
) -> None:
    """Switch it on again, with whatever the circuit breaker has stopped within it."""
    refuse_agents()
    say(f"Switched on: {_switch('enable', name, everything, agent, folder)}.")


def _switch(method: str, name: str | None, everything: bool, agent: str | None, folder: Path | None) -> Any:
    if everything == bool(name or agent):
        raise ConfigError(
            f"say what to {method}: the name of an agent, a schedule or a trigger, or else --all"
        )
    return reach(folder, method, name=name, agent=agent)[0]


def _answer(method: str, id: str, as_json: bool, folder: Path | None) -> None:
    refuse_agents()
    request, running = reach(folder, method, id=id)
    if as_json:
        emit_json(request)
        return
    say(f"{request['state'].capitalize()}: {_the_call(request)}")
    if method == "approve" and not running:
        warn("No daemon is running. The call is made at the next `reactor run`.")


def _the_call(request: dict[str, Any]) -> str:
    from reactor.safety.approval_requests import exactly

    return f"{request['tool']} {exactly(json.dumps(request['arguments']))}"
