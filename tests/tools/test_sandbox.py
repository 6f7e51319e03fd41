import os
import socket
from datetime import UTC, datetime
from pathlib import Path

import anyio
import pytest

from reactor import EngineError, Sandbox, Wake
from reactor.engines import Command
from reactor.model.records import Guarded

pytestmark = pytest.mark.anyio
confined = pytest.mark.usefixtures("bubblewrap")

SECRETS = [
    ".reactor/state.db",
    "db/s.db",
    "db/s.db-wal",
    ".env",
    "data/.env.local",
    "data/.ssh/id",
    "../private",
]


@pytest.fixture
def space(tmp_path, monkeypatch):
    """A workspace inside a home folder."""
    monkeypatch.setenv("HOME", str(tmp_path))
    root = tmp_path / "projects/space"
    plain = ["reactor.toml", "HEARTBEAT.md", "data/plain", "real/beat.md", "agents/home/notes"]
    for name in [*SECRETS, "../../.ssh/id", *plain]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).resolve().write_text("plain" if name in plain else "hunter2")
    (root / "linked.md").symlink_to("real/beat.md")
    return root


@pytest.fixture
def run(space):
    kept = {space / name for name in ("reactor.toml", "HEARTBEAT.md", "linked.md", "absent/HEARTBEAT.md")}
    guarded = Guarded({space / ".reactor", space / "db/s.db"}, kept)
    wake = Wake(
        id="w", agent="a", name="n", now=datetime.now(UTC), _write_prompt=lambda _: "", _guarded=guarded
    )

    async def run(script, **options):
        return await Command(["bash", "-c", script], cwd=space, sandbox=Sandbox(**options))(wake)

    return run


@confined
async def test_one_folder_is_writable(run, space):
    await run("touch $REACTOR_WRITABLE/a data/a a ../a ~/a; true")
    assert list(space.parent.parent.rglob("a")) == [space / "sandbox/a"]


@confined
@pytest.mark.parametrize("writable", ["sandbox", "."])
async def test_state_and_secrets_cannot_be_read(run, space, writable, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    script = f"cat data/plain {' '.join(SECRETS)} ~/.ssh/id /proc/[0-9]*/environ; env"
    seen = await run(script, writable=space / writable)
    assert seen.startswith("plain") and "hunter2" not in seen
    assert await run(f"test -e /proc/{os.getpid()}/fd/3 || echo unseen") == "unseen\n"


@confined
@pytest.mark.parametrize("writable", [".", ".."])
@pytest.mark.parametrize(
    "attempt",
    [
        "echo x > reactor.toml",
        "echo x > HEARTBEAT.md",
        "rm HEARTBEAT.md",
        "mv data/plain reactor.toml",
        "ln reactor.toml data/hard",
        "echo x > linked.md",
        "ln -sfn data/plain linked.md",
        "mv real data/real",
        "mv ../space ../moved",
        "mkdir absent",
        "echo x > agents/home/HEARTBEAT.md",
        "mkdir agents/other",
        "echo x > db/s.db-journal",
        "mkdir .reactor",
    ],
)
async def test_guarded_files_cannot_be_written_replaced_or_created(run, space, writable, attempt):
    said = await run(f"touch data/new && ! ({attempt}) && echo refused", writable=space / writable)
    assert said == "refused\n" and (space / "data/new").exists()


@confined
async def test_a_file_that_is_saved_anew_during_the_run_stays_guarded(run, space):
    script = "touch data/up; until [ -e data/go ]; do sleep .01; done; echo x > HEARTBEAT.md; true"
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: run(script, writable=space))
        while not (space / "data/up").exists():
            await anyio.sleep(0.01)
        (space / "data/plain").replace(space / "HEARTBEAT.md")
        (space / "data/go").touch()
    assert (space / "HEARTBEAT.md").read_text() == "plain"


@confined
@pytest.mark.parametrize("network", [False, True])
async def test_there_is_no_network_unless_granted(run, network):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"(: > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}) && echo reached; true"
        assert bool(await run(script, network=network)) == network


@confined
async def test_a_socket_in_a_shown_folder_is_covered(run, space, monkeypatch):
    monkeypatch.chdir(space)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("data/s")
        assert await run("test -S data/s || echo covered") == "covered\n"


@confined
@pytest.mark.parametrize(("folder", "says"), [("../..", "your home"), (".reactor/x", "state")])
async def test_the_home_and_the_state_cannot_be_granted(run, space, folder, says):
    with pytest.raises(EngineError, match=says):
        await run("true", writable=space / folder)


@pytest.mark.parametrize("broken", [False, True])
async def test_nothing_runs_where_bubblewrap_is_missing_or_broken(run, space, tmp_path, monkeypatch, broken):
    (programs := tmp_path / "bin").mkdir()
    (programs / "bash").symlink_to("/bin/bash")
    if broken:
        (programs / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
        (programs / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    with pytest.raises(EngineError, match="nothing was run"):
        await run("echo > ran")
    assert not Path(space / "ran").exists()
