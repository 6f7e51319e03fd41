"""The two moments at which asyncio's own cancellation could leave a reactor running."""

import asyncio

import pytest

from reactor import Agent, Every

pytestmark = pytest.mark.anyio


def ours():
    return [task for task in asyncio.all_tasks() if task.get_name().startswith("reactor")]


async def test_a_start_that_is_cancelled_as_it_succeeds_leaves_nothing_running(reactor, monkeypatch):
    wait = asyncio.wait

    async def cancelled_on_waking(*args, **options):
        monkeypatch.undo()
        await wait(*args, **options)
        raise asyncio.CancelledError

    monkeypatch.setattr(asyncio, "wait", cancelled_on_waking)
    with pytest.raises(asyncio.CancelledError):
        await reactor(Agent("home")).__aenter__()
    assert not ours()


async def test_a_stop_that_is_cancelled_ends_its_grace_and_frees_the_store(reactor):
    thinking, leaving = asyncio.Event(), asyncio.Event()

    async def hang(wake):
        thinking.set()
        await asyncio.Event().wait()

    async def host():
        async with reactor(Agent("home", hang, triggers=[Every("look", "Look", "1h")]), grace="1h"):
            await thinking.wait()
            leaving.set()

    task = asyncio.create_task(host())
    await leaving.wait()
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() and not ours()
    assert (await reactor(Agent("home")).tick()).failed == 0
