import inspect
import socket
import subprocess
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from reactor import Agent, ConfigError, EngineError, McpTools, ReactorError, Sandbox
from reactor.tools.schemas import Arguments

pytest.importorskip("mcp")
pytestmark = pytest.mark.anyio

SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]


async def test_a_stdio_server_has_our_classes_keeps_secrets_and_ends_with_the_wake(offered, monkeypatch):
    monkeypatch.setenv("NAMED", "hunter2-named")
    monkeypatch.setenv("OTHER", "hunter2-other")
    toolset = McpTools(SERVER, actions={"math.add": "read", "about": "read"}, env=["NAMED"])
    with pytest.raises(EngineError, match="the engine's own"):
        async with offered(toolset) as tools:
            assert set(tools) == {"math_add", "about"}  # `write` calls itself read-only
            assert str(inspect.signature(tools["math_add"])) == "(a: int, b: int | None = None)"
            assert await tools["math_add"](2, None) == "3"
            assert (await tools["math_add"]("x")).startswith("Error:")
            pid, *variables = (await tools["about"]()).split()
            raise EngineError("the engine's own")
    assert variables == ["[redacted]", "None", "None"]
    assert not psutil.pid_exists(int(pid))


async def test_structured_data_reaches_the_model_once(offered):
    cases = [
        (["Found 1 bill"], {"due": "Monday"}, 'Found 1 bill\n{"due": "Monday"}'),
        ([], {"bills": []}, '{"bills": []}'),
        (['{ "b": 2, "a": 1 }'], {"a": 1, "b": 2}, '{ "b": 2, "a": 1 }'),
        (["3"], {"result": "3"}, "3"),
        (["rent", "tax"], {"result": ["rent", "tax"]}, "rent\ntax"),
    ]
    async with offered(McpTools(SERVER, action="read")) as tools:
        assert [await tools["give"](texts, data) for texts, data, _ in cases] == [told for *_, told in cases]


async def test_a_cancelled_wake_leaves_no_server(offered):
    with anyio.CancelScope() as scope:
        async with offered(McpTools(SERVER, action="read")) as tools:
            pid = int((await tools["about"]()).split()[0])
            scope.cancel()
            await anyio.sleep_forever()
    assert scope.cancelled_caught and not psutil.pid_exists(pid)


async def test_an_http_server_gets_the_token_and_its_crash_fails_only_the_call(offered):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        process = subprocess.Popen([*SERVER, str(listener.fileno())], pass_fds=[listener.fileno()])
    try:
        with pytest.raises(ConfigError, match="Did you mean 'write'"):
            async with offered(McpTools(url=url, action="read", actions={"wirte": "irreversible"})):
                pass
        toolset = McpTools(url=url, token="hunter2", action="read", allow=["about", "crash"], prefix="x_")
        async with offered(toolset) as tools:
            assert set(tools) == {"x_about", "x_crash"}
            assert (await tools["x_about"]()).endswith("Bearer [redacted]")
            assert (await tools["x_crash"]()).startswith("Error: the MCP server")
    finally:
        process.kill()
        process.wait()


async def test_an_approved_call_connects_again(reactor, tmp_path):
    async def think(wake):
        if wake.name != "approval":
            await wake.tools[0]("note")

    async with reactor(Agent("home", think, tools=[McpTools(SERVER, allow=["write"], cwd=tmp_path)])) as app:
        await app.emit("home", "Go", action="irreversible")
        await app.idle()
        [request] = await app.approvals()
        assert not (tmp_path / "note").exists()
        await app.approve(request.id)
        await app.idle()
    assert (tmp_path / "note").read_text() == "written"


async def test_a_sandboxed_server_writes_only_to_its_folder(offered, tmp_path, bubblewrap):
    sandbox = Sandbox(readable=[sys.prefix, sys.base_prefix, SERVER[1]])
    async with offered(McpTools(SERVER, action="read", cwd=tmp_path, sandbox=sandbox)) as tools:
        assert await tools["write"]("sandbox/note") == "done"
        assert "Read-only" in await tools["write"]("note")
        assert (await tools["crash"]()).startswith("Error: the MCP server")


@pytest.mark.parametrize(
    ("argv", "says"), [(["sh", "-c", "echo no licence >&2"], "no licence"), (["./absent"], "No such file")]
)
async def test_a_server_that_does_not_start_says_why(offered, argv, says):
    with pytest.raises(ReactorError, match=f"cannot connect.*{says}"):
        async with offered(McpTools(argv, action="read")):
            pass


async def test_a_server_with_no_tool_for_the_wake_is_not_started(offered):
    async with offered(McpTools(["./absent"])) as tools:
        assert tools == {}


def test_odd_names_get_a_signature_and_go_back_as_they_were():
    names = ["from", "from_", "a-b", "a.b", "a_b", "", "2x", "_id", "città", "self"]
    arguments = Arguments({"properties": dict.fromkeys(names, True), "required": ["self", "unlisted"]})
    checked = arguments.check({alias: alias for alias in arguments.signature.parameters})
    assert set(checked) == {*names, "unlisted"} and checked["a_b"] == "a_b"
    assert arguments.check(checked) == checked


@pytest.mark.parametrize(
    "schema",
    [{}, {"properties": None, "required": True}, {"properties": {"a": {"type": ["string", "null"]}}}],
)
def test_an_odd_schema_still_takes_a_call(schema):
    assert Arguments(schema).check({"a": 1}) == {"a": 1}


@pytest.mark.parametrize(
    "options",
    [{}, {"url": "ftp://x"}, {"url": "http://u:p@x"}, {"url": "http://x", "sandbox": True}, {"argv": "x y"}],
)
def test_settings_that_cannot_work_are_refused(options):
    with pytest.raises(ConfigError):
        McpTools(**options)
