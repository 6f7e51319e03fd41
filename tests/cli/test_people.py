"""export and erase, and `load` in a workspace."""

import json

import pytest

LOAD = """
from reactor import Agent

async def load(name):
    return Agent(name) if name.startswith("shop-") else None
"""


@pytest.mark.parametrize("daemon", [False, True])
def test_a_person_is_exported_and_erased(cli, daemon):
    cli.configure()
    if daemon:
        cli.daemon()
    cli("remind", "Call the żaba doctor", "tomorrow 9:00")
    [reminder] = json.loads(cli("export").stdout)["schedules"]
    assert reminder["spec"]["text"] == "Call the żaba doctor"
    assert "--yes" in cli("erase", "default", status=1).stderr
    assert "no recipient 'defualt'" in cli("erase", "defualt", "--yes", status=1).stderr
    assert cli("erase", "default", "--yes").stdout.startswith("Erased default.")
    assert "doctor" not in cli("export", status=int(daemon)).stdout


def test_a_workspace_loads_agents_that_are_not_in_its_file(cli):
    cli.write("people.py", LOAD)
    cli.write("reactor.toml", 'load = "people:load"\nsinks = [{ type = "file", path = "messages.jsonl" }]\n')
    cli.daemon()
    cli("emit", "shop-7", "The till is empty", "--urgency", "5")
    assert [message["agent"] for message in cli.messages(1)] == ["shop-7"]
    assert "no agent 'cafe'" in cli("emit", "cafe", "Hello", status=1).stderr
