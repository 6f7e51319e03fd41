"""Commands as the dashboard takes them: a POST to the command's route, with arguments in the query or a form."""

from collections.abc import Mapping
from typing import Any

from reactor.commands import safety
from reactor.commands.table import Command
from reactor.errors import ConfigError
from reactor.kernel import asker
from reactor.runtime.instance import Instance
from reactor.store.rows import Actor


async def perform(instance: Instance, command: Command[..., Any], given: Mapping[str, str]) -> str:
    """Ask a command as a person, and return its answer in words."""
    parameters = command.signature.parameters
    arguments = {name: given[name] for name in parameters if name in given}
    needed = [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
    if command in (safety.enable, safety.disable):
        # Everything is meant only when it is asked for, never because a name was forgotten.
        arguments, needed = ({}, []) if given.get("all") == "yes" else (arguments, ["agent"])
    for name in needed:
        if not given.get(name):
            raise ConfigError(f"{command.route} needs a value for {name}")
    before = asker.set(Actor.PERSON)
    try:
        return command.in_words(await command(instance, **arguments), arguments, brief=True)
    finally:  # under ASGI the task may be the host's own, and goes on after this request
        asker.reset(before)
