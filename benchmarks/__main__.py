"""Measure the reactor beside its peers, and print a Markdown table."""

import argparse
import json
import os
import platform
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import psutil

from benchmarks import rows, table, work
from benchmarks.table import Run
from benchmarks.work import Figures

_PEERS = ("apscheduler", "sqlalchemy", "huey")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(rows.ROWS)} (default: all)")
    parser.add_argument("--runs", type=int, help=f"default: 3, and 1 for {', '.join(sorted(rows.SLOW))}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size; the targets are for 1")
    parser.add_argument("--only-ours", action="store_true", help="leave the peers out")
    given = parser.parse_args()
    if unknown := [name for name in given.rows if name not in rows.ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(rows.ROWS)}")
    if not 0 < given.scale <= 10 or (given.runs is not None and given.runs < 1):
        parser.error("--scale must be above 0 and at most 10, and --runs at least 1")
    if not given.only_ours and not all(map(find_spec, _PEERS)):
        parser.error("the peers are missing: pip install -e '.[bench]', or give --only-ours")
    return given


def _in_fresh_process(run: Run) -> Figures:
    words, start = [run.workload, str(run.size), *run.options.split()], time.perf_counter()
    argv, root = [sys.executable, "-m", "benchmarks.one", *words], Path(__file__).parent.parent
    with subprocess.Popen(argv, stdout=subprocess.PIPE, cwd=root) as process:
        try:
            output, _ = process.communicate(timeout=2 * work.PATIENCE)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)  # so that it stops what it started
            sys.exit(f"{' '.join(words)} did not finish")
    if process.returncode:
        sys.exit(f"{' '.join(words)} failed")
    figures = dict(json.loads(output))
    shown = {name: round(value, 3) for name, value in figures.items() if isinstance(value, float)}
    print(f"  {' '.join(words)}: {shown} in {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return figures


def _interleaved(runs: list[Run], times: int) -> dict[Run, list[Figures]]:
    """Each round starts with the next contender, so that none always follows the same one."""
    results: dict[Run, list[Figures]] = {run: [] for run in runs}
    for number in range(times):
        first = number % len(runs)
        for run in runs[first:] + runs[:first]:
            results[run].append(_in_fresh_process(run))
    return results


def _disk() -> str:
    """The peers commit for each job and we for hundreds, so every ratio against them depends on this."""
    with tempfile.TemporaryFile(buffering=0) as file:
        times = timeit.repeat(lambda: (file.write(bytes(4096)), os.fsync(file)), number=1, repeat=200)
    return f"Appending 4 KiB with `fsync` takes {1000 * statistics.median(times):.2f} ms on this disk."


def _machine() -> str:
    info = Path("/proc/cpuinfo")
    models = [
        line for line in (info.read_text() if info.exists() else "").splitlines() if "model name" in line
    ]
    processor = models[0].partition(":")[2].strip() if models else platform.machine()
    libraries = [f"{name} {metadata.version(name)}" for name in ("aiohttp", *_PEERS) if find_spec(name)]
    return (
        f"{processor}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()} {platform.release()}, load {os.getloadavg()[0]:.1f} at the start. "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, {', '.join(libraries)}."
    )


def main() -> None:
    given, printed, counts = _arguments(), [table.HEAD], {}
    notes = [_machine(), _disk()]
    for name in given.rows or rows.ROWS:
        if name == "postgres":
            notes.append(
                f"{version}."
                if (version := work.postgres_version())
                else "Skipped: PostgreSQL or asyncpg is missing."
            )
            if not version:
                continue
        lines = list(rows.ROWS[name](lambda size: max(1, round(size * given.scale))))
        times = given.runs or (1 if name in rows.SLOW else 3)
        counts.setdefault(times, []).append(name)
        results = _interleaved(table.runs_of(lines, peers=not given.only_ours), times)
        printed += [table.render(line, results) for line in lines]
        notes += [
            f"{run.peer}: `{each[0]['sqlite']}`." for run, each in results.items() if "sqlite" in each[0]
        ]
    notes += [
        f"Median of {times} at scale {given.scale:g}: {', '.join(names)}." for times, names in counts.items()
    ]
    print(*dict.fromkeys(printed), "", *(f"- {note}" for note in dict.fromkeys(notes)), sep="\n")


if __name__ == "__main__":
    main()
