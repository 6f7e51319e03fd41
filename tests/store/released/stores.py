"""A store of either database, read and changed with plain SQL, and filled with what a release wrote."""

import shutil
import sqlite3
import subprocess
import uuid
from collections import Counter
from contextlib import closing
from pathlib import Path

from reactor.store import store_at
from tests import postgres

HERE = Path(__file__).parent
FORMATS = [1]


class Plain:
    """In its SQL, @ stands before the name of a table."""

    async def open(self):
        """Set it up or migrate it, and do nothing else."""
        await (store := store_at(self.location)).open()
        await store.close()

    def tables(self):
        return sorted({table for table, *_ in self.columns()} - {"format"})

    def whole(self):
        return self.format(), self.columns(), self.indexes(), self.rows()


class File(Plain):
    def __init__(self, path):
        self.location = path

    def load(self, name):
        self.location.parent.mkdir(0o700, exist_ok=True)
        shutil.copy(HERE / f"{name}.db", self.location).chmod(0o600)
        return self

    def sql(self, query):
        with closing(sqlite3.connect(self.location)) as db, db:
            return db.execute(query.replace("@", "")).fetchall()

    def rows(self):
        return {table: Counter(self.sql(f"SELECT * FROM {table}")) for table in self.tables()}

    def format(self):
        return self.sql("PRAGMA user_version")[0][0]

    def columns(self):
        return self.sql(
            "SELECT t.name, c.* FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' ORDER BY t.name, c.cid"
        )

    def indexes(self):
        return self.sql("SELECT name, tbl_name, sql FROM sqlite_master WHERE type = 'index' ORDER BY name")


class Schema(Plain):
    def __init__(self, server):
        self.server, self.name = server, f"t{uuid.uuid4().hex}"
        self.location = f"{server.url}?schema={self.name}"

    def load(self, name):
        rename = f"ALTER SCHEMA released RENAME TO {self.name}"
        options = ["-X", "-1", "-v", "ON_ERROR_STOP=1", "-c", r"\encoding UTF8", "-f", HERE / f"{name}.sql"]
        subprocess.check_output([postgres.programs() / "psql", *options, "-c", rename, self.server.url])
        return self

    def sql(self, query):
        return [tuple(row) for row in self.server.execute(query.replace("@", f"{self.name}."))]

    def rows(self):
        each = [f"SELECT '{table}', array_agg(t::text) FROM @{table} t" for table in self.tables()]
        return {table: Counter(rows) for table, rows in self.sql(" UNION ALL ".join(each))}

    def format(self):
        return self.sql("SELECT version FROM @format")[0][0]

    def columns(self):
        return self._described(
            "SELECT table_name, column_name, data_type, collation_name, is_nullable, column_default "
            f"FROM information_schema.columns WHERE table_schema = '{self.name}' ORDER BY 1, ordinal_position"
        )

    def indexes(self):
        return self._described(f"SELECT indexdef FROM pg_indexes WHERE schemaname = '{self.name}' ORDER BY 1")

    def _described(self, query):
        return [[cell and cell.replace(f"{self.name}.", "") for cell in row] for row in self.sql(query)]
