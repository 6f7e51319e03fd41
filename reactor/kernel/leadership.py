"""Work that only one replica may do at a time, such as sampling a probe or polling a bot."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio

from reactor.errors import StoreError
from reactor.kernel.turn import Turn
from reactor.kernel.writer import Writer
from reactor.store.query_names import Q


class Leadership:
    """A duty lasts as long as its node's lease. With a store that is not shared, every duty is ours."""

    def __init__(self, writer: Writer, *, shared: bool) -> None:
        self._writer = writer
        self._shared = shared
        self._held: set[anyio.CancelScope] = set()
        self._chance = asyncio.Event()

    async def is_ours(self, name: str) -> bool:
        """Whether a duty is ours. It is taken if no living node has it."""
        return not self._shared or await self._writer.submit(_take, name)

    async def hold(
        self, name: str, work: Callable[[], Awaitable[object]], waiting: Callable[[], object] = lambda: None
    ) -> None:
        """Do the work whenever the duty is ours. `waiting` is called each time that it is not."""
        while True:
            chance = self._chance
            with suppress(StoreError), anyio.CancelScope() as scope:
                self._held.add(scope)
                try:
                    if await self.is_ours(name):
                        await self._do(name, work)
                        return
                finally:
                    self._held.discard(scope)
            waiting()
            await chance.wait()

    async def _do(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        finally:
            if self._shared:
                self._writer.post(_give_up, name)

    def look_again(self) -> None:
        self._chance.set()
        self._chance = asyncio.Event()

    def drop_all(self) -> None:
        for scope in self._held:
            scope.cancel()


async def _take(turn: Turn, names: list[str]) -> list[bool]:
    for name in sorted(names):
        turn.tx.run(Q.TAKE_DUTY, name=name, node=turn.node)
    ours = {name for (name,) in await turn.tx.rows(Q.DUTIES_OF, names=names, node=turn.node)}
    return [name in ours for name in names]


async def _give_up(turn: Turn, names: list[str]) -> None:
    for name in sorted(names):
        turn.tx.run(Q.GIVE_UP_DUTY, name=name, node=turn.node)
