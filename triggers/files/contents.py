"""Digests of files, which tell a new time from new content. Reading blocks, so it runs in a thread."""

import fcntl
import hashlib
import os
import stat
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reactor.triggers.files.scan import Stamp, identity_of, stamp_of

LARGEST_FILE = 2**28
LARGEST_TOTAL = 2**32
PORTION_BYTES, PORTION_FILES = 2**26, 5000
"""One look stops reading at either, so that a big folder does not hold up news."""

UNREADABLE = ""
"""The digest of a file that cannot be read. It is tried again when the file changes."""

_CHUNK = 2**20
_IN_THE_CLOUD = 0x40000000  # SF_DATALESS on macOS, where reading would download the file


@dataclass
class Portion:
    digests: dict[str, str]
    """A file that has changed since its stamp was taken is left out."""
    more: bool
    """There is more to read, and this portion got somewhere."""


def read(root: Path, files: Mapping[str, Stamp]) -> Portion:
    """Take the digests of the first of these files, up to a portion."""
    digests: dict[str, str] = {}
    spent, ours = 0, _open_for_writing()
    for number, (name, stamp) in enumerate(files.items()):
        if number >= PORTION_FILES or spent >= PORTION_BYTES:
            return Portion(digests, more=bool(digests))
        spent += stamp[0]
        try:
            if (digest := _digest(root / name, stamp, ours)) is not None:
                digests[name] = digest
        except FileNotFoundError:
            continue
        except OSError:
            digests[name] = UNREADABLE
    return Portion(digests, more=False)


def affordable(files: Mapping[str, Stamp]) -> list[str]:
    """Name the files that are worth a digest, the smallest first."""
    names, total = [], 0
    for name in sorted(files, key=files.__getitem__):
        total += files[name][0]
        if files[name][0] > LARGEST_FILE or total > LARGEST_TOTAL:
            break
        names.append(name)
    return names


def _digest(path: Path, stamp: Stamp, ours: Container[tuple[int, int]]) -> str | None:
    status = path.stat()
    if not _is_as_seen(status, stamp):
        return None
    if identity_of(status) in ours or getattr(status, "st_flags", 0) & _IN_THE_CLOUD:
        return UNREADABLE
    # A pipe may have taken its place by now, and opening that would wait for a writer.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        if not _is_as_seen(os.fstat(descriptor), stamp):
            return None
        digest, left = hashlib.sha256(), status.st_size
        while left and (chunk := os.read(descriptor, min(left, _CHUNK))):
            digest.update(chunk)
            left -= len(chunk)
        return digest.hexdigest()[:32] if _is_as_seen(os.fstat(descriptor), stamp) else None
    finally:
        os.close(descriptor)


def _is_as_seen(status: os.stat_result, stamp: Stamp) -> bool:
    return stat.S_ISREG(status.st_mode) and stamp_of(status) == stamp


def _open_for_writing() -> set[tuple[int, int]]:
    """Identify the files that this process is writing. Closing one, such as the store, would drop its locks."""
    found = set()
    with suppress(OSError):
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # it has been closed since
                if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY:
                    found.add(identity_of(os.fstat(descriptor)))
    return found
