"""Real processes on the real clock."""

import random
import resource
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from tests import postgres
from tests.faults.promises import Store, check, restart_and_calm
from tests.faults.world import SOAK

pytestmark = [pytest.mark.anyio, pytest.mark.timeout(1800 if SOAK else 300)]


async def test_kills_at_random_moments_break_no_promise(fleet, file, report):
    chance, kills = random.Random(1), 200 if SOAK else 5
    for number in range(kills):
        since = len(fleet.seen)
        process = fleet.start(file)
        if number % 4:
            fleet.sees(process, chance.choice(["acceptance", "wake", "message"]), chance.randint(1, 6), since)
        else:  # while it makes the store, or recovers from the last kill
            fleet.sees(process, "start", since=since)
        time.sleep(chance.uniform(0, 0.05))
        process.kill()
        process.wait()
    fleet.recover(file, fleet.start(file))
    await restart_and_calm(file, fleet.seen)
    report(check(file, fleet.seen, cuts=kills), kills=kills)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit another process's files")
async def test_a_full_disk_refuses_events_and_loses_none(fleet, file, report):
    chance, process = random.Random(2), fleet.start(file)
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    for _ in range(20 if SOAK else 2):
        fleet.sees(process, "acceptance", 10)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (chance.randrange(20_000, 200_000), most))
        fleet.sees(process, "refusal", 10)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (most, most))
    fleet.recover(file, process)
    await restart_and_calm(file, fleet.seen)
    report(check(file, fleet.seen))


async def test_a_store_that_another_program_locks_refuses_events_and_loses_none(fleet, file, report):
    process = fleet.start(file)
    fleet.sees(process, "acceptance", 20)
    with closing(sqlite3.connect(file.location, timeout=60)) as db:
        db.execute("BEGIN IMMEDIATE")
        fleet.sees(process, "refusal") if SOAK else time.sleep(0.5)  # a refusal takes five seconds
    fleet.recover(file, process)
    await restart_and_calm(file, fleet.seen)
    report(check(file, fleet.seen))


@pytest.fixture(params=["direct", "transaction"])
def database(request, postgres_server):
    """Not the shared server, whose fixture only says whether PostgreSQL is installed: this one is crashed."""
    server = postgres.Server("fsync = on")
    front = server
    if request.param != "direct":
        # By default it would wait 15 s before it tried the database again.
        front = request.getfixturevalue("bouncer")(request.param, "server_login_retry = 1", server=server)
    yield Store(f"{front.url}?lease=2s", server)
    server.remove()


async def test_three_replicas_outlive_a_kill_a_freeze_and_a_database_crash(database, fleet, report):
    chance, replicas = random.Random(3), [fleet.start(database) for _ in range(3)]
    rounds = 6 if SOAK else 1
    for _ in range(rounds):
        for replica in replicas:
            fleet.sees(replica, "acceptance", 3)
        chance.shuffle(replicas)
        killed, frozen, third = replicas
        fleet.sees(frozen, "wake")
        frozen.send_signal(signal.SIGSTOP)
        fleet.sees(killed, "wake")
        killed.kill()
        fleet.until(lambda: time.sleep(0.1) or len(database.table("nodes", "id")) == 1)
        fleet.sees(third, "message", 3)
        if chance.random() < 0.5:
            frozen.send_signal(signal.SIGCONT)
            fleet.sees(frozen, "wake")
        database.server.stop("immediate")
        fleet.sees(third, "refusal")
        database.server.start()
        frozen.send_signal(signal.SIGCONT)
        fleet.sees(third, "acceptance", 3)  # until then a pooler may refuse logins, and so a start
        replicas[0] = fleet.start(database)
    fleet.recover(database, *replicas)
    await restart_and_calm(database, fleet.seen)
    # On a loaded machine any replica may miss its short lease, and then a receipt is lost too.
    report(check(database, fleet.seen, cuts=10 * rounds), rounds=rounds)
