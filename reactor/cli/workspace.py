"""A folder with a reactor.toml."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from reactor import Reactor
from reactor.cli import loader, settings
from reactor.cli.building import Builder, culprit
from reactor.errors import ConfigError, StoreError

FILE = "reactor.toml"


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
    _file: settings.Setting = field(repr=False)

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """Checks the whole file, but needs no secret and imports none of the workspace's code."""
        root = root_of(folder)
        file = settings.read(root / FILE)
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
        app._setup.guarded.hidden.add(self.root / loader.STATE)
        app._setup.guarded.read_only.add(self.root / FILE)
        return app
