"""A PostgreSQL server and a PgBouncer of the tests' own, on loopback."""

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

from tests.cli.harness import Background

MISSING = "PostgreSQL is not installed (its initdb was not found)"
NO_BOUNCER = "PgBouncer is not installed"
# Both refuse to run as root.
_AS = {"user": pwd.getpwnam("nobody").pw_uid} if os.geteuid() == 0 else {}


def programs():
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


def bouncer_program():
    return shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")


def _folder():
    folder = Path(tempfile.mkdtemp(prefix="reactor-pg-"))
    os.chown(folder, _AS.get("user", -1), -1)
    return folder


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Bouncer:
    """PgBouncer before a server. Whatever is not given here keeps its default."""

    def __init__(self, server, mode, *settings):
        self.folder, self.port = _folder(), _free_port()
        self.url = f"postgresql://reactor@127.0.0.1:{self.port}/postgres"
        (self.folder / "users").write_text('"reactor" ""\n')
        lines = [
            "[databases]",
            f"postgres = host=127.0.0.1 port={server.port}",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = trust",
            "auth_file = users",
            f"pool_mode = {mode}",
            *settings,
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        self.start()

    def start(self):
        argv = [bouncer_program(), "pgbouncer.ini"]
        self._running = Background(argv, self.folder / "log", cwd=self.folder, **_AS)
        self._running.wait_for("process up")

    def stop(self):
        self._running.kill()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)


class Server:
    def __init__(self, *settings):
        self.folder, self.port = _folder(), _free_port()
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
        done = subprocess.run(argv, cwd=self.folder, capture_output=True, text=True, **_AS)
        assert done.returncode == 0, done.stdout + done.stderr
