"""What a reactor costs while nothing happens."""

import asyncio
import time
from pathlib import Path

from benchmarks import work
from benchmarks.schedules import entries, expect_planned
from benchmarks.work import Figures
from reactor import Agent, Calendar, Reactor, Wake
from reactor.triggers import Files

_LONGEST_SLEEP = 30


async def idle(store: Path, size: int) -> Figures:
    (folder := store.with_name("scans")).mkdir()
    woken, window = asyncio.Event(), _LONGEST_SLEEP * min(1, size / 10_000)

    async def think(wake: Wake) -> None:
        woken.set()

    agent = Agent("bench", think, triggers=[Calendar(entries(work.daytime_crons(size))), Files(folder)])
    async with Reactor(agent, store=store, tz=work.night_zone()) as app:
        await app.idle()
        await asyncio.sleep(1)
        start, cpu = time.perf_counter(), time.process_time()
        await asyncio.sleep(window)
        share = (time.process_time() - cpu) / (time.perf_counter() - start)
        memory = work.resident_bytes()
        work.expect("woken while idle", woken.is_set(), False)
        (folder / "proof.txt").write_text("The folder was being watched.")
        await asyncio.wait_for(woken.wait(), work.PATIENCE)
    expect_planned(store, size)
    return {"cpu": 100 * share, "memory": memory / 1e6}
