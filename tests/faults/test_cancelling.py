"""A host that cancels us at each await in turn, ours and those of every task that we start."""

import asyncio
import itertools
from collections.abc import Coroutine

import anyio
import pytest

from tests.faults.promises import check, restart_and_calm
from tests.faults.world import SOAK, World
from tests.support import HOUR

pytestmark = [pytest.mark.anyio, pytest.mark.timeout(1800 if SOAK else 300)]


class Stepped(Coroutine):
    """Calls `stepped` whenever its coroutine has run up to an await."""

    def __init__(self, inner, stepped):
        self._inner, self._stepped = inner, stepped

    def send(self, value):
        try:
            return self._inner.send(value)
        finally:
            self._stepped()

    def throw(self, *error):
        try:
            return self._inner.throw(*error)
        finally:
            self._stepped()

    def __await__(self):
        raise NotImplementedError

    def __getattr__(self, name):
        return getattr(self._inner, name)


async def cancelled_at(step, way, work):
    """Returns whether the work got as far as that step."""
    loop, steps, scope = asyncio.get_running_loop(), itertools.count(1), anyio.CancelScope()
    before, factory, reached = asyncio.all_tasks(), loop.get_task_factory(), []

    def stepped():
        if (
            (number := next(steps)) == step or (way == "again and again" and number > step)
        ) and not host.done():
            reached.append(number)
            loop.call_soon(scope.cancel if way == "anyio" else host.cancel)

    async def hosting():
        with scope:
            await work()

    loop.set_task_factory(
        lambda loop, inner, **more: asyncio.Task(Stepped(inner, stepped), loop=loop, **more)
    )
    try:
        host = asyncio.create_task(hosting())
        await asyncio.wait([host], timeout=60)
    finally:
        loop.set_task_factory(factory)
    left = asyncio.all_tasks() - before
    assert not left, f"cancelled at step {step}, it left {sorted(task.get_name() for task in left)}"
    assert host.cancelled() or host.result() is None
    return bool(reached)


async def serving(world):
    async with world.app:
        await world.offer()
        await world.offer()
        await world.tend()


async def ticking(world):
    await world.offer()
    await world.app.tick()


@pytest.mark.parametrize("way", ["asyncio", "again and again", "anyio"])
@pytest.mark.parametrize("work", [serving, ticking])
async def test_a_cancelled_host_is_left_with_no_task_no_lock_and_no_broken_promise(
    file, clock, way, work, report
):
    seen = []
    world = World(file.location, seen.append, clock=clock, beat=3600)
    await world.app.tick()
    for step in itertools.count(1, 1 if SOAK else 23):
        clock.jump(HOUR / 4)
        if not await cancelled_at(step, way, lambda: work(world)):
            break
    assert step > 30
    await restart_and_calm(file, seen, clock)
    report(check(file, seen, cuts=step), steps=step)
