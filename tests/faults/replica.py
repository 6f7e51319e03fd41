"""A process under load: STORE SEED PIPE. SIGUSR1 ends its events, and SIGTERM stops it."""

import asyncio
import json
import os
import signal
import sys

from tests.faults.world import World


async def main(store, seed, pipe):
    def witness(seen):
        # A pipe outlives a kill, and is not on the disk that a test fills.
        os.write(pipe, json.dumps(seen).encode() + b"\n")

    quiet, stop = asyncio.Event(), asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, quiet.set)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    parent, world = os.getppid(), World(store, witness, seed=seed)

    async def repeat(work, pause, until):
        while not (until.is_set() or stop.is_set()) and os.getppid() == parent:
            await work()
            await asyncio.sleep(world.random.uniform(0, pause))

    world.saw("start")
    async with world.app:
        await asyncio.gather(
            *(repeat(world.offer, 0.12, quiet) for _ in range(3)), repeat(world.tend, 0.3, stop)
        )


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
