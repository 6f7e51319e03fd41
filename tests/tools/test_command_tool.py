import pytest

from reactor import ActionClass, CommandTool, ConfigError
from reactor.app import instance_of
from reactor.workspace.workspace import Workspace

pytestmark = pytest.mark.anyio


def command(*argv, **options):
    return CommandTool("it", "Does it.", argv, **{"action": "read", **options})


@pytest.mark.parametrize("text", ["two words", "$(echo x); echo y", "{other}", "a\nb", "*", "\\1", "", 42])
async def test_a_models_text_stays_one_argument(offered, text):
    async with offered(command("printf", "[%s]", "{text}", "--o={other}", "{{text}}")) as tools:
        assert await tools["it"](text=text, other="-x") == f"[{text}][--o=-x][{{text}}]"


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"a": "--help", "b": ""}, "option"),
        ({"a": "", "b": "-n"}, "option"),
        ({"a": "x\0", "b": ""}, "plain text"),
        ({"a": ["x"], "b": ""}, "as text"),
        ({"a": "x"}, "`b` must be given"),
        ({"a": "x", "b": "", "c": ""}, "no parameter `c`"),
    ],
)
async def test_a_bad_value_is_refused(offered, given, says):
    async with offered(command("echo", "{a}{b}")) as tools:
        told = await tools["it"](**given)
    assert told.startswith("Error:") and says in told


@pytest.mark.parametrize(
    ("argv", "says"),
    [
        (["{x}"], "its program"),
        (["ls", "-{x}"], "option"),
        (["env", "/bin/bash", "-lc", "ls {x}"], "as code"),
    ],
)
def test_a_parameter_cannot_stand_where_it_is_more_than_a_value(argv, says):
    with pytest.raises(ConfigError, match=says):
        command(*argv)


@pytest.mark.parametrize("status", [0, 3])
async def test_only_named_variables_are_passed_and_their_values_never_come_back(offered, monkeypatch, status):
    monkeypatch.setenv("NAMED", "hunter2-named")
    monkeypatch.setenv("OTHER", "hunter2-other")
    async with offered(command("sh", "-c", f'echo "<$NAMED|$OTHER>"; exit {status}', env=["NAMED"])) as tools:
        told = await tools["it"]()
    assert "<[redacted]|>" in told and told.startswith("Error:") == bool(status)


async def test_a_command_that_hangs_is_stopped(offered):
    async with offered(command("sleep", "60", timeout=0.05)) as tools:
        assert "was stopped after" in await tools["it"]()


async def test_a_command_without_a_class_is_irreversible(offered):
    async with offered(CommandTool("it", "Does it.", ["true"]), ActionClass.EXTERNAL_SEND) as tools:
        assert tools == {}


async def test_a_workspace_declares_a_sandboxed_command(tmp_path, clock, inbox, bubblewrap):
    (tmp_path / "reactor.toml").write_text("""
        [[agents.home.tools]]
        type = "command"
        name = "note"
        description = "Keep a note."
        argv = ["sh", "-c", 'echo "$1" > notes/a; ls -A', "sh", "{text}"]
        action = "read"
        sandbox = { writable = "notes" }
    """)
    app, seen = Workspace.load(tmp_path).reactor(clock=clock, sinks=[inbox]), []

    async def think(wake):
        seen.append(await wake.tools[0]("milk"))

    instance_of(app).registry.agents["home"].config.engine = think
    async with app:
        await app.emit("home", "Go")
        await app.idle()
    assert (tmp_path / ".reactor").is_dir() and seen == ["notes\nreactor.toml\n"]
    assert (tmp_path / "notes/a").read_text() == "milk\n"
