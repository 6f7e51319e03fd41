import json
import sys

import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("with_daemon", [False, True])
async def test_the_official_client_gets_a_calendar_and_a_way_to_the_person(cli, with_daemon):
    cli.configure('tools = [{ type = "calendar", min_interval_seconds = 3600 }]')
    if with_daemon:
        cli.daemon()
    args = ["-m", "reactor", "mcp", "--agent", "home", "--workspace", str(cli.root)]

    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error == result.content[0].text.startswith("Error:")
        return result.content[0].text

    async with Client(StdioServerParameters(command=sys.executable, args=args)) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert (len(tools), tools["calendar_add_cron"].input_schema["required"]) == (
            10,
            ["name", "text", "expr"],
        )
        added = await call("calendar_add_cron", name="plants", text="Water them", expr="0 9 1 1 *")
        assert (added[:6], "No daemon" in added) == ("Added.", not with_daemon)
        assert "at least 1h" in await call("calendar_add_cron", name="b", text="Look", expr="*/30 * * * *")
        assert "missing required field" in await call("calendar_pause")
        assert json.loads(await call("calendar_list"))["schedules"][0]["made_by"] == "agent"
        assert "from 1 to 5" in await call("notify", text="Fire", urgency=9)
        assert "expires before" in await call("notify", text="Lunch is here", expires_at="2020-01-01 12:00")
        assert "deadline must be a time" in await call("notify", text="Sign", deadline="soon")
        assert "capped at 4" in await call("notify", text="The build is red", urgency=5, topic="ci")
    assert [(message["text"], message["urgency"]) for message in cli.messages(1)] == [("The build is red", 4)]
    assert cli.json("schedule", "show", "plants")["made_by"] == "agent"


async def test_without_the_sinks_secrets_it_leaves_the_sending_to_the_daemon(cli):
    sink = 'sinks = [{ type = "webhook", url = "http://127.0.0.1:9", secret_env = "NOT_SET" }]'
    cli.write("reactor.toml", f"{sink}\n[agents.home]")
    args = ["-m", "reactor", "mcp", "--agent", "home", "--workspace", str(cli.root)]
    async with Client(StdioServerParameters(command=sys.executable, args=args)) as client:
        result = await client.call_tool("notify", {"text": "The build is red"})
    assert "No daemon is running" in result.content[0].text
    log = cli("log").stdout
    assert "decided to" in log and "did not take" not in log
