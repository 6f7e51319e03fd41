"""A connection to PostgreSQL, direct or through a pooler such as PgBouncer.

A pooler may give each transaction another session, and lend that session to the host's own queries in between. So
through one, nothing outlives a transaction: no setting, no named statement and no LISTEN.
"""

import asyncio
import json
import logging
import os
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import urlencode

import anyio
import asyncpg

from reactor.store import tls
from reactor.store.address import Address

LOST = (OSError, TimeoutError, asyncpg.InterfaceError, asyncpg.InternalClientError, asyncpg.PostgresError)

log = logging.getLogger("reactor")


class Connection(asyncpg.Connection):
    pooled = False
    after_begin = ""
    """The SQL that gives a pooled transaction its settings."""
    longest_wait: int | None = None
    """Seconds that BEGIN may wait for a pooler's session. PgBouncer would take two minutes to say that it has none."""

    async def begin(self, level: str = "READ COMMITTED") -> None:
        try:
            await self.execute(
                f"BEGIN ISOLATION LEVEL {level}; {self.after_begin}", timeout=self.longest_wait
            )
        except BaseException:
            self.terminate()
            raise

    async def roll_back(self) -> None:
        with anyio.move_on_after(5, shield=True), suppress(*LOST):
            await self.execute("ROLLBACK")
            return
        self.terminate()

    @asynccontextmanager
    async def atomic(self) -> AsyncIterator[None]:
        """A transaction with our settings."""
        await self.begin()
        try:
            yield
        except BaseException:
            await self.roll_back()
            raise
        await self.execute("COMMIT")

    async def alone(self, sql: str, *args: object) -> list[Any]:
        """Run one statement as a transaction of its own, with our settings, and return its rows."""
        if not self.pooled:
            return await self.fetch(sql, *args)
        async with self.atomic():
            return await self.fetch(sql, *args)


def session_name(node: str, *, pooled: bool) -> str:
    """The application_name by which other replicas find a node's sessions."""
    return f"reactor {node}".strip() + (" pooled" if pooled else "")


async def connect(address: Address, node: str, *, pooled: bool = False) -> Connection:
    """Connect, and find out whether a pooler is in between, unless that is known."""
    try:
        async with asyncio.timeout(address.connect_timeout) as limit:
            return await _connect(address, node, pooled or address.pooled)
    except TimeoutError:
        if limit.expired():
            raise TimeoutError(f"no answer within {address.connect_timeout} s") from None
        raise


async def _connect(address: Address, node: str, pooled: bool) -> Connection:
    db = await _open(address, pooled)
    try:
        if not pooled and not await _is_direct(db):
            db.terminate()  # the cache of statements cannot be switched off later
            db = await _open(address, pooled=True)
        configure = _setting(_settings(address, session_name(node, pooled=db.pooled)), local=db.pooled)
        if db.pooled:
            db.after_begin, db.longest_wait = configure, address.connect_timeout
        else:
            await db.execute(configure)
        async with db.atomic():
            await db.set_type_codec("numeric", encoder=str, decoder=json.loads, schema="pg_catalog")
    except BaseException:
        db.terminate()
        raise
    return db


async def _open(address: Address, pooled: bool) -> Connection:
    if address.asks_for_channel_binding:
        _warn_of_channel_binding(str(address))
    parameters = tls.with_roots(address.parameters)
    try:
        db: Connection = await asyncpg.connect(
            f"{address.base}?{urlencode(parameters)}",
            connection_class=Connection,
            timeout=86400,  # connect() has the limit, which also covers the wait in a pooler's queue
            command_timeout=max(60, 4 * address.lease),
            statement_cache_size=0 if pooled else 512,
        )
    except ssl.SSLCertVerificationError as error:
        raise asyncpg.InterfaceError(
            f"its certificate was refused ({error.verify_message}). Check the host's name, and give its "
            "provider's root certificate as sslrootcert=FILE"
        ) from None
    except FileNotFoundError:
        for name in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
            if name in parameters and not os.path.exists(parameters[name]):
                raise asyncpg.InterfaceError(f"its {name}, {parameters[name]}, does not exist") from None
        raise
    except (ValueError, IndexError, OverflowError, asyncpg.DataError) as error:
        raise asyncpg.InterfaceError(f"check its host, port and parameters ({error})") from None
    db.pooled = pooled
    return db


@cache
def _warn_of_channel_binding(store: str) -> None:
    """Warn once for each store."""
    log.warning(
        "%s asks for channel_binding=require, which the driver lacks. The server's certificate and name are "
        "verified instead. To accept that and end this warning, write sslmode=verify-full in its place.",
        store,
    )


async def _is_direct(db: Connection) -> bool:
    """Compare the session's process id with the one in the greeting, which a pooler makes up.

    It goes by the count of rows, since fetching one would leave a prepared statement in the session.
    """
    return await db.execute(f"SELECT 1 WHERE pg_backend_pid() = {db.get_server_pid()}") == "SELECT 1"


def _settings(address: Address, name: str) -> dict[str, str]:
    """The URL's settings, then ours, which win."""
    return {
        **address.settings,
        "application_name": name,
        "search_path": f'"{address.schema}"',
        # Not jit = off: the driver sets that for the session while it looks a type up, and would not set it back.
        "jit_above_cost": "-1",
        # Queues are empty whenever they are analysed, and a plan made then would scan them when they are full.
        **{f"enable_{way}": "off" for way in ("seqscan", "bitmapscan", "hashjoin", "mergejoin")},
        # A replica that freezes within a transaction must not keep its row locks.
        "idle_in_transaction_session_timeout": f"{address.lease * 500:.0f}",
    }


def _setting(settings: Mapping[str, str], *, local: bool) -> str:
    """The SQL that applies settings. It has no arguments, so that it can share a round trip with BEGIN."""
    calls = (f"set_config({_literal(name)}, {_literal(value)}, {local})" for name, value in settings.items())
    return f"SELECT {', '.join(calls)}"


def _literal(text: str) -> str:
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"
