"""Who holds a SQLite store."""

import fcntl
from contextlib import suppress
from pathlib import Path


def holder_of(store: str) -> str | None:
    """The lock decides, since a crash leaves the name behind. A starting daemon outwaits this brief look."""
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
