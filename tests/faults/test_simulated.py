"""Faults of the clock, of engines and sinks, and of the file, on the fake clock."""

import asyncio
import gc
import json
import os
import pwd
import random
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from reactor import SinkError, StoreError
from reactor.store.backup import damage
from tests.faults.promises import Store, calm, check
from tests.faults.test_odd_errors import ODD
from tests.faults.world import QUOTA, SOAK, World
from tests.support import DAY, HOUR, MINUTE, SECOND

pytestmark = [pytest.mark.anyio, pytest.mark.timeout(1800 if SOAK else 300)]


async def live(world, rounds, pause=5 * MINUTE):
    for _ in range(rounds):
        await asyncio.gather(*(world.offer() for _ in range(4)))
        await world.tend()
        await world.clock.advance(pause)


async def a_while(store, clock, seen, seed=0):
    world = World(store.location, seen.append, clock=clock, beat=600, seed=seed)
    async with world.app:
        await live(world, 8)
        await calm(world)


@pytest.mark.parametrize("seed", range(10 if SOAK else 1))
@pytest.mark.parametrize("there_and_back", [True, False], ids=["stepped", "suspended"])
async def test_a_clock_that_leaps_breaks_no_promise(file, clock, there_and_back, seed, report):
    seen, chance = [], random.Random(seed)
    retention = "90d" if seed % 2 else None
    world = World(file.location, seen.append, clock=clock, beat=1800, seed=seed, retention=retention)
    leaps = [30 * SECOND, 10 * MINUTE, 13 * HOUR, 3 * DAY, 400 * DAY]
    leaps += [-leap for leap in leaps] * there_and_back

    async def slow(where):
        await clock.sleep(chance.uniform(0, 20))  # so that a leap finds wakes and sends under way

    world.trouble = slow
    async with world.app:
        await live(world, 6)
        for leap in chance.sample(leaps, len(leaps)):
            for way in (1, -1)[: 1 + there_and_back]:
                await live(world, 1, 5 * SECOND)
                clock.jump(way * leap)
                await live(world, 1)
        world.trouble = None
        await calm(world)
        since = len(seen)
        await clock.advance(HOUR)
        assert {"look", "post"} <= {each.get("name") for each in seen[since:]}
        await calm(world)
    report(check(file, seen, pruned=bool(retention)))


@pytest.mark.parametrize("seed", range(5 if SOAK else 1))
@pytest.mark.parametrize("culprit", ["engine", "sink"])
async def test_hanging_and_rubbish_break_no_promise(file, clock, culprit, seed, report):
    seen, chance = [], random.Random(seed)
    world = World(file.location, seen.append, clock=clock, beat=600, seed=seed)
    errors = [
        ValueError("\0\ud800"),
        SystemExit(1),
        asyncio.CancelledError(),
        MemoryError(),
        StoreError("its own"),
    ]
    errors += [ExceptionGroup("two", [OSError(), KeyError()]), *ODD]
    errors += [SinkError(retry_after=after) for after in (float("nan"), -1, "soon")]
    rubbish = [object(), b"\xff", 7, {"text": None}, ["a"]] if culprit == "engine" else []
    tricks = ["hang", "hang", *errors, *rubbish] * 2
    chance.shuffle(tricks)

    async def trouble(where):
        trick = tricks.pop() if tricks and where == culprit and chance.random() < 0.5 else None
        if isinstance(trick, BaseException):
            raise trick
        return await clock.sleep(1000 * DAY) if trick == "hang" else trick

    world.trouble = trouble
    async with world.app:
        while tricks:
            await live(world, 1)
        await calm(world)
    report(check(file, seen))


async def test_a_corrupt_store_is_named_and_its_backup_keeps_the_promises(file, clock, tmp_path, report):
    seen, chance, refusals = [], random.Random(4), 0
    await a_while(file, clock, seen)
    whole = file.location.read_bytes()
    pages = range(0, len(whole), 4096)
    spoilt = [whole[:at] + chance.randbytes(4096) + whole[at + 4096 :] for at in pages[:: 1 if SOAK else 16]]
    for number, content in enumerate([*spoilt, whole[: len(whole) // 2]]):
        (path := tmp_path / f"{number}.db").write_bytes(content)
        noticed = []
        world = World(path, noticed.append, clock=clock, beat=600, seed=1)
        try:
            async with world.app:
                await live(world, 2, 3 * SECOND)
                await world.app.idle()
        except StoreError as error:
            noticed.append({"error": str(error)})
        errors = [each["error"] for each in noticed if "error" in each]
        assert all(str(path) in error for error in errors)
        assert damage(str(path)) or not errors
        refusals += bool(errors)
    assert refusals >= 2
    file.location.write_bytes(whole)
    await a_while(file, clock, seen, seed=1)
    report(check(file, seen), spoilt=len(spoilt) + 1, refused=refusals)


@contextmanager
def folder_of_a_plain_user():
    """Root writes to a read-only file. The tests' own folder is closed to anyone else."""
    folder, user = Path(tempfile.mkdtemp()), os.geteuid()
    plain = user or pwd.getpwnam("nobody").pw_uid
    os.chown(folder, plain, -1)
    os.seteuid(plain)
    try:
        yield folder
    finally:
        os.seteuid(user)
        shutil.rmtree(folder)


@pytest.mark.parametrize("name", ["state.db", "."])
async def test_a_read_only_store_is_refused_and_works_once_it_is_writable(file, clock, name):
    await a_while(file, clock, [])  # loads our modules, which that user may be unable to read
    with folder_of_a_plain_user() as folder:
        store, seen = Store(folder / "state.db"), []
        await a_while(store, clock, seen)
        (folder / name).chmod(0o500)
        try:
            with pytest.raises(StoreError, match=r"state\.db"):
                await a_while(store, clock, seen, seed=1)
        finally:
            for path in (folder, *folder.iterdir()):
                path.chmod(0o700)
        await a_while(store, clock, seen, seed=1)
        assert check(store, seen)["acceptance"] == 64


async def test_a_long_run_has_flat_memory_and_a_bounded_store(file, clock, tmp_path, report):
    days, retention = (365, "30d") if SOAK else (12, "1d")
    tables = [name for (name,) in await _tables(file, clock) if SOAK or name != "tallies"]  # kept for 33 days
    blocks, rows, pages = [], [], []
    with (tmp_path / "seen").open("w+") as seen:
        world = World(
            file.location,
            lambda each: print(json.dumps(each), file=seen),
            clock=clock,
            beat=6 * 3600,
            retention=retention,
        )
        async with world.app:
            for _ in range(3):
                await live(world, days * 2 // 3, 12 * HOUR)
                gc.collect()
                blocks.append(sys.getallocatedblocks())
                rows.append(sum(file.table(name, "count(*)")[0][0] for name in tables))
                pages.append(file.rows("PRAGMA page_count")[0][0])
            await calm(world)
        seen.seek(0)
        report(check(file, list(map(json.loads, seen)), pruned=True), blocks=blocks, rows=rows, pages=pages)
    assert blocks[2] - blocks[0] < 2000, blocks
    assert rows[2] < 1.3 * rows[0] and pages[2] < 1.3 * pages[0], (rows, pages)


async def _tables(file, clock):
    await World(file.location, [].append, clock=clock, beat=6 * 3600).app.tick()
    return file.rows("SELECT name FROM sqlite_master WHERE type = 'table'")


async def test_the_checker_finds_each_planted_violation(file, clock):
    seen = []
    await a_while(file, clock, seen, seed=1)
    check(file, seen)

    def first(what, **like):
        return next(each for each in seen if each["saw"] == what and like.items() <= each.items())

    message = first("message", to="rationed", kind="nudge")
    planted = {
        "event lost": [first("acceptance") | {"key": "x", "id": "x"}],
        "alarm not delivered": [first("acceptance") | {"key": "x", "alarm": True}],
        "slot woken twice": [first("wake", name="look") | {"id": "x"}],
        "wake run too often": [first("wake", name="post")],
        "budget exceeded": [first("wake", name="peek") | {"id": "x", "slot": None}],
        "call run twice": [first("payment")],
        "second nudge": [message | {"id": "x"}],
        "message repeated": [message],
        "quota exceeded": [message | {"id": n, "text": ""} for n in range(QUOTA)],
    }
    for violation, extra in planted.items():
        with pytest.raises(AssertionError, match=violation):
            check(file, seen + extra)
    file.rows("UPDATE wakes SET state = 'running', ended_at = NULL WHERE id = (SELECT min(id) FROM wakes)")
    with pytest.raises(AssertionError, match="stuck"):
        check(file, seen)
