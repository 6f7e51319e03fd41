"""The `type` names of reactor.toml. A new trigger, sink, engine or tool needs one line here."""

import pkgutil
from collections.abc import Callable
from typing import Any, Literal, cast

from reactor.errors import ConfigError, describe
from reactor.model.protocols import Engine
from reactor.text import suggest

Family = Literal["triggers", "sinks", "engines", "tools"]
Make = Callable[..., Any]

BUILT_IN: dict[Family, dict[str, str]] = {
    "triggers": {
        "cron": "reactor.triggers:Cron",
        "every": "reactor.triggers:Every",
        "at": "reactor.triggers:At",
        "after": "reactor.triggers:After",
        "heartbeat": "reactor.triggers:Heartbeat",
        "files": "reactor.triggers:Files",
        "mail": "reactor.triggers:Mail",
        "agenda": "reactor.triggers:Agenda",
        "feed": "reactor.triggers:Feed",
        "page": "reactor.triggers:Page",
        "poll": "reactor.triggers:Poll",
        "threshold": "reactor.triggers:Threshold",
        "subscribe": "reactor.triggers:Subscribe",
        "webhook": "reactor.triggers:Webhook",
    },
    "sinks": {
        "console": "reactor.sinks:Console",
        "file": "reactor.sinks:File",
        "telegram": "reactor.sinks:Telegram",
        "ntfy": "reactor.sinks:Ntfy",
        "webhook": "reactor.sinks:Webhook",
        "apprise": "reactor.sinks:Apprise",
    },
    "engines": {
        "chat": "reactor.engines:Chat",
        "command": "reactor.engines:Command",
        "claude-code": "reactor.engines:ClaudeCode",
        "codex": "reactor.engines:Codex",
        "gemini-cli": "reactor.engines:GeminiCli",
        "python": "reactor.workspace.registry:python_engine",
    },
    "tools": {
        "calendar": "reactor:CalendarTools",
        "agents": "reactor:AgentTools",
        "command": "reactor:CommandTool",
        "mcp": "reactor:McpTools",
    },
}


def python_engine(target: Engine) -> Engine:
    """Return `target`, which the builder has imported from "module:function", as for any setting that is a function."""
    return target


def find(family: Family, name: object) -> Make:
    """Return a type's constructor: ours, or else one from the entry-point group `reactor.FAMILY`."""
    if isinstance(name, str) and name in BUILT_IN[family]:
        return cast(Make, pkgutil.resolve_name(BUILT_IN[family][name]))

    from importlib.metadata import entry_points

    offered = {point.name: point for point in entry_points(group=f"reactor.{family}")}
    known = sorted({*BUILT_IN[family], *offered})
    if not isinstance(name, str):
        raise ConfigError(f"must be given, as one of: {', '.join(known)}")
    if name not in offered:
        raise ConfigError(f"unknown type {name!r}.{suggest(name, known)} There are: {', '.join(known)}.")
    try:
        return cast(Make, offered[name].load())
    except Exception as error:
        raise ConfigError(f"the plug-in {offered[name].value} cannot be loaded: {describe(error)}") from None
