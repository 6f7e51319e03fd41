"""Who is running on a store."""

import fcntl
from contextlib import suppress
from pathlib import Path

from reactor.protocols import Transaction
from reactor.reports.narrate import counted
from reactor.store import is_url


def holder_of(store: str) -> str | None:
    """The lock decides, since a crash leaves the name behind. A starting daemon outwaits this brief look."""
    if is_url(store):
        return None
    path = Path(store).expanduser().resolve()
    try:
        with open(f"{path}.lock", "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        with suppress(OSError):
            if name := Path(f"{path}.holder").read_text("utf-8", "replace"):
                return name
        return "another process"
    except OSError:
        pass
    return None


async def replicas(tx: Transaction) -> str | None:
    """Of a shared store."""
    return counted(count, "replica") if (count := await tx.value("count_replicas")) else None
