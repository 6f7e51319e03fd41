"""Keeps connections open between requests, for the length of a block."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

import anyio

if TYPE_CHECKING:
    from aiohttp import TCPConnector

_LONGEST_IDLE = 50
"""Below the minute after which many routers and load balancers forget a connection."""


class _Pool:
    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.open = True
        self.connector: TCPConnector | None = None


_pool: ContextVar[_Pool | None] = ContextVar("pool", default=None)


def _usable_pool() -> _Pool | None:
    """A context is inherited by threads with loops of their own, and by tasks that outlive the block."""
    pool = _pool.get()
    return pool if pool and pool.open and pool.loop is asyncio.get_running_loop() else None


@asynccontextmanager
async def kept(*, own: bool = False) -> AsyncIterator[None]:
    """Let the requests within share connections, and close them at the end.

    It joins an enclosing block, unless it may outlive that and so needs its `own`.
    """
    if not own and _usable_pool():
        yield
        return
    pool = _Pool()
    token = _pool.set(pool)
    try:
        yield
    finally:
        pool.open = False
        _pool.reset(token)
        if pool.connector:
            with anyio.CancelScope(shield=True):
                await pool.connector.close()


def shared() -> "TCPConnector | None":
    """The connector of the enclosing block, or None outside any."""
    import aiohttp

    if not (pool := _usable_pool()):
        return None
    # No limit: the wait for a free connection would count as a failure to connect.
    pool.connector = pool.connector or aiohttp.TCPConnector(limit=0, keepalive_timeout=_LONGEST_IDLE)
    return pool.connector
