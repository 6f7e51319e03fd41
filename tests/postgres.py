"""A PostgreSQL server of the tests' own, on loopback."""

import asyncio
import glob
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import asyncpg

MISSING = "PostgreSQL is not installed (its initdb was not found)"


def programs():
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Server:
    def __init__(self, *settings):
        self.folder = Path(tempfile.mkdtemp(prefix="reactor-pg-"))
        self._as = (
            {"user": pwd.getpwnam("nobody").pw_uid} if os.geteuid() == 0 else {}
        )  # it refuses to run as root
        if self._as:
            os.chown(self.folder, self._as["user"], -1)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://reactor@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "-U", "reactor", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        with (self.folder / "data/postgresql.conf").open("a") as file:
            lines = [
                f"port = {self.port}",
                "listen_addresses = '127.0.0.1'",
                "unix_socket_directories = ''",
                *settings,
            ]
            file.write("\n".join(lines) + "\n")
        self.start()

    def emptied(self):
        """The URL of a store with no rows. Keeping its tables is ten times quicker than making them."""
        tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'reactor' AND tablename <> 'format'"
        self.execute(
            f"DO $$ DECLARE t text; BEGIN FOR t IN {tables} LOOP EXECUTE 'DELETE FROM reactor.' || t; END LOOP; "
            "ALTER SEQUENCE IF EXISTS reactor.journal_line_seq RESTART; END $$"
        )
        return self.url

    def execute(self, sql):
        async def run():
            db = await asyncpg.connect(self.url)
            try:
                return await db.fetch(sql)
            finally:
                await db.close()

        with ThreadPoolExecutor(1) as elsewhere:  # the test may have a loop running
            return elsewhere.submit(asyncio.run, run()).result()

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log")

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def remove(self):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *args):
        argv = [programs() / program, "-D", self.folder / "data", *args]
        done = subprocess.run(argv, cwd=self.folder, capture_output=True, text=True, **self._as)
        assert done.returncode == 0, done.stdout + done.stderr
