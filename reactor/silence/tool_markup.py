"""Finds tool calls that a model has printed as text. That happens when its server does not know their form."""

import re
from collections.abc import Iterable

from reactor.silence.wrappers import is_mentioned

_MOST_MENTIONS = 20
"""Each takes a search to the end of the text."""
_TAGS = r"tool_calls?|tool_use|tool_code|toolcall|function_calls?|functioncall|invoke|\w+:(?:tool_call|function_calls)"
# A call runs to its closing mark, or else to the end: a reply is often cut off within it.
_MARKED = re.compile(
    rf"(?P<tag><(?P<name>{_TAGS})(?:\s[^<>]{{0,200}})?>)(?:.*?</(?P=name)>|.*)"
    r"|<function=[\w.-]+>(?:.*?</function>|.*)"
    r"|```(?:tool_code|tool_call)\b(?:.*?```|.*)"
    r"|(?:\[TOOL_CALLS\]|\[TOOL_REQUEST\]|<\|python_tag\|>|<[|｜]tool[_▁]calls?\w*(?:▁begin)?[|｜]>|\bfunctools\[).*"
    r"|(?:<\|channel\|>)?(?:commentary|analysis) ?to=(?:functions|browser)\..*"
    r"|^Action: *[\w.-]+\s+Action Input:.*",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_NAME = r'"(?:name|tool|tool_name|function|action)"\s*:\s*"[\w.-]+"'
_ARGUMENTS = r'"(?:arguments|parameters|args|tool_input|action_input)"\s*:'
_AS_JSON = re.compile(
    r"(?:```(?:json)?\s*)?(?:\[\s*)?\{\s*(?:\"(?:id|type)\"\s*:\s*\"[\w-]*\"\s*,\s*){0,2}"
    rf'(?:{_NAME}\s*,\s*{_ARGUMENTS}|"(?:tool_calls?|function_call|function)"\s*:\s*[\[{{]|{_ARGUMENTS}[^\n]{{0,2000}}{_NAME})'
)
_AFTER_JSON = re.compile(r"\A[\s,\]]*(?:```)?")
_WITH_KEYWORDS = re.compile(r"[`\[]?\b\w+\(\w+=.{0,2000}\)[`\]]?\Z")
_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]')
_ANNOUNCEMENT = re.compile(
    r"(?:(?:ok(?:ay)?|sure|first|now)\b[,.!]? *)*"
    r"(?:(?:let me|let's|i'll|i will|i need to|i am going to|i'm going to|calling|checking)\b[^.!?\n]*[.:…]*)?",
    re.IGNORECASE,
)


def without_tool_calls(text: str, tools: Iterable[str] = ()) -> str:
    """Return the text without its tool calls, or "" if the rest only announces them.

    A call in Python's form looks like any code, so it counts only if it ends a line and names one of `tools`, or
    has keyword arguments and is the whole reply.
    """
    names = "|".join([r"functions\.\w+", *map(re.escape, tools)])
    rest = re.sub(
        rf"(?m)[`\[]{{0,3}}\b(?:{names})\(.{{0,2000}}\)[`\]]*[ \t]*$",
        "",
        _without_json(_without_marked(text)),
    )
    if (call := _WITH_KEYWORDS.search(rest)) and _ANNOUNCEMENT.fullmatch(rest[: call.start()].strip()):
        return ""
    if rest == text:
        return text
    return "" if _ANNOUNCEMENT.fullmatch(rest := rest.strip()) or not any(map(str.isalnum, rest)) else rest


def _without_marked(text: str) -> str:
    kept, position, start, mentions = [], 0, 0, 0
    while found := _MARKED.search(text, start):
        if found["tag"] and mentions < _MOST_MENTIONS and is_mentioned(text, *found.span("tag")):
            start, mentions = found.end("tag"), mentions + 1
        else:
            kept.append(text[position : found.start()])
            position = start = found.end()
    return "\n".join([*kept, text[position:]])


def _without_json(text: str) -> str:
    kept = []
    while found := _AS_JSON.search(text):
        kept.append(text[: found.start()])
        text = _AFTER_JSON.sub("", text[_end_of_object(text, found.start()) :])
    return "\n".join([*kept, text])


def _end_of_object(text: str, start: int) -> int:
    depth = 0
    for found in _BRACKETS.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return found.end()
    return len(text)
