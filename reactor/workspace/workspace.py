"""A folder with a reactor.toml."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar
from zoneinfo import ZoneInfo

import anyio

from reactor import Reactor
from reactor.errors import ConfigError, StoreError
from reactor.store import is_url, store_at
from reactor.store.holder import holder_of
from reactor.store.protocol import Store, Transaction
from reactor.workspace import loader, toml_file
from reactor.workspace.builder import Builder, culprit

FILE = "reactor.toml"
T = TypeVar("T")
_LOOK_EVERY = 0.25


def root_of(folder: str | os.PathLike[str] | None) -> Path:
    return Path(os.path.realpath(os.path.expanduser(folder or ".")))


@dataclass(frozen=True)
class Workspace:
    root: Path
    store: str = field(repr=False)
    """A path, or a URL that may hold a password."""
    zone: ZoneInfo
    agents: tuple[str, ...]
    """Their names, in the file's order."""
    _file: toml_file.Setting = field(repr=False)

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """Checks the whole file, but needs no secret and imports none of the workspace's code."""
        root = root_of(folder)
        file = toml_file.read(root / FILE)
        agents, options = loader.assemble(file, Builder(root, live=False))
        try:
            Reactor(*agents, **options)
        except ConfigError as error:
            raise culprit(file, str(error)).error(str(error)) from None
        return cls(root, options["store"], ZoneInfo(options["tz"]), tuple(a.name for a in agents), file)

    @property
    def state(self) -> Path:
        """The owner's private folder, made on first use."""
        path = self.root / loader.STATE
        try:
            path.mkdir(0o700, exist_ok=True)
            if path.stat().st_mode & 0o077:
                path.chmod(0o700)
        except OSError as error:
            raise StoreError(f"cannot keep the state in {path}: {error.strerror}") from None
        return path

    def reactor(self, *, live: bool = True, **overrides: Any) -> Reactor:
        """`overrides` replace options of Reactor.

        With `live=False` it serves for reading and writing the store: it needs no secret and imports no
        python engine.
        """
        agents, options = loader.assemble(self._file, Builder(self.root, live=live))
        app = Reactor(*agents, **options | overrides)
        app._resources.guarded.hidden.add(self.root / loader.STATE)
        app._resources.guarded.read_only.add(self.root / FILE)
        return app


_LOOKS_AT_A_STARTING_DAEMON = 20


def has_store(workspace: Workspace) -> bool:
    return is_url(workspace.store) or os.path.exists(workspace.store)


async def read_store(workspace: Workspace, view: Callable[[Transaction], Awaitable[T]]) -> T:
    """Nothing stays open while we print or wait, or the daemon's write-ahead log could not be emptied."""
    store = await _opened(workspace)
    try:
        async with store.transaction() as tx:
            return await view(tx)
    finally:
        await store.close()


async def _opened(workspace: Workspace) -> Store:
    """A daemon that is starting may still be making or upgrading the store."""
    store = store_at(workspace.store, read_only=True)
    for _ in range(_LOOKS_AT_A_STARTING_DAEMON):
        with suppress(StoreError):
            await store.open()
            return store
        if not holder_of(workspace.store):
            break
        await anyio.sleep(_LOOK_EVERY)
    await store.open()
    return store
