"""Import times, in an interpreter that has loaded nothing else."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.work import Figures


def _timed(modules: str) -> Figures:
    code = f"import time; start = time.perf_counter(); import {modules}; print(time.perf_counter() - start)"
    # The first leaves the byte code compiled and the files cached.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    times = [float(subprocess.check_output([sys.executable, "-c", code], env=env)) for _ in range(2)]
    return {"ms": 1000 * times[-1]}


def ours(store: Path, size: int) -> Figures:
    return _timed("reactor")


def apscheduler(store: Path, size: int) -> Figures:
    return _timed("apscheduler.schedulers.asyncio, apscheduler.jobstores.sqlalchemy")
