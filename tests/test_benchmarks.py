import subprocess
import sys
from pathlib import Path

import pytest


def test_the_benchmarks_do_their_work_at_a_tiny_size():
    for peer in ("apscheduler", "sqlalchemy", "huey"):
        pytest.importorskip(peer, reason="the bench extra is not installed")
    argv = [sys.executable, "-m", "benchmarks", "due", "webhooks", "--runs", "1", "--scale", "0.002"]
    done = subprocess.run(argv, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = [line.split(" | ") for line in done.stdout.splitlines() if "≥" in line]
    assert [row[2] for row in rows] == [
        "APScheduler",
        "APScheduler, WAL",
        "huey, WAL",
        "huey, WAL, 4 workers",
        "bare aiohttp",
    ]
    assert "APScheduler, WAL: `journal_mode=WAL" in done.stdout
