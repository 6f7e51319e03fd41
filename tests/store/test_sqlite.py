import os
import sqlite3
from contextlib import closing

import pytest

from reactor import Agent, StoreError
from reactor.store.rows import Row
from reactor.store.sqlite import SQLiteStore

pytestmark = pytest.mark.anyio


@pytest.fixture
def store(tmp_path):
    return tmp_path / "odd name?#%" / "state.db"


@pytest.fixture
async def db(reactor, store):
    await reactor().tick()
    with closing(sqlite3.connect(store)) as connection:
        yield connection


async def test_commits_are_durable(store):
    opened = SQLiteStore(store)
    await opened.open()
    pragmas = await opened._db.execute_fetchall("SELECT * FROM pragma_journal_mode, pragma_synchronous")
    await opened.close()
    assert pragmas == [("wal", 2)]


async def test_state_files_are_private(reactor, store):
    async with reactor(Agent("home")) as app:
        await app.emit("home", "hello")
        modes = {path.name: path.stat().st_mode & 0o077 for path in [store.parent, *store.parent.iterdir()]}
    assert "state.db-wal" in modes
    assert set(modes.values()) == {0}


async def test_a_newer_store_is_refused_and_left_alone(reactor, store, db):
    db.execute("PRAGMA user_version = 99")
    db.close()
    before = store.read_bytes()
    with pytest.raises(StoreError, match=r"newer agent-reactor \(format 99.*Upgrade"):
        await reactor().tick()
    assert store.read_bytes() == before


async def test_another_programs_database_is_refused(reactor, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE photos (id)")
    with pytest.raises(StoreError, match="another program's database"):
        await reactor(store=tmp_path / "other.db").tick()


async def test_a_file_that_is_no_database_is_refused(reactor, tmp_path):
    (tmp_path / "notes").write_text("milk, eggs\n" * 100)
    with pytest.raises(StoreError, match="notes: file is not a database"):
        await reactor(store=tmp_path / "notes").tick()


async def test_a_second_reactor_is_refused_and_told_who_holds_the_store(reactor, store, tmp_path):
    (tmp_path / "link.db").symlink_to(store)
    async with reactor():
        with pytest.raises(StoreError, match=f"in use by process {os.getpid()}"):
            await reactor(store=tmp_path / "link.db").tick()
    assert (await reactor().tick()).fired == 0


async def test_a_store_in_memory_leaves_no_file(reactor, inbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with reactor(Agent("home"), store=":memory:") as app:
        await app.emit("home", "hello")
        await app.idle()
    assert (inbox.texts, list(tmp_path.iterdir())) == (["hello"], [])


async def test_rows_match_their_tables(db):
    apart = {  # only queries of their own touch these, so that putting a row leaves them alone
        "agents": ("version", "load_at", "load_failures", "watches"),
        "recipients": ("version",),
        "triggers": ("hook",),
    }
    for kind in Row.__subclasses__():
        columns = [name for _, name, *_ in db.execute(f"PRAGMA table_info({kind.table})") if name != "line"]
        assert sorted(columns) == sorted((*kind.__struct_fields__, *apart.get(kind.table, ())))
