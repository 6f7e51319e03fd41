"""Makes a JSON schema, however odd, fit for a model, and turns it into a Python signature."""

import re
from collections.abc import Container
from inspect import Parameter, Signature
from keyword import iskeyword
from typing import Any

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list[Any],
    "object": dict[str, Any],
}
_HOLDS_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_NAMES_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")


def with_items(schema: Any) -> Any:
    """Give every array a schema for its items, without which OpenAI refuses the whole request."""
    if isinstance(schema, list):
        return [with_items(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    schema = schema | {key: with_items(schema[key]) for key in _HOLDS_SCHEMAS if key in schema}
    for key in _NAMES_SCHEMAS:
        if isinstance(schema.get(key), dict):
            schema[key] = {name: with_items(each) for name, each in schema[key].items()}
    kinds, items = schema.get("type"), schema.get("items")
    if "array" in (kinds if isinstance(kinds, list) else [kinds]) and not isinstance(items, dict):
        places = items if isinstance(items, list) else schema.get("prefixItems")  # those of a tuple
        schema["items"] = {"anyOf": places} if places else {}
    return schema


class Arguments:
    """A tool's parameters. Each is taken under the schema's name or the signature's, and sent under the first."""

    def __init__(self, schema: dict[str, Any]) -> None:
        properties, required = schema.get("properties"), schema.get("required")
        properties = properties if isinstance(properties, dict) else {}
        self.schema = with_items(schema | {"type": "object", "properties": properties})
        self._required = [n for n in required if isinstance(n, str)] if isinstance(required, list) else []
        names = dict.fromkeys([*self._required, *properties])
        self._real: dict[str, str] = {}
        for name in names:
            self._real[_identifier(name, {*names, *self._real} - {name})] = name
        parameters = [self._parameter(alias, properties.get(name)) for alias, name in self._real.items()]
        self.signature = Signature(parameters)

    def _parameter(self, alias: str, schema: object) -> Parameter:
        kind = _TYPES.get(str(schema.get("type")), Any) if isinstance(schema, dict) else Any
        if self._real[alias] in self._required:
            return Parameter(alias, Parameter.POSITIONAL_OR_KEYWORD, annotation=kind)
        return Parameter(alias, Parameter.POSITIONAL_OR_KEYWORD, annotation=kind | None, default=None)

    def check(self, given: dict[str, Any]) -> dict[str, Any]:
        """Restore the schema's names, require what it requires, and drop an optional None. The server checks values."""
        named = {self._real.get(name, name): value for name, value in given.items()}
        if missing := [name for name in self._required if name not in named]:
            raise ValueError(f"The call is missing `{missing[0]}`")
        return {name: value for name, value in named.items() if value is not None or name in self._required}


def _identifier(name: str, taken: Container[str]) -> str:
    # No leading underscore, which pydantic refuses in the frameworks that read the signature.
    alias = re.sub(r"\W", "_", name, flags=re.ASCII).lstrip("_")
    alias = alias if alias[:1].isalpha() else f"p{alias}"
    while iskeyword(alias) or alias in taken:
        alias += "_"
    return alias
