"""The ways in which chat servers differ, and how to reword a request for each. Nothing here does I/O."""

from collections.abc import Callable
from typing import Any

from reactor.engines.response import Response

Body = dict[str, Any]
Rewording = Callable[[Body], Body]
Dialect = frozenset[Rewording]
"""The rewordings that a server has asked for."""

_NO_TOOLS_WORDS = (
    *("support tool", "support function", "tools param", "tool choice", "function tools"),
    "support 'none'",  # it takes tools only without reasoning, and cannot stop reasoning
)


def _newer_limit(body: Body) -> Body:
    """`max_tokens` is tried first: OpenAI refuses it aloud, while Ollama ignores the newer name in silence."""
    return {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in body.items()}


def _no_schema(body: Body) -> Body:
    return {name: value for name, value in body.items() if name != "response_format"}


def _no_reasoning_beside_tools(body: Body) -> Body:
    return body | {"reasoning_effort": "none"} if "tools" in body else body


def _no_system_role(body: Body) -> Body:
    match body["messages"]:
        case [{"role": "system", "content": rules}, {"role": "user", "content": words}, *rest]:
            return body | {"messages": [{"role": "user", "content": f"{rules}\n\n{words}"}, *rest]}
    return body


def _bare_turns(body: Body) -> Body:
    """For a server that refuses to take back the fields that it added to the model's turn."""
    known = ("role", "content", "tool_calls")
    return _each_turn(body, lambda turn: {name: turn[name] for name in known if name in turn})


def _reasoning_in_every_turn(body: Body) -> Body:
    """DeepSeek wants it even in the turns that it did not write, such as examples."""
    return _each_turn(body, lambda turn: {"reasoning_content": ""} | turn)


def _each_turn(body: Body, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Body:
    messages = [change(each) if each["role"] == "assistant" else each for each in body["messages"]]
    return body | {"messages": messages}


_ASKED_FOR_BY: dict[Rewording, tuple[str, ...]] = {
    _newer_limit: ("max_completion_tokens",),
    _no_schema: ("response_format", "response format", "json_schema", "json schema", "structured output"),
    _no_reasoning_beside_tools: ("tools with reasoning_effort", "reasoning_effort to 'none'"),
    _no_system_role: (
        *("system role", "system message", "system prompt", "system instruction", "support 'system'"),
        *("roles must alternate", "user and assistant roles", "developer instruction"),
    ),
    _bare_turns: ("' is unsupported", "extra inputs are not permitted", "extra_forbidden", "unknown field"),
    _reasoning_in_every_turn: ("must be passed back", "missing `reasoning_content`"),
}


def spell(body: Body, dialect: Dialect) -> Body:
    for reword in _ASKED_FOR_BY:
        if reword in dialect:
            body = reword(body)
    return body


def after(response: Response, sent: Body, dialect: Dialect) -> Dialect:
    """The dialect to try next. It is the same one if the response asks for nothing that would change the request."""
    for reword, words in _ASKED_FOR_BY.items():
        if reword not in dialect and response.objects_to(*words) and reword(sent) != sent:
            return dialect | {reword}
    return dialect


def refuses_tools(response: Response, body: Body) -> bool:
    """Whether tools are turned down as such. Once one has been called, the fault lies elsewhere."""
    is_first = body["messages"][-1]["role"] != "tool"
    return "tools" in body and is_first and response.objects_to(*_NO_TOOLS_WORDS)
