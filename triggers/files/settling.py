"""Decides what has changed, and whether it has come to rest."""

from collections.abc import Mapping

from reactor.triggers.files.scan import ROOT, Scan, Stamp
from reactor.triggers.files.selection import Selection

Changes = dict[str, Stamp | None]
"""What files have become. None is deleted."""

Pending = dict[str, tuple[Stamp | None, float]]
"""Changes that are not announced yet, each with the time at which it was first seen."""

_ROUNDING = 1e-5


def differences(known: Mapping[str, Stamp], found: Scan) -> Changes:
    changes: Changes = {name: stamp for name, stamp in found.files.items() if known.get(name) != stamp}
    gone = (name for name in known.keys() - found.files.keys() - found.held if not found.hides(name))
    # A root that was a single file can be deleted like any other.
    return changes | dict.fromkeys([ROOT] if found.missing and ROOT in known else gone)


def follow(pending: Pending, changes: Changes, now: float) -> Pending:
    """Give each change the time at which it was first seen. A file that has changed again waits anew."""
    followed = {name: (stamp, now) for name, stamp in changes.items()}
    for name, (stamp, since) in pending.items():
        if name in changes and changes[name] == stamp:
            followed[name] = stamp, min(now, since)
    return followed


def at_rest(pending: Pending, now: float, settle: float) -> Changes:
    return {name: stamp for name, (stamp, since) in pending.items() if now - since >= settle - _ROUNDING}


def old_enough(changes: Changes, now: float, settle: float) -> Changes:
    """The changes that a single look may announce, by file date. A future date is old, or the file would wait."""
    return {
        name: stamp for name, stamp in changes.items() if not stamp or abs(now - stamp[1] / 1e9) >= settle
    }


def baseline(known: Mapping[str, Stamp], found: Scan, old: Selection | None, new: Selection) -> Changes:
    """What to take in silently when the settings change. `old` is None if the folder itself is new to us."""

    def kept(name: str) -> bool:
        return old is not None and (name == ROOT or (old.takes(name) and new.takes(name)))

    dropped: Changes = {name: None for name in known if not kept(name)}
    return dropped | {name: stamp for name, stamp in found.files.items() if not kept(name)}
