import json
import os
import stat
import sys
from dataclasses import dataclass
from importlib.metadata import version

import anyio
import pytest

from reactor import ActionClass, NotFound, ReactorError, StoreError
from reactor.cli import common
from reactor.commands import events, schedules
from reactor.daemon import control
from reactor.daemon.client import Client
from reactor.workspace.workspace import Workspace
from tests.support import at

BRAIN = 'engine = { type = "python", target = "brain:think" }\n'
YEARLY = 'triggers = [{ type = "cron", name = "new-year", text = "Greet.", expr = "0 0 1 1 *" }]\n'


def test_the_version_is_the_installed_one(cli):
    assert cli("--version").stdout == f"reactor {version('agent-reactor')}\n"


def test_a_new_workspace_runs_as_it_is_and_says_nothing(cli):
    cli("init", "new")
    assert set(cli.json("--workspace", "new", "run", "--once").values()) == {0}
    assert "## Never report" in (cli.root / "new/HEARTBEAT.md").read_text()
    assert ".reactor/" in (cli.root / "new/.gitignore").read_text()


def test_init_never_overwrites(cli):
    mine = cli.write("new/HEARTBEAT.md", "mine")
    cli("init", "new")
    settings = cli.write("new/reactor.toml", "# mine")
    assert "exists already" in cli("init", "new", status=1).stderr
    assert (mine.read_text(), settings.read_text()) == ("mine", "# mine")


def test_a_mistake_is_one_plain_line(cli):
    cli.configure('"[bold]\\u001b" = 1')
    done = cli("run", status=1)
    assert done.stderr.startswith(
        f'Error: {cli.root}/reactor.toml: agents.home."[bold]\\u001b": unknown key.'
    )
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_an_event_waits_for_the_next_run_and_imports_no_engine_meanwhile(cli, tmp_path):
    cli.configure(BRAIN)
    cli.write("brain.py", "raise RuntimeError('imported')")
    args = ("emit", "home", "-", "--topic", "fridge", "--urgency", 4, "--key", "k", "--data", '{"c": -2}')
    first = cli(*args, "--workspace", cli.root, stdin="\ufeffWarm\r\n", cwd=tmp_path)
    assert "No daemon is running" in first.stderr
    assert cli.json(*args, stdin="Warm") == {"id": first.stdout.strip(), "agent": "home", "daemon": False}
    assert "agents.home.engine.target: cannot import" in cli("run", "--once", status=1).stderr

    cli.write(
        "brain.py",
        "def think(wake):\n print('noise')\n return f'{wake.events[0].text} {wake.events[0].data}'",
    )
    assert cli.json("run", "--once")["delivered"] == 1
    assert [(m["text"], m["urgency"]) for m in cli.messages()] == [("Warm {'c': -2}", 4)]


def test_a_daemon_takes_events_narrates_them_and_stops_on_sigterm(cli):
    daemon, socket = cli.daemon(), cli.root / ".reactor/control.sock"
    assert stat.S_IMODE(socket.stat().st_mode) == 0o600
    for again in (["run"], ["run", "--once"]):
        assert f"process {daemon.process.pid}" in cli(*again, status=1).stderr
    cli.configure("half edited")
    assert cli.json("emit", "home", "Smoke", "--urgency", 5)["daemon"]
    [message] = cli.messages(1)
    assert daemon.stop() == 0
    assert message["id"] in daemon.output
    assert not socket.exists()


def test_a_killed_daemon_leaves_nothing_in_the_way_even_in_a_deep_folder(cli):
    cli.root = cli.root / ("deep" * 40)
    cli.configure()
    cli.daemon().kill()
    assert (cli.root / ".reactor/control.sock").exists()
    assert not cli.json("emit", "home", "While down")["daemon"]
    cli.daemon()
    assert cli.json("emit", "home", "Up again")["daemon"]
    assert [message["text"] for message in cli.messages(2)] == ["While down", "Up again"]


def test_calls_give_the_same_with_and_without_a_daemon(cli):
    cli.configure(YEARLY)
    client = Client(cli.root)

    def results():
        with pytest.raises(NotFound) as caught:
            client.ask(events.emit, "hom", "x")
        event = client.ask(events.emit, "home", "x", key="k", expires_at=at("12:00")).result
        return str(caught.value), event, client.ask(schedules.list_schedules).result

    alone = results()
    cli.daemon()
    assert results() == alone
    assert alone[2][0].next_fire_at.isoformat().endswith("-01-01T00:00:00+01:00")


def test_only_listed_methods_can_be_called(cli):
    cli.daemon()
    with pytest.raises(ReactorError, match="'tick' cannot be called"):
        control.ask_daemon(cli.root, b'{"method": "tick", "args": {}}\n')


@pytest.mark.anyio
async def test_a_host_that_holds_the_store_is_named(cli, monkeypatch):
    monkeypatch.setattr("reactor.daemon.client._PATIENCE", 0)
    workspace = Workspace.load(cli.root)
    async with workspace.reactor():
        with pytest.raises(StoreError, match=rf"process {os.getpid()}.*embeds the reactor"):
            await anyio.to_thread.run_sync(Client(cli.root).ask, schedules.list_schedules)


def test_one_round_fails_if_the_store_does(cli):
    cli.write(".reactor/state.db", "not a database, " * 100)
    assert "cannot use the store" in cli("run", "--once", status=1).stderr


def test_one_round_takes_events_and_ends_its_engines_on_sigterm(cli):
    code = "import os, time; open('pid', 'w').write(f'{os.getpid()} '); time.sleep(100)"
    cli.configure(f'engine = {{ type = "command", argv = {json.dumps([sys.executable, "-c", code])} }}')
    cli("emit", "home", "Go")
    round_, pid = cli.start("run", "--once"), cli.root / "pid"
    engine = int(cli.wait_until(lambda: pid.exists() and pid.read_text()))
    assert cli.json("emit", "home", "More")["daemon"]
    assert round_.stop() == 1
    with pytest.raises(ProcessLookupError):
        os.kill(engine, 0)


def test_json_spells_times_enums_and_records(capsys):
    @dataclass
    class Record:
        at: object
        action: object

    common.emit_json([Record(at("07:00"), ActionClass.WRITE_LOCAL)])
    assert json.loads(capsys.readouterr().out) == [
        {"at": "2027-01-04T07:00:00+01:00", "action": "write_local"}
    ]


def test_a_table_keeps_text_as_text_and_ids_whole(capsys):
    common.print_table(["Text", "Id"], [["[red]\x1b\nx", "w" * 300], ["日本", None]])
    assert capsys.readouterr().out.splitlines() == [
        "Text         Id",
        "[red]\\x1b x  " + "w" * 300,
        "日本         -",
    ]


def test_emit_can_end_an_alarm(cli):
    cli.configure("")
    for words in (("Down", "--urgency", 5), ("All over", "--urgency", 1, "--resolves")):
        cli("emit", "home", *words, "--topic", "site")
        cli("run", "--once")
    assert [message["text"] for message in cli.messages(2)] == ["Down", "All over"]
