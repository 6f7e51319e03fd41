"""Replicas that declare one calendar differently."""

from contextlib import AsyncExitStack

import anyio
import pytest

from reactor import Agent, Cron
from reactor.app import instance_of
from reactor.triggers import Heartbeat
from tests.support import MINUTE, SECOND, Brain, at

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
    """Each schedule's text and who paused it, after a look such as each replica takes now and then."""
    instance_of(app).runtime._hinted(None)
    await app.idle()
    return {each.name: (each.text, each.paused_by) for each in await app.list_schedules()}


@pytest.mark.parametrize("old_starts_last", [False, True])
async def test_what_only_the_old_version_declared_stops_with_it_and_is_pruned_later(
    start, clock, old_starts_last
):
    old, new = await start(OLD), await start(NEW)
    if old_starts_last:
        first, old = old, await start(OLD)
        await first.stop()
    await new.pause_schedule("kept")
    assert (await stored(new))["old"] == ("old", None)
    await old.stop()
    left = {"kept": ("new", "person"), "new": ("new", None)}
    assert await stored(new) == left | {"old": ("old", "deploy")}
    await clock.advance(10 * MINUTE)
    assert await stored(new) == left


@pytest.mark.parametrize("paused_by", [None, "person"])
async def test_a_version_keeps_its_state_and_its_slot_while_it_restarts(start, clock, paused_by):
    clock.jump(at("2027-01-05 08:55") - clock.now())
    new, old = await start(NEW), await start(OLD)
    if paused_by:
        await new.pause_schedule("new")
    await new.stop()
    await start(OLD)
    await clock.advance(9 * MINUTE)
    assert (await old.get_schedule("new")).fire_count == 0
    new = await start(NEW)
    assert (await stored(new))["new"] == ("new", paused_by)
    with anyio.fail_after(60):  # any replica may be the one that fires it
        while not paused_by and not (await new.get_schedule("new")).fire_count:
            await anyio.sleep(0.01)


async def test_a_version_that_starts_alone_prunes_at_once(start):
    for names in (OLD, NEW):
        await (await start(names)).stop()
    assert list(await stored(await start(OLD))) == ["kept", "old"]


async def test_an_agent_that_is_removed_declares_nothing(start):
    old, new = await start(OLD), await start(NEW)
    await old.remove_agent("home")
    assert (await stored(new))["old"] == ("old", "deploy")


async def test_a_replica_that_leaves_costs_no_ad_hoc_schedule_its_spec(start):
    one, two = await start(OLD), await start(OLD)
    await one.remove_schedule("old")
    await one.schedule_cron("old", "Mine now", "0 10 * * *")
    await two.stop()
    assert (await stored(one))["old"] == ("Mine now", None)


async def test_a_replica_that_was_taken_for_dead_declares_its_schedules_again(start):
    stalled, new = await start(OLD), await start(NEW)
    store = instance_of(stalled).runtime.store
    await store._bury(db := await store._connect(), [instance_of(stalled).runtime.writer.node])
    assert (await stored(new))["old"] == ("old", "deploy")
    await new.stop()
    await store._keep_house(db, instance_of(stalled).runtime._dropped)
    await db.close()
    assert await stored(stalled) == {"kept": ("old", None), "old": ("old", None), "new": ("new", "deploy")}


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
