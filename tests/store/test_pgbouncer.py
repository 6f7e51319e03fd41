"""What is particular to a pooler, on the real PgBouncer. test_postgres.py also runs through it."""

import asyncio
import re
import time

import anyio
import asyncpg
import pytest

from reactor import Agent, StoreError
from reactor.app import instance_of
from reactor.store import queries, store_at
from reactor.store.copy import copy_store
from reactor.store.migrations import present_format
from reactor.store.postgres import compiled
from tests.store.released.stores import Schema
from tests.support import MINUTE, Brain

pytestmark = pytest.mark.anyio

both_modes = pytest.mark.parametrize("mode", ["session", "transaction"])
ONE_SESSION = "default_pool_size = 1"
STATE_OF_SESSION = """SELECT pg_backend_pid(),
    (SELECT array_agg(name || '=' || setting ORDER BY name) FROM pg_settings),
    (SELECT count(*) FROM pg_prepared_statements),
    (SELECT count(*) FROM pg_listening_channels()),
    (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())"""


@pytest.fixture
def schema(postgres_url):
    return re.search(r"schema=(\w+)", postgres_url)[1]


@pytest.fixture
def sql(postgres_server, schema):
    return lambda query: [tuple(row) for row in postgres_server.execute(query.replace("@", f"{schema}."))]


@pytest.fixture
async def host():
    """Connects as the host's own code would."""
    opened = []

    async def connect(pooler):
        opened.append(await asyncpg.connect(pooler.url, statement_cache_size=0))
        return opened[-1]

    yield connect
    for db in opened:
        db.terminate()


async def eventually(condition):
    with anyio.fail_after(60):
        while not condition():
            await anyio.sleep(0.02)


@both_modes
async def test_two_replicas_share_the_work_and_start_again(reactor, bouncer, schema, inbox, sql, mode):
    url = f"{bouncer(mode).url}?schema={schema}"
    for start in range(2):
        async with reactor(Agent("home"), store=url) as one, reactor(Agent("home"), store=url) as two:
            await asyncio.gather(
                *(
                    app.emit("home", f"{start}.{n}", key=f"{start}.{n}")
                    for n in range(5)
                    for app in (one, two)
                )
            )
            await eventually(lambda: len(inbox.texts) >= 5 * (start + 1))  # noqa: B023
            assert [agent.name for agent in (await two.status()).agents] == ["home"]
    assert sorted(inbox.texts) == [f"{start}.{n}" for start in range(2) for n in range(5)]
    assert sql("SELECT count(*) FROM @events") == [(10,)]


@both_modes
@pytest.mark.parametrize("pooled", ["sender", "listener"])
async def test_hints_pass_between_pooled_and_direct_replicas(
    reactor, bouncer, postgres_url, schema, inbox, mode, pooled
):
    urls = dict.fromkeys(["sender", "listener"], postgres_url) | {
        pooled: f"{bouncer(mode).url}?schema={schema}"
    }
    async with reactor(Agent("home"), store=f"{urls['listener']}&lease=1h") as app:
        for text in ("One", "Two"):  # the first could be found by the look that follows a start
            await app.idle()
            await reactor(Agent("home"), store=urls["sender"]).emit("home", text)
            await eventually(lambda: text in inbox.texts)  # noqa: B023


async def test_hints_are_kept_only_for_living_pooled_replicas(reactor, bouncer, postgres_url, schema, sql):
    pooled = store_at(f"{bouncer('transaction').url}?schema={schema}")
    await pooled.open("pooled")
    await pooled.close()
    async with reactor(Agent("home"), store=postgres_url):
        await reactor(Agent("home"), store=postgres_url).emit("home", "Hello")
    assert sql("SELECT DISTINCT node FROM @hints") == [("pooled",)]
    sql("DELETE FROM @nodes")
    async with reactor(Agent("home"), store=postgres_url):
        await eventually(lambda: not sql("SELECT 1 FROM @hints"))


async def test_the_host_finds_a_shared_session_as_it_left_it(reactor, bouncer, schema, host, inbox, tmp_path):
    pooler = bouncer("transaction", ONE_SESSION)
    url = f"{pooler.url}?schema={schema}&options=-c%20statement_timeout%3D50s"
    own = await host(pooler)
    before = await own.fetchrow(STATE_OF_SESSION)
    await reactor(Agent("home"), store=tmp_path / "old.db").notify("home", "Before the copy")
    await copy_store(tmp_path / "old.db", url)
    async with reactor(Agent("home"), store=url) as app:
        await app.emit("home", "After the copy")
        await app.idle()
        await app.status()
        db = await instance_of(app).runtime.store._connect()
        async with db.atomic():  # the driver changes a setting when it meets a new type
            for name in queries.sources():
                await db.prepare(compiled(queries.source(name)).sql)
            await db.fetch("SELECT $1::float8[]", [1.0])
        await db.close()
        assert await own.fetchrow(STATE_OF_SESSION) == before
    assert await (await host(pooler)).fetchrow(STATE_OF_SESSION) == before
    assert inbox.texts == ["Before the copy", "After the copy"]


@pytest.mark.parametrize("mode", ["direct", "session", "transaction"])
async def test_a_transaction_has_our_settings_and_those_of_the_url(bouncer, postgres_server, schema, mode):
    front = postgres_server if mode == "direct" else bouncer(mode)
    options = "options=-c%20lock_timeout%3D7s%20--search-path%3Dother&my.note=it%27s%5C"
    store = store_at(f"{front.url}?schema={schema}&{options}")
    await store.open()
    names = ["search_path", "idle_in_transaction_session_timeout", "lock_timeout", "my.note"]
    async with store.transaction():
        db = await store.connection()
        settings = [await db.fetchval("SELECT current_setting($1)", name) for name in names]
        prepared = await db.fetchval("SELECT count(*) FROM pg_prepared_statements")
    await store.close()
    assert settings == [f'"{schema}"', "15s", "7s", "it's\\"]
    assert bool(prepared) == (mode == "direct")


@both_modes
async def test_an_old_store_is_migrated_once(bouncer, postgres_server, mode):
    old = Schema(postgres_server).load("format_1")
    old.sql("DELETE FROM @nodes")
    url = old.location.replace(postgres_server.url, bouncer(mode).url)
    stores = [store_at(url) for _ in range(3)]
    await asyncio.gather(*(store.open() for store in stores))
    await asyncio.gather(*(store.close() for store in stores))
    assert old.format() == present_format()


async def test_a_dead_replicas_last_session_is_not_cut_under_the_host(
    reactor, bouncer, postgres_url, schema, host, sql
):
    pooler = bouncer("transaction", ONE_SESSION)
    dead = store_at(f"{pooler.url}?schema={schema}")
    await dead.open("dead")
    own = await host(pooler)
    await own.execute("BEGIN")
    session = await own.fetchval("SELECT pg_backend_pid()")
    async with reactor(store=f"{postgres_url}&lease=1s"):
        await anyio.sleep(0.6)  # so the host's transaction is as old as a stuck one
        sql("UPDATE @nodes SET alive_until = 0 WHERE id = 'dead'")
        await eventually(lambda: not sql("SELECT 1 FROM @nodes WHERE id = 'dead'"))
    assert await own.fetchval("SELECT pg_backend_pid()") == session
    await dead.close()


async def test_a_dead_replicas_stuck_transaction_is_cut(reactor, bouncer, postgres_url, schema, sql):
    dead = store_at(f"{bouncer('transaction').url}?schema={schema}&lease=1h")
    await dead.open("dead")
    async with reactor(store=f"{postgres_url}&lease=1s"):
        with pytest.raises(StoreError):
            async with dead.transaction():
                await anyio.sleep(0.6)
                sql("UPDATE @nodes SET alive_until = 0 WHERE id = 'dead'")
                await (await dead.connection()).execute("SELECT pg_sleep(60)")
    await dead.close()


async def test_an_event_is_refused_in_time_while_the_pool_has_no_session(
    reactor, bouncer, schema, host, inbox
):
    pooler = bouncer("transaction", ONE_SESSION)
    own = await host(pooler)
    async with reactor(Agent("home"), store=f"{pooler.url}?schema={schema}&connect_timeout=2") as app:
        await app.idle()
        await own.execute("BEGIN")
        with anyio.fail_after(30), pytest.raises(StoreError, match="no answer within 2 s"):
            await app.emit("home", "Refused")
        await own.execute("COMMIT")
        await app.emit("home", "Accepted")
        await eventually(lambda: inbox.texts)
    assert inbox.texts == ["Accepted"]


@both_modes
async def test_a_quick_restart_costs_nothing(reactor, bouncer, schema, inbox, mode):
    pooler = bouncer(mode)
    async with reactor(Agent("home"), store=f"{pooler.url}?schema={schema}&lease=1h") as app:
        await app.idle()
        await app.status()
        pooler.stop()
        pooler.start()
        await app.emit("home", "Still here")
        await eventually(lambda: inbox.texts)
        assert (await app.status()).agents
    assert inbox.texts == ["Still here"]


async def test_after_an_outage_longer_than_the_lease_the_first_back_waits_for_the_others(
    bouncer, schema, sql
):
    pooler = bouncer("transaction")
    stores = {name: store_at(f"{pooler.url}?schema={schema}&lease=2s") for name in ("first", "late")}
    for name, store in stores.items():
        await store.open(name)
    pooler.stop()
    with pytest.raises(StoreError, match="cannot use the store"):
        await stores["late"].transaction().__aenter__()
    await anyio.sleep(2.1)
    pooler.start()
    back = time.monotonic()
    async with anyio.create_task_group() as group:
        group.start_soon(stores["first"].attend, lambda stages: None, lambda: None)
        await eventually(lambda: sql("SELECT id FROM @nodes") == [("first",)])
        group.cancel_scope.cancel()
    assert time.monotonic() - back > 2
    await asyncio.gather(*(store.close() for store in stores.values()))


async def test_a_wake_that_ends_while_the_pooler_is_away_is_delivered_once(
    reactor, bouncer, schema, clock, inbox
):
    pooler, brain = bouncer("transaction"), Brain("Done", takes=MINUTE, clock=clock)
    async with reactor(Agent("home", brain), store=f"{pooler.url}?schema={schema}") as app:
        await app.emit("home", "Go")
        await clock.advance(0 * MINUTE)
        pooler.stop()
        await clock.advance(MINUTE)
        with pytest.raises(StoreError):
            await app.emit("home", "Refused")
        pooler.start()
        await clock.advance(MINUTE)
        await eventually(lambda: inbox.texts)
    assert (inbox.texts, len(brain.wakes)) == (["Done"], 1)
