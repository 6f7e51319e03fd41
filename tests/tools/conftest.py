import shutil
import subprocess
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from reactor import ActionClass
from reactor.model.records import Guarded
from reactor.tools import permissions
from reactor.tools.base import Binding


@pytest.fixture
def offered():
    """A toolset's tools by name, as a wake of that class gets them."""

    @asynccontextmanager
    async def offered(toolset, action=ActionClass.READ):
        binding = Binding("home", None, SimpleNamespace(post=lambda *_: None), action, Guarded())
        async with permissions.allowed([toolset], binding) as tools:
            yield {name: permissions.offer(tool, binding) for name, tool in tools.items()}

    return offered


@pytest.fixture(scope="session")
def bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if refusal := subprocess.run(trial, capture_output=True, text=True).stderr:
        pytest.skip(f"bubblewrap does not work here: {refusal}")
