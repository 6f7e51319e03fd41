"""A program that has a triggers.py and a sinks.py of its own, and uses the installed package."""

import asyncio
import importlib
import json
import pkgutil
import sys
from pathlib import Path

import reactor
from reactor import Agent, Policy, Reactor
from reactor.sinks import File
from reactor.triggers import Heartbeat

assert Path(reactor.__file__).is_relative_to(sys.prefix), f"not the installed package: {reactor.__file__}"
for name in ("triggers", "sinks"):
    assert importlib.import_module(name).OWNER == "host"
NEED_AN_EXTRA = {
    "reactor.kernel.spans",
    "reactor.mcp_server",
    "reactor.store.connection",
    "reactor.store.copy",
    "reactor.store.postgres",
}
for module in pkgutil.walk_packages(reactor.__path__, "reactor."):
    if module.name not in NEED_AN_EXTRA:
        importlib.import_module(module.name)


def think(wake):
    return "Nothing new." if wake.name == "post" else "Disk full!"


Path("TASKS.md").write_text("## Post (every 2 hours)\nLook for post.\n\n## Disk (every 3 hours)\nCheck it.\n")
agent = Agent("host", think, triggers=[Heartbeat("TASKS.md")])
app = Reactor(agent, store="host.db", sinks=[File("host.jsonl")], policy=Policy(quiet_hours=None))
report = asyncio.run(app.tick())
print(report)
assert (report.fired, report.silences, report.delivered) == (2, 1, 1)
assert json.loads(Path("host.jsonl").read_text())["text"] == "Disk full!"
