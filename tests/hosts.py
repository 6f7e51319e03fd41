"""A host of many people, with a dict for its database."""

from collections import defaultdict

import anyio

from reactor import Agent, Recipient
from reactor.app import instance_of
from tests.support import NO_LEVERS, Brain, Inbox


class Host:
    """An agent named "ann" or "ann-mail" works for ann. Every load builds new objects, as a real host would."""

    def __init__(self):
        self.agents, self.settings, self.loads, self.faults = {}, defaultdict(dict), [], {}
        self.inboxes, self.brains = defaultdict(Inbox), defaultdict(Brain)

    def recipient(self, name):
        return Recipient(name, **{"sinks": [self.inboxes[name]], "policy": NO_LEVERS} | self.settings[name])

    async def load(self, name):
        self.loads.append(name)
        if fault := self.faults.get(name):
            if isinstance(fault, Exception):
                raise fault
            await fault()
        if name not in self.agents:
            return None
        options = {"engine": self.brains[name], "recipient": self.recipient(name.partition("-")[0])}
        return Agent(name, **options | self.agents[name])

    async def sign_up(self, app, name, **options):
        self.agents[name] = options
        await app.reload(name)


def in_memory(app):
    """The agents, and the recipients other than the default one."""
    registry = instance_of(app).registry
    return sorted(registry.agents), sorted(registry.recipients.keys() - {"default"})


async def settled(*apps, until):
    """Wait for what one replica tells another, which no fake clock sees coming."""
    with anyio.fail_after(30):
        while True:
            for app in apps:
                await app.idle()
            if until():
                return
            await anyio.sleep(0.01)
