"""One writing process per SQLite file. The kernel drops the lock with the process, so it is never stale."""

import fcntl
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

import anyio

from reactor.errors import StoreBusy

# A command that writes for a moment should not make a starting daemon fail.
_PATIENCE = 1.0


class StoreLock:
    def __init__(self, store: Path) -> None:
        import filelock  # it is slow to import

        self._store = store
        self._holder = _holder_file(store)
        self._lock = filelock.FileLock(_lock_file(store), mode=0o600, thread_local=False)

    async def acquire(self) -> None:
        with anyio.move_on_after(_PATIENCE):
            while not self._try():
                await anyio.sleep(0.05)
            return
        holder = _holder_name(self._store)
        raise StoreBusy(f"{self._store} is in use by {holder}. Stop it first, or use another store.")

    def _try(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except TimeoutError:
            return False
        with suppress(OSError):  # the name is a courtesy; a full disk must not stop the start
            self._holder.touch(0o600)
            program = Path(sys.argv[0] if sys.argv else "python").name
            self._holder.write_text(f"process {os.getpid()} ({program}) on {socket.gethostname()}", "utf-8")
        return True

    def release(self) -> None:
        if self._lock.is_locked:
            with suppress(OSError):
                self._holder.unlink()
            self._lock.release()


def holder(store: Path) -> str | None:
    """The lock decides, since a crash leaves the name behind. A starting daemon outwaits this brief look."""
    try:
        with _lock_file(store).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return _holder_name(store)
    except OSError:
        pass
    return None


def _holder_name(store: Path) -> str:
    with suppress(OSError):
        if name := _holder_file(store).read_text("utf-8", "replace"):
            return name
    return "another process"


def _lock_file(store: Path) -> Path:
    return Path(f"{store}.lock")


def _holder_file(store: Path) -> Path:
    return Path(f"{store}.holder")
