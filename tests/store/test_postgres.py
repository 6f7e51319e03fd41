"""What only a shared store does, directly and through PgBouncer. The contract suite covers the rest."""

import asyncio
import re
import sqlite3
from contextlib import AsyncExitStack, closing
from urllib.parse import urlsplit

import anyio
import asyncpg
import pytest

from reactor import Agent, Budget, Calendar, ConfigError, Cron, Every, Policy, Reactor, StoreError
from reactor.agents.trigger import Trigger
from reactor.app import instance_of
from reactor.commands import events
from reactor.store import queries, store_at
from reactor.store.address import read_address
from reactor.store.copy import copy_store
from reactor.store.migrations import present_format
from reactor.store.postgres import compiled
from tests.support import DAY, HOUR, MINUTE, Brain

pytestmark = pytest.mark.anyio

# The journal says each reason once. After this it shows when another replica has taken a parked wake up.
NOTE_PARKING_AGAIN = "UPDATE @wakes SET parked_for = NULL"


@pytest.fixture(params=["direct", "transaction"])
def store(request, postgres_server, postgres_url):
    if request.param == "direct":
        return postgres_url
    return postgres_url.replace(postgres_server.url, request.getfixturevalue("bouncer")(request.param).url)


@pytest.fixture
def sql(postgres_server, store):
    schema = re.search(r"schema=(\w+)", store)[1]
    return lambda query: [tuple(row) for row in postgres_server.execute(query.replace("@", f"{schema}."))]


async def eventually(condition):
    with anyio.fail_after(60):
        while not condition():
            await anyio.sleep(0.02)


async def test_every_query_is_valid(reactor):
    async with reactor() as app:
        db = await instance_of(app).runtime.store._connect()
    async with db.atomic():
        for name in queries.sources():
            assert (await db.prepare(compiled(queries.source(name)).sql)).get_query(), name
    await db.close()


async def test_replicas_that_start_together_migrate_once_and_share_slots_and_the_quota(
    reactor, clock, inbox, sql
):
    woken = []

    async def think(wake):
        woken.append((wake.name, wake.slot))
        return f"News of {wake.name}"

    agent = Agent("home", think, triggers=[Cron(f"task {n}", "Look", "0 * * * *") for n in range(30)])
    policy = Policy(min_gap=None, quiet_hours=None)
    async with AsyncExitStack() as stack:
        await asyncio.gather(
            *(stack.enter_async_context(reactor(agent, policy=policy, concurrency=4)) for _ in range(3))
        )
        await clock.advance(3 * HOUR)
    assert (len(woken), len(set(woken)), len(inbox.texts)) == (90, 90, 4)
    assert sql("SELECT * FROM @format") == [(present_format(),)]


async def test_a_key_sent_to_two_replicas_at_once_is_accepted_once(reactor, inbox):
    async with reactor(Agent("home")) as one, reactor(Agent("home")) as two:
        ids = await asyncio.gather(
            *(app.emit("home", f"Event {n}", key=str(n)) for n in range(20) for app in (one, two))
        )
        await asyncio.gather(one.idle(), two.idle())
        await eventually(lambda: len(inbox.texts) >= 20)
    assert (ids[::2] == ids[1::2], len(inbox.texts)) == (True, 20)


async def test_a_replica_leaves_alone_the_agents_that_it_does_not_host(reactor, clock):
    brain = Brain()
    await reactor(Agent("shop", brain, triggers=[Cron("a", "Look", "0 13 * * *")])).tick()
    async with reactor(Agent("home", triggers=[Calendar()])):
        await clock.advance(2 * HOUR)
    assert (await reactor(Agent("shop", brain)).tick()).fired == 1


async def test_a_hint_wakes_the_replica_that_can_do_the_work(reactor, store, inbox):
    async with reactor(Agent("home"), store=f"{store}&lease=1h") as app:
        await app.idle()
        await reactor(Agent("home")).emit("home", "From a command")
        await eventually(lambda: inbox.texts)


async def test_a_replica_that_was_taken_for_dead_cannot_finish_its_wake_and_joins_again(
    reactor, store, clock, inbox, sql
):
    stalled, short = (
        Brain("From the stalled one", "It is back", takes=MINUTE, clock=clock),
        f"{store}&lease=2s",
    )
    async with reactor(Agent("home", stalled), store=short) as one:
        await one.emit("home", "Go")
        await clock.advance(0 * MINUTE)
        async with reactor(Agent("home", Brain("From the other")), store=f"{store}&lease=1h") as two:
            other = instance_of(two).runtime.store
            await other._bury(db := await other._connect(), [instance_of(one).runtime.writer.node])
            await db.close()
            instance_of(two).runtime.writer.poke("recover")
            await eventually(lambda: inbox.texts)
            await clock.advance(MINUTE)
        await one.emit("home", "Again")
        await eventually(lambda: len(stalled.wakes) == 2)
        await clock.advance(MINUTE)
    assert inbox.texts == ["From the other", "It is back"]


async def test_a_sole_trigger_runs_on_one_replica_and_moves_when_that_one_stops(reactor):
    running = []

    class Probe(Trigger):
        sole = True

        async def run(self, context):
            running.append(self.name)
            try:
                await anyio.sleep_forever()
            finally:
                running.remove(self.name)

    async with AsyncExitStack() as later:
        async with reactor(Agent("home", triggers=[first := Probe("probe")])):
            second = await later.enter_async_context(reactor(Agent("home", triggers=[Probe("probe")])))
            await second.idle()
            assert running == [first.name]
        await eventually(lambda: running)
        assert len(running) == 1


@pytest.mark.parametrize("reached_the_server", [True, False])
async def test_a_commit_whose_answer_is_lost_is_found_out(reactor, inbox, monkeypatch, reached_the_server):
    execute, marked = asyncpg.Connection.execute, [False]

    async def lossy(db, query, *args, **options):
        marked.append(query.startswith("INSERT INTO commits (node, number) VALUES ($1, $2)"))
        if query != "COMMIT" or not marked[-2]:
            return await execute(db, query, *args, **options)
        monkeypatch.undo()
        if reached_the_server:
            await execute(db, query)
        raise ConnectionResetError

    async with reactor(Agent("home")) as app:
        await app.idle()
        monkeypatch.setattr(asyncpg.Connection, "execute", lossy)
        [result] = await asyncio.gather(app.emit("home", "One"), return_exceptions=True)
        await app.emit("home", "Two")
        await app.idle()
    assert (isinstance(result, StoreError), inbox.texts[:-1]) == (
        not reached_the_server,
        ["One"] * reached_the_server,
    )


@pytest.mark.parametrize("store", ["direct"], indirect=True)
async def test_a_connection_that_was_cut_while_idle_costs_nothing(reactor, inbox, sql):
    async with reactor(Agent("home")) as app:
        await app.idle()
        name = f"reactor {instance_of(app).runtime.writer.node}"
        sql(f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE application_name = '{name}'")
        await app.emit("home", "Still here")
        await app.idle()
    assert inbox.texts == ["Still here"]


async def test_a_newer_store_is_refused(reactor, sql):
    await reactor().tick()
    sql("UPDATE @format SET version = 99")
    with pytest.raises(StoreError, match="newer agent-reactor"):
        await reactor().tick()


async def test_no_error_shows_the_password(postgres_server):
    wrong = postgres_server.url.replace("reactor@", "nobody:hunter2@")
    with pytest.raises(StoreError, match="nobody") as refused:
        await Reactor(store=wrong).tick()
    with pytest.raises(ConfigError, match="%2F") as malformed:
        Reactor(store=wrong.replace("hunter2", "hunter2/x"))
    assert "hunter2" not in f"{refused.value} {malformed.value}"


async def test_a_sqlite_store_is_copied_whole_and_goes_on(reactor, store, clock, inbox, sql, tmp_path):
    agent, path = Agent("home", triggers=[Every("a", "Water the plants", "1d")]), tmp_path / "old.db"
    async with reactor(agent, store=path, policy=Policy()) as app:
        await app.idle()
        event = await app.emit("home", "Held", key="k", data={"n": 1})
        await app.rate(inbox.messages[0].id, "useful")
        with pytest.raises(StoreError, match="in use by"):
            await copy_store(path, store)
    counts = await copy_store(path, store)
    with closing(sqlite3.connect(path)) as db:
        for table in counts:
            assert sorted(sql(f"SELECT * FROM @{table}"), key=str) == sorted(
                db.execute(f"SELECT * FROM {table}"), key=str
            )
    with pytest.raises(StoreError, match="in use already"):
        await copy_store(path, store)
    async with reactor(agent, policy=Policy()) as app:
        assert await app.emit("home", "Held", key="k") == event
        await clock.advance(DAY)
    assert (counts["ratings"], inbox.texts) == (
        1,
        ["Water the plants", "Held (from Mon 12:00)", "Water the plants"],
    )


async def test_what_a_replica_parked_for_its_budget_is_taken_up_when_it_has_gone(reactor, store, clock, sql):
    brain = Brain()
    agent, slow = Agent("home", brain, budget=Budget(wakes_per_day=1)), f"{store}&lease=1h"
    async with reactor(agent, store=slow) as stays:
        journal = stays.journal()
        await stays.idle()
        async with reactor(agent, store=slow) as goes:
            for text in ("One", "Two"):
                await goes.emit("home", text)
                await goes.idle()
            sql(NOTE_PARKING_AGAIN)
        await anext(line async for line in journal if line.kind == "wake_waiting")
        await clock.advance(DAY)
    assert brain.times == ["Mon 12:00", "Tue 00:00"]


async def test_a_replica_takes_up_parked_events_whoever_finds_their_owner_dead(reactor, store, clock, sql):
    brain = Brain()
    agent, slow = Agent("home", brain, budget=Budget(wakes_per_day=1)), f"{store}&lease=1h"
    async with reactor(agent, store=slow) as stays, reactor(agent, store=slow) as dies:
        journal = stays.journal()
        await stays.idle()
        for text in ("One", "Two"):
            await dies.emit("home", text)
            await dies.idle()
        sql(NOTE_PARKING_AGAIN)
        instance_of(dies).runtime.writer.stages = {}
        finder = store_at(store)
        await finder._bury(await finder.connection(), [instance_of(dies).runtime.writer.node])
        await finder.close()
        await anext(line async for line in journal if line.kind == "wake_waiting")
        await clock.advance(DAY)
    assert brain.times == ["Mon 12:00", "Tue 00:00"]


async def test_a_copy_frees_what_a_crashed_process_was_sending(reactor, store, inbox, tmp_path):
    path = tmp_path / "old.db"
    await reactor(Agent("home"), store=path).notify("home", "Sent")
    await events.notify_unsent(
        instance_of(reactor(Agent("home"), store=path)), "home", "Cut off", urgency=5, topic=None
    )
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE outlets SET node = 'crashed'")
    await copy_store(path, store)
    await reactor(Agent("home")).tick()
    assert inbox.texts == ["Sent", "Cut off"]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://bob:hunter2@127.0.0.1:99999/db",
        "postgresql://bob:hunter2@{server},/db",
        "postgresql://bob:hunter2@/db?host=127.0.0.1&port=abc",
        "postgresql://bob:hunter2@{server}/db?lease=60d",
        "postgresql://hunter2:1234?abcd@{server}/db",
        "host=127.0.0.1 password=hunter2",
    ],
)
async def test_a_bad_address_gets_a_plain_error(postgres_server, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server = urlsplit(postgres_server.url).netloc.rpartition("@")[2]
    with pytest.raises((ConfigError, StoreError)) as refused:
        await Reactor(store=url.format(server=server)).tick()
    assert "hunter2" not in str(refused.value)


def test_a_parameter_may_hold_an_at_sign():
    assert (
        str(read_address("postgresql://db.example/agents?user=me@server")) == "postgresql://db.example/agents"
    )


@pytest.mark.parametrize("store", ["direct"], indirect=True)
async def test_a_schema_may_have_the_name_of_a_keyword(reactor, postgres_server, inbox):
    await reactor(Agent("home"), store=f"{postgres_server.url}?schema=user").notify("home", "Hello")
    assert inbox.texts == ["Hello"]
