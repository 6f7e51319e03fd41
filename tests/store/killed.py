"""Opens a store, and kills itself on coming to a statement: python -m tests.store.killed STORE STATEMENT"""

import asyncio
import os
import signal
import sqlite3
import sys

import asyncpg

from reactor.store import store_at

location, fatal = sys.argv[1:]
connect = sqlite3.connect


def check(statement):
    if statement.startswith(fatal):
        os.kill(os.getpid(), signal.SIGKILL)


def traced(*args, **options):
    db = connect(*args, **options)
    db.set_trace_callback(check)
    return db


def checked(send):
    def method(db, statement, *args, **options):
        check(statement)
        return send(db, statement, *args, **options)

    return method


async def main():
    await (store := store_at(location)).open()
    await store.close()


sqlite3.connect = traced
asyncpg.Connection.execute = checked(asyncpg.Connection.execute)
asyncpg.Connection.executemany = checked(asyncpg.Connection.executemany)
asyncio.run(main())
