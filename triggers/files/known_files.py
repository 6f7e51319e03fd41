"""What one agent has been told about a folder, kept in step with the store."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from reactor.agents.trigger import Context
from reactor.model.records import Event
from reactor.triggers.files.scan import ROOT, Scan, Stamp
from reactor.triggers.files.selection import Selection
from reactor.triggers.files.settling import Changes, baseline

# No relative name starts with a slash, so these keys are free.
_SCOPE, _MOUNTS = "/scope", "/mounts"
_BATCH = 500


class KnownFiles:
    def __init__(self, context: Context, root: Path, stored: dict[str, Any]) -> None:
        self._context, self._root = context, root
        self._scope: list[Any] = stored.pop(_SCOPE, [None])
        mounts = stored.pop(_MOUNTS, [])
        self.mounts: list[str] = mounts if self._scope[0] == str(root) else []
        self.stamps: dict[str, Stamp] = {name: (size, time) for name, (size, time, *_) in stored.items()}
        self.digests: dict[str, str] = {name: row[2] for name, row in stored.items() if len(row) > 2}
        """Of each file's content at its stamp, once that has been read."""

    async def adopt(self, found: Scan, selection: Selection) -> bool:
        """Take a baseline of whatever was not watched before. False if that has to wait for the root."""
        scope, mounts = [str(self._root), *selection.settings], sorted(found.mounts)
        same_root = scope[0] == self._scope[0]
        if ROOT in found.unreadable and (same_root or not found.missing):
            return scope == self._scope
        silent: Changes = {}
        if scope != self._scope:
            old = Selection(*self._scope[1:]) if same_root else None
            silent = baseline(self.stamps, found, old, selection)
        if (scope, mounts) != (self._scope, self.mounts):
            await self._context.emit(remember={**silent, _SCOPE: scope, _MOUNTS: mounts})
            self._scope, self.mounts = scope, mounts
            self._note(silent)
        return True

    def may_be_same(self, name: str, stamp: Stamp | None) -> bool:
        """Whether only a look at the content can tell if the file has changed."""
        return stamp is not None and bool(self.digests.get(name)) and stamp[0] == self.stamps[name][0]

    async def update(self, changes: Changes, digests: Mapping[str, str], kinds: Collection[str]) -> None:
        """Store files' new state, and announce those whose content may differ.

        Each event is in one commit with its file's state, so that a crash loses and repeats nothing.
        """
        names = sorted(changes)
        for start in range(0, len(names), _BATCH):
            batch = {name: changes[name] for name in names[start : start + _BATCH]}
            news = (name for name in batch if not self._is_same(name, batch[name], digests.get(name)))
            events = (self._event(name, batch[name]) for name in news)
            wanted = [event for event in events if event.data["change"] in kinds]
            read = {name: digests[name] for name in batch if name in digests}
            rows = {
                name: (*stamp, read[name]) if stamp and name in read else stamp
                for name, stamp in batch.items()
            }
            await self._context.emit(*wanted, remember=rows)
            self._note(batch)
            self.digests |= read

    def _is_same(self, name: str, stamp: Stamp | None, digest: str | None) -> bool:
        return stamp == self.stamps.get(name) or (bool(digest) and digest == self.digests.get(name))

    def _event(self, name: str, stamp: Stamp | None) -> Event:
        if stamp is None:
            change, size = "deleted", None
        else:
            change = "modified" if name in self.stamps else "added"
            size = stamp[0]
        data = {"path": str(self._root / name), "change": change, "size": size}
        return Event(f"File {change}: {data['path']}", data=data, untrusted=True)

    def _note(self, changes: Changes) -> None:
        for name, stamp in changes.items():
            self.digests.pop(name, None)
            if stamp is None:
                del self.stamps[name]
            else:
                self.stamps[name] = stamp
