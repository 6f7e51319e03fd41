import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.faults.promises import Store
from tests.faults.world import SOAK


class Fleet:
    """The processes that a test starts, and all that they have seen."""

    def __init__(self, folder):
        self.seen, self.processes, self._readers, self._log = [], [], [], folder / "stderr"

    def start(self, store):
        seed, (ours, theirs) = len(self.processes) + 1, os.pipe()
        argv = [sys.executable, "-m", "tests.faults.replica", str(store.location), str(seed), str(theirs)]
        with self._log.open("a") as log:
            process = subprocess.Popen(argv, cwd=Path(__file__).parents[2], pass_fds=[theirs], stderr=log)
        os.close(theirs)
        process.seed = seed
        self.processes.append(process)
        self._readers.append(threading.Thread(target=self._read, args=[ours]))
        self._readers[-1].start()
        return process

    def _read(self, pipe):
        with open(pipe, "rb") as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    self.seen.append(json.loads(line))

    def until(self, condition, explain=str):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, f"{explain()}\n{self._log.read_text()[-3000:]}"
            time.sleep(0.005)

    def sees(self, process, what, times=1, since=None):
        since = len(self.seen) if since is None else since

        def enough():
            assert process.poll() is None, self._log.read_text()[-3000:]
            return (
                sum((each["by"], each["saw"]) == (process.seed, what) for each in self.seen[since:]) >= times
            )

        self.until(enough, lambda: f"process {process.seed} saw no {what}")

    def recover(self, store, *processes):
        """These very processes take events again, finish all that is open, and stop cleanly."""
        for process in processes:
            self.sees(process, "acceptance", 5)
        for process in processes:
            process.send_signal(signal.SIGUSR1)
        now = time.time()
        self.until(lambda: time.sleep(0.1) or not store.unfinished(now), lambda: store.unfinished(now))
        for process in processes:
            process.terminate()
        assert [process.wait(60) for process in processes] == [0] * len(processes), self._log.read_text()
        self.close()
        assert "Traceback" not in self._log.read_text(), self._log.read_text()[:6000]

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        for reader in self._readers:
            reader.join()


@pytest.fixture
def fleet(tmp_path):
    fleet = Fleet(tmp_path)
    yield fleet
    fleet.close()


@pytest.fixture
def file(tmp_path):
    return Store(tmp_path / "state.db")


@pytest.fixture
def report(request, capsys):
    """A soak prints its figures."""

    def show(figures, **more):
        if SOAK:
            with capsys.disabled():
                print(f"\n{request.node.name}: {dict(figures) | more}")

    return show
