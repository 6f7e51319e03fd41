"""One writing process per SQLite file. The kernel drops the lock with the process, so it is never stale."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

import anyio
import filelock

from reactor.errors import StoreBusy

# A command that writes for a moment should not make a starting daemon fail.
_PATIENCE = 1.0


class StoreLock:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._holder = store.with_name(store.name + ".holder")
        self._lock = filelock.FileLock(store.with_name(store.name + ".lock"), mode=0o600, thread_local=False)

    async def acquire(self) -> None:
        with anyio.move_on_after(_PATIENCE):
            while not self._try():
                await anyio.sleep(0.05)
            return
        holder = "another process"
        with suppress(OSError):
            holder = self._holder.read_text("utf-8", "replace") or holder
        raise StoreBusy(f"{self._store} is in use by {holder}. Stop it first, or use another store.")

    def _try(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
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
