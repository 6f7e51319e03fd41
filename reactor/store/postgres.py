"""The PostgreSQL store, which any number of replicas share. The database does the coordination."""

import asyncio
import json
import logging
import math
import re
import time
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
from reactor.store.connection import LOST, Connection, connect, session_name
from reactor.store.migrations import Outdated, migrate, oldest_that_may_run, present_format, refuse_newer
from reactor.store.orphans import ORPHANS
from reactor.store.protocol import Conflict, Transaction
from reactor.store.query_names import Q
from reactor.store.transaction import Batching
from reactor.text import counted

_CONFLICTS = (asyncpg.IntegrityConstraintViolationError, asyncpg.TransactionRollbackError)
# What is wrong with one request, and not with the store.
_OUR_FAULT = (asyncpg.DataError, asyncpg.ProgramLimitExceededError)
_BETWEEN_POLLS = 0.25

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
        self._pooled = False
        self._renewed_at = math.inf
        self._patient_until = 0.0
        """Until then, by the monotonic clock, no other node is taken for dead."""
        self._forfeited = False
        self._closed = False
        self._reading = asyncio.Lock()
        self._reader: PostgresStore | None = None

    async def open(self, node: str = "") -> None:
        self._node, self._closed = node, False
        try:
            with self._explained():
                db = await self.connection()
                while not await self._is_up_to_date(db):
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
        db = await connect(self._address, self._node, pooled=self._pooled)
        self._pooled = db.pooled
        return db

    async def _is_up_to_date(self, db: Connection) -> bool:
        async with db.atomic():
            version = await self._version(db)
            if self._read_only and 0 < version < present_format():
                await self._refuse_older_replicas(db)
        return version == present_format()

    async def _migrate(self, db: Connection) -> None:
        """Set the store up, or migrate it. Of replicas that start together, all but the first find nothing to do."""
        if self._read_only:
            raise Outdated(f"{self._address} is not set up, or not up to date. Start the reactor once.")
        async with db.atomic():
            await db.execute("SELECT pg_advisory_xact_lock(hashtext('agent-reactor'))")
            if version := await self._version(db):
                await db.execute("LOCK nodes")  # so that no replica joins until we have committed
                await self._refuse_older_replicas(db)
            else:
                schema = self._address.schema
                if not await db.fetchval("SELECT 1 FROM pg_namespace WHERE nspname = $1", schema):
                    await db.execute(f'CREATE SCHEMA "{schema}"')
                await db.execute("CREATE TABLE format AS SELECT 0 AS version")
            try:
                await migrate(_Transaction(db, self._address.schema), version, "postgres")
            except asyncpg.DuplicateTableError as error:
                fix = "Give the store a schema of its own, as with schema=reactor in its URL."
                raise StoreError(f"cannot set up the store {self._address}: {error}. {fix}") from None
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
            with anyio.move_on_after(2, shield=True), suppress(*LOST):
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
                await db.roll_back()
                raise
            try:
                await db.execute("COMMIT")
            except LOST:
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
        db = await self.connection()
        try:
            await db.begin(level)
        except LOST:  # it was cut while idle
            await (db := await self.connection()).begin(level)
        return db

    async def _did_commit(self) -> bool:
        """Find out whether a COMMIT whose answer was lost took effect. A guess could strand a wake, or run it twice."""
        with anyio.move_on_after(self._address.lease):
            while True:
                with suppress(*LOST):
                    db = await self.connection()
                    if not (last := await db.alone(_sql(Q.LAST_COMMIT), self._node)):
                        break
                    return bool(last[0][0] == self._commits)
                await anyio.sleep(0.2)
        self._forfeited = True  # so all our claims are given up, and recovered like those of a crash
        return False

    async def attend(
        self, hinted: Callable[[Sequence[str] | None], object], dropped: Callable[[], object]
    ) -> NoReturn:
        """Keep the lease on a connection of its own, since the writer's may wait for a frozen replica's lock."""

        def heard(payload: object) -> None:
            with suppress(ValueError, TypeError):
                sender, *stages = json.loads(str(payload))
                if sender != self._node:
                    hinted(stages)

        def rejoined() -> None:
            dropped()
            hinted([Stage.UNPARK])  # no hints are kept for a node that was taken for dead

        lease = self._address.lease
        while True:
            with suppress(*LOST):  # the writer reports an outage
                db = await self._connect()
                try:
                    if not db.pooled:
                        await db.add_listener(self._address.schema, lambda *notice: heard(notice[-1]))
                    hinted([Stage.UNPARK])  # the one stage that is not polled, so its hint must not be missed
                    while True:
                        await self._keep_house(db, rejoined)
                        hinted(None)  # a hint can be lost, so every stage also looks now and then
                        await self._take_hints(db, heard, until=time.monotonic() + lease / 4)
                finally:
                    db.terminate()
            await asyncio.sleep(min(1, lease / 4))

    async def _take_hints(self, db: Connection, heard: Callable[[str], None], *, until: float) -> None:
        """Wait for a time. Meanwhile a direct connection listens, and a pooled one polls."""
        while (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, _BETWEEN_POLLS) if db.pooled else left)
            if db.pooled:
                for (payload,) in await db.alone(_sql(Q.TAKE_HINTS), self._node):
                    heard(payload)

    async def _keep_house(self, db: Connection, dropped: Callable[[], object]) -> None:
        if self._forfeited:
            await self._bury(db, [self._node])
            self._forfeited = False
        if not await self._renew(db):
            log.warning("this replica was taken for dead, and its work was given to others; it joins again")
            dropped()
        await db.alone(_sql(Q.DROP_UNREAD_HINTS))
        if time.monotonic() < self._patient_until:
            return
        if dead := [row[0] for row in await db.alone(_sql(Q.DEAD_NODES), self._address.lease)]:
            direct = [session_name(node, pooled=False) for node in dead]
            pooled = [session_name(node, pooled=True) for node in dead]
            with suppress(asyncpg.InsufficientPrivilegeError):
                await db.alone(_sql(Q.CUT_CONNECTIONS), direct, pooled, self._address.lease / 2)
            await self._bury(db, dead)

    async def _renew(self, db: Connection) -> bool:
        """Returns whether we were still known. Leases go by the database's clock."""
        lease = self._address.lease
        [(known,)] = await db.alone(_sql(Q.RENEW_LEASE), self._node, lease, present_format(), db.pooled)
        await db.alone(_sql(Q.START_COMMITS), self._node)
        now = time.monotonic()
        if now - self._renewed_at > lease / 2:
            # What kept us away, such as a pooler's restart, may have kept the others away too.
            self._patient_until = now + lease
        self._renewed_at = now
        return bool(known)

    async def _bury(self, db: Connection, nodes: list[str]) -> None:
        async with db.atomic():
            for node in nodes:
                await db.execute(_sql(Q.DROP_NODE), node)
            for query in ORPHANS:
                await db.execute(_sql(query))
            # To all, ourselves too: only the dead knew when to look again at what they had parked.
            await db.execute(_sql(Q.SEND_HINT), json.dumps([None, Stage.UNPARK]), self._address.schema)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _CONFLICTS as error:
            raise Conflict(str(error)) from error
        except _OUR_FAULT:
            raise
        except LOST as error:
            cause = self._address.without_password(str(error) or type(error).__name__)
            raise StoreError(f"cannot use the store {self._address}: {cause}") from None
