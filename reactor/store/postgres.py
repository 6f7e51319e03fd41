"""The PostgreSQL store, which any number of replicas share. The database does the coordination."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from typing import Any, NoReturn

import anyio
import asyncpg

from reactor.errors import StoreError
from reactor.model.stage import Stage
from reactor.store import queries
from reactor.store.address import Address
from reactor.store.migrations import Outdated, migrate, oldest_that_may_run, present_format, refuse_newer
from reactor.store.orphans import ORPHANS
from reactor.store.protocol import Conflict, Transaction
from reactor.store.query_names import Q
from reactor.store.transaction import Batching
from reactor.text import counted

Connection = asyncpg.Connection
_LOST = (OSError, TimeoutError, asyncpg.InterfaceError, asyncpg.InternalClientError, asyncpg.PostgresError)
_CONFLICTS = (asyncpg.IntegrityConstraintViolationError, asyncpg.TransactionRollbackError)
# What is wrong with one request, and not with the store.
_OUR_FAULT = (asyncpg.DataError, asyncpg.ProgramLimitExceededError)

log = logging.getLogger("reactor")


@cache
def compiled(sql: str) -> queries.Query:
    # OFFSET 0 keeps an EXISTS a lookup. As a join, planned while its table was small, it reads it all for each row.
    sql = re.sub(r"(EXISTS \([^()]*)\)", r"\1 OFFSET 0)", sql)
    return queries.numbered(re.sub(r"IN (:\w+)", r"= ANY(\1)", sql), "$")


def _sql(query: Q) -> str:
    return compiled(queries.source(query)).sql


def _schema(script: str) -> str:
    """Put a statement of the shared schema in PostgreSQL's terms. Text sorts by its bytes, in any locale."""
    script = script.replace(" WITHOUT ROWID", "")
    script = script.replace("line INTEGER PRIMARY KEY", "line BIGSERIAL PRIMARY KEY")
    return re.sub(r"\bTEXT\b", 'TEXT COLLATE "C"', script)


class _Transaction(Batching):
    def __init__(self, db: Connection, channel: str) -> None:
        super().__init__(compiled)
        self._db = db
        self._channel = channel
        self.wrote = False

    async def _select(self, sql: str, args: Sequence[Any]) -> list[Any]:
        return list(map(tuple, await self._db.fetch(sql, *args)))

    async def _write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        self.wrote = True
        await self._db.executemany(sql, rows)

    async def alter(self, statement: str) -> None:
        await self._db.execute(_schema(statement))

    def hint(self, node: str, stages: Sequence[Stage]) -> None:
        self.run(Q.SEND_HINT, channel=self._channel, payload=json.dumps([node, *stages]))


class PostgresStore:
    shared = True

    def __init__(self, address: Address, *, read_only: bool = False) -> None:
        self._address = address
        self._read_only = read_only
        self._db: Connection | None = None
        self._node = ""
        self._commits = 0
        self._forfeited = False
        self._closed = False
        self._reading = asyncio.Lock()
        self._reader: PostgresStore | None = None

    async def open(self, node: str = "") -> None:
        self._node, self._closed = node, False
        try:
            with self._explained():
                db = await self.connection()
                while await self._version(db) < present_format():
                    with suppress(asyncpg.DeadlockDetectedError):  # with a running replica, so try again
                        await self._migrate(db)
                if node:
                    await self._renew(db)
        except BaseException:
            await self.close()
            raise

    async def connection(self) -> Connection:
        if self._db is None or self._db.is_closed():
            self._db = await self._connect()
        if self._closed:  # a read that was waiting must leave no connection behind
            self._db.terminate()
            raise StoreError(f"{self._address} is closed")
        return self._db

    async def _connect(self) -> Connection:
        lease = self._address.lease
        settings = {
            "application_name": f"reactor {self._node}".strip(),
            "search_path": f'"{self._address.schema}"',
            "jit": "off",
            # Queues are empty whenever they are analysed, and a plan made then would scan them when they are full.
            **{f"enable_{way}": "off" for way in ("seqscan", "bitmapscan", "hashjoin", "mergejoin")},
            # A replica that freezes within a transaction must not keep its row locks.
            "idle_in_transaction_session_timeout": f"{lease * 500:.0f}",
        }
        try:
            db: Connection = await asyncpg.connect(
                self._address.dsn,
                server_settings=settings,
                timeout=10,
                command_timeout=max(60, 4 * lease),
                statement_cache_size=512,
            )
        except (ValueError, IndexError, OverflowError, asyncpg.DataError) as error:
            raise asyncpg.InterfaceError(f"check its host, port and parameters ({error})") from None
        await db.set_type_codec("numeric", encoder=str, decoder=json.loads, schema="pg_catalog")
        return db

    async def _migrate(self, db: Connection) -> None:
        """Set the store up, or migrate it. Of replicas that start together, all but the first find nothing to do."""
        if self._read_only:
            if await self._version(db):
                await self._refuse_older_replicas(db)
            raise Outdated(f"{self._address} is not set up, or not up to date. Start the reactor once.")
        async with db.transaction():
            await db.execute("SELECT pg_advisory_xact_lock(hashtext('agent-reactor'))")
            if version := await self._version(db):
                await db.execute("LOCK nodes")  # so that no replica joins until we have committed
                await self._refuse_older_replicas(db)
            else:
                schema = self._address.schema
                if not await db.fetchval("SELECT 1 FROM pg_namespace WHERE nspname = $1", schema):
                    await db.execute(f'CREATE SCHEMA "{schema}"')
                await db.execute("CREATE TABLE format AS SELECT 0 AS version")
            await migrate(_Transaction(db, self._address.schema), version, "postgres")
            await db.execute("UPDATE format SET version = $1", present_format())

    async def _refuse_older_replicas(self, db: Connection) -> None:
        if count := await db.fetchval(_sql(Q.OLDER_REPLICAS), oldest_that_may_run()):
            raise StoreError(
                f"{self._address} must be upgraded to format {present_format()}, but it is in use by "
                f"{counted(count, 'replica')} of an older agent-reactor. Stop every older replica, then start "
                "this one again. One that has crashed counts until its lease ends, by default in 30 s. "
                "The store was not changed."
            )

    async def _version(self, db: Connection) -> int:
        exists = "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = 'format'"
        is_set_up = await db.fetchval(exists, self._address.schema)
        version: int = await db.fetchval("SELECT version FROM format") if is_set_up else 0
        refuse_newer(version, str(self._address))
        return version

    async def close(self) -> None:
        db, self._db, self._closed = self._db, None, True
        if self._reader:
            await self._reader.close()
        if db:
            with anyio.move_on_after(2, shield=True), suppress(*_LOST):
                await db.close()
            db.terminate()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        with self._explained():
            db = await self._begin()
            try:
                transaction = _Transaction(db, self._address.schema)
                yield transaction
                await transaction.flush()
                if marked := transaction.wrote and bool(self._node):
                    self._commits += 1
                    await db.execute(_sql(Q.MARK_COMMIT), self._node, self._commits)
            except BaseException:
                await _roll_back(db)
                raise
            try:
                await db.execute("COMMIT")
            except _LOST:
                db.terminate()
                if not (marked and await self._did_commit()):
                    raise

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Transaction]:
        if self._closed:
            raise StoreError(f"{self._address} is closed")
        self._reader = self._reader or PostgresStore(self._address, read_only=True)
        async with self._reading, self._reader.transaction() as tx:
            yield tx

    async def _begin(self) -> Connection:
        level = "REPEATABLE READ READ ONLY" if self._read_only else "READ COMMITTED"
        db, begin = await self.connection(), f"BEGIN ISOLATION LEVEL {level}"
        try:
            await db.execute(begin)
        except _LOST:  # it was cut while idle
            db.terminate()
            await (db := await self.connection()).execute(begin)
        return db

    async def _did_commit(self) -> bool:
        """Find out whether a COMMIT whose answer was lost took effect. A guess could strand a wake, or run it twice."""
        with anyio.move_on_after(self._address.lease):
            while True:
                with suppress(*_LOST):
                    db = await self.connection()
                    if (last := await db.fetchval(_sql(Q.LAST_COMMIT), self._node)) is None:
                        break
                    return bool(last == self._commits)
                await anyio.sleep(0.2)
        self._forfeited = True  # so all our claims are given up, and recovered like those of a crash
        return False

    async def attend(
        self, hinted: Callable[[Sequence[str] | None], object], dropped: Callable[[], object]
    ) -> NoReturn:
        """Keep the lease on a connection of its own, since the writer's may wait for a frozen replica's lock."""

        def heard(connection: object, pid: int, channel: str, payload: object) -> None:
            with suppress(ValueError, TypeError):
                sender, *stages = json.loads(str(payload))
                if sender != self._node:
                    hinted(stages)

        while True:
            with suppress(*_LOST):  # the writer reports an outage
                db = await self._connect()
                try:
                    await db.add_listener(self._address.schema, heard)
                    hinted([Stage.UNPARK])  # the one stage that is not polled, so its hint must not be missed
                    while True:
                        await self._keep_house(db, dropped)
                        hinted(None)  # a hint can be lost, so every stage also looks now and then
                        await asyncio.sleep(self._address.lease / 4)
                finally:
                    db.terminate()
            await asyncio.sleep(min(1, self._address.lease / 4))

    async def _keep_house(self, db: Connection, dropped: Callable[[], object]) -> None:
        if self._forfeited:
            await self._bury(db, [self._node])
            self._forfeited = False
        if not await self._renew(db):
            log.warning("this replica was taken for dead, and its work was given to others; it joins again")
            dropped()
        if dead := [row[0] for row in await db.fetch(_sql(Q.DEAD_NODES), self._address.lease)]:
            with suppress(asyncpg.InsufficientPrivilegeError):
                await db.execute(_sql(Q.CUT_CONNECTIONS), [f"reactor {node}" for node in dead])
            await self._bury(db, dead)

    async def _renew(self, db: Connection) -> bool:
        """Returns whether we were still known. Leases go by the database's clock."""
        known = await db.fetchval(_sql(Q.RENEW_LEASE), self._node, self._address.lease, present_format())
        await db.execute(_sql(Q.START_COMMITS), self._node)
        return bool(known)

    async def _bury(self, db: Connection, nodes: list[str]) -> None:
        async with db.transaction():
            for node in nodes:
                await db.execute(_sql(Q.DROP_NODE), node)
            for query in ORPHANS:
                await db.execute(_sql(query))
            # To all, ourselves too: only the dead knew when to look again at what they had parked.
            await db.execute(_sql(Q.SEND_HINT), self._address.schema, json.dumps([None, Stage.UNPARK]))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _CONFLICTS as error:
            raise Conflict(str(error)) from error
        except _OUR_FAULT:
            raise
        except _LOST as error:
            cause = self._address.without_password(str(error) or type(error).__name__)
            raise StoreError(f"cannot use the store {self._address}: {cause}") from None


async def _roll_back(db: Connection) -> None:
    with anyio.move_on_after(5, shield=True), suppress(*_LOST):
        await db.execute("ROLLBACK")
        return
    db.terminate()
