"""Carries out the tool calls of one completion of a chat model. Whatever goes wrong, the model is told."""

from collections.abc import Mapping
from typing import Any

import msgspec

from reactor.engines.response import Completion
from reactor.errors import describe, log_failure
from reactor.system import user_code
from reactor.text import storable
from reactor.tools.permissions import FAILED, as_text

MOST_CALLS = 8
"""How many of one completion's calls are run."""


def declare(tool: Any) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.schema}
    return {"type": "function", "function": function}


async def carry_out(
    completion: Completion, step: int, tools: Mapping[str, Any], longest: int
) -> list[dict[str, Any]]:
    """Run the calls in order. Return the messages for the server: the completion, then each call's result."""
    calls, results = [], []
    for number, call in enumerate(completion.tool_calls or ()):
        name, arguments = _read(call)
        # Some servers give no id, and Mistral takes only nine letters or digits.
        call_id = call.get("id") or f"c{step:04}{number:04}"
        # Servers parse the history again, and turn down a request with broken arguments in it.
        function = {"name": name, "arguments": msgspec.json.encode(arguments or {}).decode()}
        calls.append(call | {"id": call_id, "type": "function", "function": function})
        result = storable(_cut(await _run(number, name, arguments, tools), longest))
        results.append({"role": "tool", "tool_call_id": call_id, "content": result or "(no output)"})
    # A thinking model needs its own fields back to go on, even empty ones, and each server has other names.
    turn = {name: value for name, value in completion.turn.items() if value is not None or name == "content"}
    return [{"content": ""} | turn | {"role": "assistant", "tool_calls": calls}, *results]


def _read(call: dict[str, Any]) -> tuple[str, dict[str, Any] | None]:
    function = call["function"] if isinstance(call.get("function"), dict) else {}
    arguments = function.get("arguments") or {}
    if isinstance(arguments, str):
        try:
            arguments = msgspec.json.decode(arguments.strip() or "{}")
        except (msgspec.DecodeError, RecursionError):
            arguments = None
    return str(function.get("name") or "unnamed"), arguments if isinstance(arguments, dict) else None


async def _run(number: int, name: str, arguments: dict[str, Any] | None, tools: Mapping[str, Any]) -> str:
    if number >= MOST_CALLS:
        return f"Error: not run, since at most {MOST_CALLS} calls are taken at once. Call it again."
    if name not in tools:
        return f"Error: there is no tool {name[:80]!r}. There are: {', '.join(tools)}."
    if arguments is None:
        return "Error: the arguments were not a valid JSON object. Call it again."
    try:
        return as_text(await user_code.contained(tools[name](**arguments)))
    except Exception as error:
        log_failure(error, f"the tool {name}")
        return FAILED if getattr(tools[name], "hides_faults", False) else f"Error: {describe(error)}"


def _cut(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:longest]}\n[Cut off: {len(text) - longest} more characters are not shown.]"
