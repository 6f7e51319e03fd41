"""Writes the stores of a release, for later versions to open: python -m tests.store.released

Run it when a new format is released, with the code of that release and with PostgreSQL installed. For each
scenario it writes a SQLite file and a PostgreSQL dump, such as format_2.db and format_2.sql. It never replaces
a file. Commit them, and add the number to FORMATS in stores.py.

To add a scenario to an older format, copy this folder into a checkout of that release and run it there. So
this script and the scenarios use only the public API.
"""

import asyncio
import re
import sqlite3
import subprocess
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from tests import postgres
from tests.store.released import household, stopped

HERE = Path(__file__).resolve().parent
SCENARIOS = {"format": household.live, "stopped": stopped.live}


def write_file(name, live):
    asyncio.run(live(f"{name}.db"))
    with closing(sqlite3.connect(f"{name}.db")) as db:
        [(number,)] = db.execute("PRAGMA user_version")
        if not (target := HERE / f"{name}_{number}.db").exists():
            db.execute("VACUUM INTO ?", [str(target)])
    return target


def dump(live, server):
    asyncio.run(live(f"{server.url}?schema=released"))
    options = ["--schema=released", "--inserts", "--no-owner", "--no-privileges"]
    text = subprocess.check_output([postgres.programs() / "pg_dump", *options, server.url], encoding="utf-8")
    server.execute("DROP SCHEMA released CASCADE")
    # Comments, settings and psql's own commands differ between versions of PostgreSQL.
    return re.sub(r"(?m)^(--.*|SET \w+ = .*;|SELECT pg_catalog.set_config.*|\\\w+ .*|)\n", "", text)


server = postgres.Server("fsync = off")
try:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, live in SCENARIOS.items():
            if not (target := write_file(name, live).with_suffix(".sql")).exists():
                target.write_text(dump(live, server), "utf-8")
finally:
    server.remove()
