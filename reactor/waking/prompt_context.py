"""Gathers a task's context: output that goes into the prompt, for models that cannot call tools."""

import hashlib
import json
from collections.abc import Sequence

from reactor.errors import ReactorError
from reactor.store.wake import WakeOptions
from reactor.system import subprocesses
from reactor.text import one_line, quotable
from reactor.tools import permissions
from reactor.tools.base import Binding, Tool, Toolset
from reactor.waking.contracts import Claim
from reactor.waking.prompt_room import Excerpt, Part, in_parts

MOST_PARTS = 20

PromptContext = list[tuple[str, str]]
"""What was run, and its output."""


async def gather(options: WakeOptions, toolsets: Sequence[Toolset], binding: Binding) -> PromptContext:
    """Run each item, a command or the name of one of the agent's tools. One that fails fails the wake."""
    named = any(isinstance(item, str) for item in options.context)
    context = []
    async with permissions.allowed(toolsets if named else (), binding) as tools:
        for item in options.context:
            if isinstance(item, str):
                context.append(await _from_tool(item, tools, binding))
            else:
                context.append(await _from_command(item, options.cwd))
    return context


def parts_of(claim: Claim) -> tuple[list[Part], str | None]:
    """Divide the context among prompts, with the output of the task that it follows. Also says what is left over."""
    excerpts = [Excerpt(name, output.splitlines()) for name, output in claim.context]
    if claim.wake.schedule and (event := claim.events[0]).data:
        before = json.loads(event.data)
        lines = before["output"].splitlines() or ["(It had nothing to say.)"]
        excerpts.insert(0, Excerpt(repr(before["after"]), lines, trusted=not event.untrusted))
    room = claim.agent.config.prompt_chars
    parts, more = in_parts(excerpts, room, MOST_PARTS)
    limit = f"it is longer than {MOST_PARTS} prompts of {room} characters. Shorten it, or raise prompt_chars."
    return parts, limit if more else None


def digest(context: PromptContext) -> str:
    return hashlib.blake2s(ascii(context).encode()).hexdigest()


async def _from_command(argv: Sequence[str], cwd: str | None) -> tuple[str, str]:
    done = await subprocesses.run(argv, cwd=cwd)
    if done.code:
        said = quotable(done.stderr[-300:], ())
        raise ReactorError(f"the context command {argv[0]!r} {done.ending}: {said}")
    return one_line(" ".join(argv), 60), done.stdout


async def _from_tool(name: str, tools: dict[str, Tool], binding: Binding) -> tuple[str, str]:
    if name not in tools or permissions.needs_approval(tools[name], binding):
        raise ReactorError(
            f"the context {name!r} is no tool that this wake may call by itself. "
            'A command is a list of its own: context = [["df", "-h"]]'
        )
    return name, permissions.as_text(await tools[name].run(**tools[name].check({})))
