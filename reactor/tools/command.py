"""A command as a tool. The model fills in its named parameters, and can change nothing else."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from inspect import Parameter, Signature
from itertools import pairwise
from keyword import iskeyword
from typing import Any

import anyio

from reactor import values
from reactor.errors import ConfigError, ReactorError
from reactor.model.records import ActionClass, Guarded, action_class
from reactor.system.program import Program
from reactor.system.sandbox import Sandbox
from reactor.text import redact, storable
from reactor.tools.base import Binding, Tool, Toolset
from reactor.values import Duration, Location

# {name} is a parameter, {{name}} stands for the text {name}, and ${name} is left to a shell.
_PLACE = re.compile(r"\{(\{[A-Za-z_]\w*\})\}|(?<!\$)\{([A-Za-z_]\w*)\}", re.ASCII)
_INTERPRETER = re.compile(r"(ba|da|z|k|fi|a)?sh|python[\d.]*|perl|ruby|node")
_LONGEST_VALUE = 20_000


class CommandTool(Toolset):
    """Runs `argv` with no shell. Each `{name}` in it is a parameter, which `parameters` may describe."""

    def __init__(
        self,
        name: str,
        description: str,
        argv: Sequence[str],
        *,
        action: ActionClass | str = ActionClass.IRREVERSIBLE,
        parameters: Mapping[str, str] | None = None,
        env: Sequence[str] = (),
        cwd: Location | None = None,
        sandbox: bool | Sandbox = False,
        timeout: Duration = "1m",
    ) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII):
            raise ConfigError(
                f'name must be up to 64 letters, digits, _ or -, such as "disk_use", not {name!r}'
            )
        if not isinstance(description, str) or not description.strip():
            raise ConfigError("description must be text that tells the model what the command does")
        self._name, self._description, self._action = name, description, action_class(action)
        self._program = Program(argv, env, cwd, sandbox)
        self._timeout = values.seconds(timeout, "timeout", positive=True)
        _check_places(self._program.argv)
        self._parameters = _describe(self._program.argv, {} if parameters is None else parameters)

    def tools(self, binding: Binding) -> Sequence[Tool]:
        named = [Parameter(n, Parameter.POSITIONAL_OR_KEYWORD, annotation=str) for n in self._parameters]
        schema = {"type": "object", "properties": self._parameters, "required": list(self._parameters)}
        return [
            Tool(
                name=self._name,
                description=self._description,
                action=self._action,
                signature=Signature(named),
                schema=schema | {"additionalProperties": False},
                check=self._check,
                run=partial(self._run, binding.guarded),
            )
        ]

    def _check(self, given: dict[str, Any]) -> dict[str, Any]:
        if unknown := given.keys() - self._parameters.keys():
            raise ValueError(f"There is no parameter `{min(unknown)[:80]}`")
        arguments = {name: _text(name, given.get(name)) for name in self._parameters}
        for word, filled in zip(self._program.argv, self._fill(arguments), strict=True):
            if filled.startswith("-") and not word.startswith("-"):
                raise ValueError(f"`{_names(word)[0]}` must not start with -, which would make it an option")
        return arguments

    def _fill(self, arguments: Mapping[str, str]) -> list[str]:
        argv = self._program.argv
        return [_PLACE.sub(lambda found: found[1] or arguments[found[2]], word) for word in argv]

    async def _run(self, guarded: Guarded, /, **arguments: str) -> str:
        with anyio.move_on_after(self._timeout):
            output = await self._program.output(self._fill(arguments), guarded)
            return redact(output, self._program.secrets())
        raise ReactorError(f"{self._name} was stopped after {values.spell_duration(self._timeout)}")


def _names(word: str) -> list[str]:
    return [found[2] for found in _PLACE.finditer(word) if found[2]]


def _text(name: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(f"`{name}` must be given, as text")
    text = str(value)
    if len(text) > _LONGEST_VALUE or text != storable(text):
        raise ValueError(f"`{name}` must be plain text of at most {_LONGEST_VALUE} characters")
    return text


def _check_places(argv: Sequence[str]) -> None:
    """Refuse the places where a model's text would be more than a value."""
    if _names(argv[0]):
        raise ConfigError("argv must name its program, which cannot be a parameter")
    interpreted = False
    for before, word in pairwise(argv):
        interpreted = interpreted or bool(_INTERPRETER.fullmatch(os.path.basename(before)))
        if not (names := _names(word)):
            continue
        place = f"{{{names[0]}}}"
        if word.startswith("-") and "=" not in word.partition(place)[0]:
            fix = f'Write "--option={place}" or "-o", "{place}"'
            raise ConfigError(f"argv lets {place} choose an option. {fix}")
        if interpreted and re.fullmatch(r"-[a-z]*[ce]|--eval", before):
            raise ConfigError(
                f"argv puts {place} into a script, where it would run as code. "
                f'Pass it after the script: ["sh", "-c", "echo \\"$1\\"", "sh", "{place}"]'
            )


def _describe(argv: Sequence[str], described: Mapping[str, str]) -> dict[str, dict[str, str]]:
    schemas = {name: {"type": "string"} for word in argv for name in _names(word)}
    if reserved := next(filter(iskeyword, schemas), None):
        raise ConfigError(f"argv cannot name a parameter {reserved}, a word of Python's. Choose another name")
    if not isinstance(described, Mapping) or not all(isinstance(text, str) for text in described.values()):
        raise ConfigError('parameters must be a table of descriptions, such as { city = "A city in Italy" }')
    for name, text in described.items():
        if name not in schemas:
            raise ConfigError(f"parameters describes {name!r}, but argv holds no {{{name}}}")
        schemas[name]["description"] = text
    return schemas
