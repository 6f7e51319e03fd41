from reactor.tools.base import from_function
from reactor.tools.schemas import Arguments

ANY_LIST = {"type": "array", "items": {}}


def test_every_array_of_a_function_says_what_its_items_are():
    def pack(things: list, rows: list[list] | None, pair: tuple[str, int], names: list[str]) -> None: ...

    things, rows, pair, names = from_function(pack).schema["properties"].values()
    assert things == ANY_LIST
    assert {"type": "array", "items": ANY_LIST} in rows["anyOf"]
    assert (pair["items"], pair["maxItems"]) == ({"anyOf": [{"type": "string"}, {"type": "integer"}]}, 2)
    assert names["items"] == {"type": "string"}


def test_a_servers_arrays_get_items_too_and_its_values_stay_as_they_are():
    form = {"type": "object", "default": {"type": "array"}}
    properties = {"items": {"type": ["array", "null"]}, "form": form}
    schema = Arguments({"properties": properties, "$defs": {"Row": {"type": "array"}}}).schema
    assert schema["properties"] == {"items": {"type": ["array", "null"], "items": {}}, "form": form}
    assert schema["$defs"] == {"Row": ANY_LIST}
