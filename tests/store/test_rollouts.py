"""Replicas that declare one calendar differently."""

from contextlib import AsyncExitStack

import pytest

from reactor import Agent, Cron
from reactor.triggers import Heartbeat
from tests.support import MINUTE, SECOND, Brain

pytestmark = pytest.mark.anyio

OLD, NEW = ("kept", "old"), ("kept", "new")


@pytest.fixture
def store(postgres_url):
    return f"{postgres_url}&lease=1h"


@pytest.fixture
async def start(reactor):
    """Starts a replica, which has a `stop`. The text of its schedules tells the versions apart."""

    async def started(names):
        agent = Agent("home", Brain(), triggers=[Cron(name, names[-1], "0 9 * * *") for name in names])
        own = await all_of_them.enter_async_context(AsyncExitStack())
        app = await own.enter_async_context(reactor(agent))
        app.stop = own.aclose
        return app

    async with AsyncExitStack() as all_of_them:
        yield started


async def stored(app):
    """Each schedule's text and whether it is paused, after a look such as each replica takes now and then."""
    app._runtime._hinted(None)
    await app.idle()
    return {each.name: (each.text, each.paused) for each in await app.list_schedules()}


async def pause_all(app):
    for name in await stored(app):
        await app.pause_schedule(name)


async def test_the_old_version_is_pruned_when_it_has_gone_even_if_it_started_last(start):
    old, other_old, new = await start(OLD), await start(OLD), await start(NEW)
    await pause_all(new)
    await other_old.stop()
    other_old = await start(OLD)
    await old.stop()
    assert await stored(new) == {"kept": ("old", True), "old": ("old", True), "new": ("new", True)}
    await other_old.stop()
    assert await stored(new) == {"kept": ("new", True), "new": ("new", True)}


async def test_the_new_version_keeps_its_state_while_it_restarts(start, clock):
    old, new = await start(OLD), await start(NEW)
    await pause_all(new)
    await old.stop()
    await stored(new)
    old = await start(OLD)
    await new.stop()
    await start(OLD)
    await clock.advance(9 * MINUTE)
    assert "new" in await stored(old)
    assert (await stored(await start(NEW)))["new"] == ("new", True)


async def test_a_rollback_is_complete_ten_minutes_after_the_new_version_has_gone(start, clock):
    old, new = await start(OLD), await start(NEW)
    await new.stop()
    assert len(await stored(old)) == 3
    await clock.advance(10 * MINUTE)
    assert await stored(old) == {"kept": ("old", False), "old": ("old", False)}


async def test_a_rollback_with_no_overlap_is_complete_at_once(start):
    for names in (OLD, NEW):
        await (await start(names)).stop()
    assert list(await stored(await start(OLD))) == ["kept", "old"]


async def test_a_replica_that_was_taken_for_dead_declares_its_schedules_again(start):
    stalled, new = await start(OLD), await start(NEW)
    store = stalled._runtime._store
    await store._bury(db := await store._connect(), [stalled._runtime.writer.node])
    assert "old" not in await stored(new)
    await store._keep_house(db, stalled._runtime._dropped)
    await db.close()
    assert list(await stored(stalled)) == ["kept", "new", "old"]


async def test_a_task_deleted_from_heartbeat_md_goes_when_the_last_replica_has_read_that(
    reactor, clock, tmp_path
):
    disk, files = "## Disk (daily at 10:00)\nLook.\n", [tmp_path / "one.md", tmp_path / "two.md"]
    for file in files:
        file.write_text(f"## Post (daily at 9:00)\nLook.\n\n{disk}")
    one, two = (reactor(Agent("home", Brain(), triggers=[Heartbeat(file)])) for file in files)
    async with one, two:
        for file, left in zip(files, (["disk", "post"], ["disk"]), strict=True):
            file.write_text(disk)
            for _ in range(3):
                await clock.advance(10 * SECOND)
            assert list(await stored(one)) == left
