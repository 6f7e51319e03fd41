"""A migration happens wholly or not at all, and harms no replica."""

import asyncio
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import anyio
import asyncpg
import pytest

from reactor import Agent, StoreError
from reactor.store import migrations, queries, store_at
from reactor.store.migrations import Migration, present_format
from reactor.store.postgres import compiled
from reactor.store.query_names import Q
from reactor.testing import FakeClock
from tests.store.released.household import START, Household
from tests.store.released.stores import File, Schema
from tests.support import HOUR, Inbox

pytestmark = pytest.mark.anyio

ON_BOTH = ["ALTER TABLE nodes ADD", "INSERT INTO switches", "UPDATE recipients", "COMMIT"]
FATAL = {
    "sqlite": [*ON_BOTH, "PRAGMA integrity_check", "INSERT INTO schedules", "CREATE INDEX schedules_due"],
    "postgres": [*ON_BOTH, "ALTER TABLE nodes ALTER", "UPDATE format"],
}
# How format 1 joins and keeps its lease.
RENEW_LEASE = (
    "INSERT INTO @nodes VALUES ('old', extract(epoch FROM clock_timestamp())::float8 + {seconds}) "
    "ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until"
)
ADD_NODE = "INSERT INTO @nodes (id) VALUES ('old') ON CONFLICT DO NOTHING"


@pytest.fixture
def file(tmp_path):
    return File(tmp_path / "state.db").load("stopped_1")


@pytest.fixture
def shared(postgres_server):
    return Schema(postgres_server).load("format_1")


@pytest.mark.parametrize(
    ("empty", "statement"), [(db, each) for db in FATAL for each in FATAL[db]], indirect=["empty"]
)
async def test_a_migration_that_is_killed_changes_nothing_and_the_next_start_makes_it(empty, statement):
    killed, spared = empty().load("stopped_1"), empty().load("stopped_1")
    before = killed.whole()
    argv = [sys.executable, "-m", "tests.store.killed", killed.location, statement]
    assert subprocess.run(argv, cwd=Path(__file__).parents[2], timeout=60).returncode == -signal.SIGKILL
    assert killed.whole() == before
    await killed.open()
    await spared.open()
    assert killed.whole() == spared.whole()


async def test_a_file_is_kept_as_it_was_in_a_private_backup(file):
    before = file.whole()
    await file.open()
    backup = File(file.location.with_name("state.db.format-1"))
    assert (backup.location.stat().st_mode & 0o777, backup.whole()) == (0o600, before)


async def test_the_backup_is_whole_before_the_first_change(file):
    argv = [sys.executable, "-m", "tests.store.killed", file.location, "BEGIN IMMEDIATE"]
    assert subprocess.run(argv, cwd=Path(__file__).parents[2], timeout=60).returncode == -signal.SIGKILL
    assert File(file.location.with_name("state.db.format-1")).whole() == file.whole()


async def test_a_file_that_cannot_be_backed_up_is_not_migrated(file):
    before = file.whole()
    file.location.with_name("state.db.format-1").mkdir()
    with pytest.raises(StoreError, match=r"state\.db\.format-1"):
        await file.open()
    assert file.whole() == before


async def test_a_new_file_gets_no_backup(reactor, tmp_path):
    await reactor().tick()
    assert list(tmp_path.glob("*.format-*")) == []


async def test_beside_a_live_replica_of_format_1_a_start_is_refused_and_changes_nothing(shared, reactor):
    shared.sql(RENEW_LEASE.format(seconds=3600))
    before = shared.whole()
    with pytest.raises(StoreError, match=r"1 replica of an older .* Stop every older replica, then start"):
        await reactor(store=shared.location).tick()
    assert shared.whole() == before


async def test_a_check_that_only_reads_learns_of_a_live_replica_of_format_1(shared):
    shared.sql(RENEW_LEASE.format(seconds=3600))
    with pytest.raises(StoreError, match="Stop every older replica"):
        await store_at(shared.location, read_only=True).open()


async def test_a_frozen_replica_counts_while_it_is_connected(shared):
    shared.sql(RENEW_LEASE.format(seconds=-1))
    frozen = await asyncpg.connect(shared.server.url, server_settings={"application_name": "reactor old"})
    try:
        with pytest.raises(StoreError, match="Stop every older replica"):
            await shared.open()
    finally:
        await frozen.close()


async def test_once_the_old_lease_has_ended_the_store_is_migrated(shared, reactor):
    shared.sql(RENEW_LEASE.format(seconds=3600))
    with pytest.raises(StoreError):
        await shared.open()
    shared.sql(RENEW_LEASE.format(seconds=-1))
    await reactor(store=shared.location).tick()
    assert shared.format() == present_format()


@pytest.mark.parametrize("joining", [RENEW_LEASE.format(seconds=30), ADD_NODE], ids=["lease", "node"])
async def test_a_replica_of_format_1_cannot_join_again_afterwards(shared, joining):
    shared.sql(RENEW_LEASE.format(seconds=-1))
    await shared.open()
    with pytest.raises(asyncpg.NotNullViolationError):
        shared.sql(joining)


async def test_replicas_that_start_together_migrate_an_old_store_once(shared, postgres_server):
    alone = Schema(postgres_server).load("format_1")
    await asyncio.gather(alone.open(), *(shared.open() for _ in range(3)))
    assert shared.whole() == alone.whole()


def additions(store):
    return [f"ALTER TABLE @{table} ADD COLUMN added INTEGER NOT NULL DEFAULT 7" for table in store.tables()]


async def test_a_column_added_to_every_table_breaks_no_running_reactor(empty):
    store, clock, phone = empty(), FakeClock(START, patience=30), Inbox(name="phone")

    async def day(app):
        await app.emit("door", f"Parcel on {clock.now():%A}", key=str(clock.now()))
        await app.emit("door", f"A robin on {clock.now():%A}", urgency=2)
        await app.emit("home", "Pay the baker", action="irreversible")
        await clock.advance(HOUR)
        await app.approve((await app.approvals())[0].id)
        await app.rate((await app.unrated())[0].id, "useful")
        await app.pause_schedule("disk")
        await app.resume_schedule("disk")
        await clock.advance(23 * HOUR)
        for report in (app.status, app.report, app.why, app.review, app.list_schedules):
            await report()

    async with Household(clock).reactor(store.location, phone) as app:
        await day(app)
        for statement in additions(store):
            store.sql(statement)
        await day(app)
        failures = (await app.status()).agents[1].week.failures
    assert ("Parcel on Tuesday" in phone.texts, phone.texts.count("Paid 40."), failures) == (True, 2, 0)


async def test_an_added_column_changes_the_result_of_no_query(shared):
    """PostgreSQL refuses to run a prepared statement whose result has changed."""
    await (store := store_at(shared.location)).open()
    db = await store.connection()

    async def results():
        return {name: (await db.prepare(compiled(queries.select(name)).sql)).get_attributes() for name in Q}

    try:
        before = await results()
        for statement in additions(shared):
            shared.sql(statement)
        assert await results() == before
    finally:
        await store.close()


@pytest.fixture
def next_format(monkeypatch, shared):
    """Makes this code a later version, whose migration adds a column to every table."""

    async def add_columns(tx):
        for statement in statements:
            await tx.alter(statement.replace("@", ""))

    def release(*, only_adds):
        monkeypatch.setattr(
            migrations, "MIGRATIONS", [*migrations.MIGRATIONS, Migration(add_columns, only_adds)]
        )

    statements = additions(shared)
    return release


async def test_a_migration_that_only_adds_goes_ahead_beside_a_running_replica(
    shared, reactor, inbox, next_format, monkeypatch
):
    async with reactor(Agent("porch"), store=f"{shared.location}&lease=1h") as app:
        await app.emit("porch", "Before")
        await app.idle()
        next_format(only_adds=True)
        await shared.open()
        monkeypatch.undo()
        await app.emit("porch", "After")
        await app.idle()
        await app.status()
    assert (shared.format(), inbox.texts[-2:]) == (present_format() + 1, ["Before", "After"])


async def test_any_other_migration_is_refused_beside_a_running_replica(shared, reactor, next_format):
    async with reactor(Agent("porch"), store=f"{shared.location}&lease=1h") as app:
        await app.idle()
        next_format(only_adds=False)
        with pytest.raises(StoreError, match="Stop every older replica"):
            await shared.open()


async def test_a_migration_that_loses_a_deadlock_with_a_replica_is_tried_again(shared, next_format):
    await shared.open()
    next_format(only_adds=True)
    replica = await asyncpg.connect(shared.server.url, server_settings={"search_path": shared.name})
    try:
        await replica.execute("BEGIN; SELECT 1 FROM wakes")
        migrating = asyncio.create_task(shared.open())
        waits = "SELECT 1 FROM pg_locks WHERE relation = 'wakes'::regclass AND NOT granted"
        with anyio.fail_after(60):
            while not await replica.fetchval(waits):
                await anyio.sleep(0.01)
            with suppress(asyncpg.DeadlockDetectedError):  # on a slow machine it is the replica that loses
                await replica.execute("SELECT 1 FROM nodes; COMMIT")
    finally:
        await replica.close()
    await migrating
    assert shared.format() == present_format()


@pytest.fixture
def in_workspace(cli):
    return File(cli.root / ".reactor/state.db").load("format_1")


def test_status_migrates_an_old_file_and_shows_what_it_held(cli, in_workspace):
    cli.configure("[agents.shop]")
    agents = {agent["name"]: agent["enabled"] for agent in cli.json("status")["agents"]}
    assert (agents, in_workspace.format()) == ({"home": True, "shop": False}, present_format())


def test_doctor_leaves_an_old_file_as_it_is(cli, in_workspace):
    before = in_workspace.location.read_bytes()
    assert "bring it up to date" in cli("doctor").stdout
    assert in_workspace.location.read_bytes() == before
    assert list(in_workspace.location.parent.glob("*.format-*")) == []
