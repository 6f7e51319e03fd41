"""The mixed load. Its producer, engines, tools and sinks tell a witness what they saw, apart from the store."""

import os
import random
import uuid
from contextlib import suppress
from dataclasses import replace

from reactor import Agent, Budget, ConfigError, Every, Reactor, Recipient, Reply, StoreError
from reactor.kernel.clock import SystemClock
from tests.support import NO_LEVERS

SOAK = os.environ.get("REACTOR_SOAK") == "1"
QUOTA, BUDGET = 3, 4
_EVENTS = [
    *[("home", {"action": action}) for action in ("read", "read", "write_local", "external_send")],
    ("home", {"urgency": 5}),
    ("home", {"urgency": 5, "action": "external_send"}),
    ("bank", {"action": "irreversible"}),
    ("chatty", {}),
    ("chatty", {}),
]


class World:
    """`beat` is the seconds between slots. `trouble` is awaited in each engine and sink, and may answer for it."""

    def __init__(self, store, witness, *, clock=None, beat=1, seed=0, **options):
        self.witness, self.clock, self.beat = witness, clock or SystemClock(), beat
        self.random, self.seed, self.offers = random.Random(seed), seed, 0
        self.trouble = None
        slots = [Every("look", "Look", f"{beat}s"), Every("post", "Post", f"{beat}s", action="external_send")]
        rationed = Recipient("rationed", sinks=[self], policy=replace(NO_LEVERS, max_per_day=QUOTA))
        self.app = Reactor(
            Agent("home", self.think, triggers=slots),
            Agent("bank", self.think, tools=[self.pay]),
            Agent("chatty", self.think, recipient=rationed),
            Agent(
                "frugal",
                self.think,
                triggers=[Every("peek", "Peek", f"{beat}s")],
                budget=Budget(wakes_per_day=BUDGET),
            ),
            **{"store": store, "tz": "UTC", "sinks": [self], "policy": NO_LEVERS, "clock": clock} | options,
        )

    def saw(self, what, **detail):
        self.witness({"saw": what, "by": self.seed, **detail})

    async def think(self, wake):
        keys = [event.key for event in wake.events if event.trigger == "emit"]
        slot, day = wake.slot and wake.slot.timestamp(), str(wake.now.date())
        self.saw(
            "wake",
            id=wake.id,
            agent=wake.agent,
            name=wake.name,
            slot=slot,
            action=wake.action,
            keys=keys,
            day=day,
        )
        try:
            if self.trouble and (rubbish := await self.trouble("engine")):
                return rubbish
        except StoreError:  # a passing fault, before any tool was used
            self.saw("stall", id=wake.id)
            raise
        if wake.agent == "bank" and keys:
            await wake.tools[0](bill=wake.id)
        await self._take_time()
        if wake.name == "look":
            return None
        text = f"Found <{wake.id} {uuid.uuid4().hex[:8]}> in " + " ".join(f"[{key}]" for key in keys)
        return Reply(text, urgency=self.random.choice((3, 4)))

    async def pay(self, bill: str) -> str:
        self.saw("payment", bill=bill)
        await self._take_time()
        return "paid"

    async def send(self, message):
        if self.trouble:
            await self.trouble("sink")
        day = str(message.at.date())
        self.saw(
            "message", id=message.id, to=message.recipient, kind=message.kind, text=message.text, day=day
        )
        await self._take_time()

    async def _take_time(self):
        if self.beat == 1:
            await self.clock.sleep(self.random.uniform(0, 0.03))

    async def offer(self):
        """One event. Now and then it is an old one again, of this producer or the one before."""
        self.offers += 1
        key = f"{self.seed}-{self.offers}"
        if self.random.random() < 0.15:
            key = f"{self.seed - self.random.randrange(2)}-{self.random.randint(1, self.offers)}"
        chance = random.Random(key)
        agent, options = chance.choice(_EVENTS)
        # The topics change, since the events of one that never rests would wait for up to an hour.
        topic = (
            None if "urgency" in options else f"topic {self.seed} {self.offers // 16} {chance.randrange(4)}"
        )
        try:
            id = await self.app.emit(agent, f"News [{key}]", key=key, topic=topic, **options)
        except StoreError as error:
            self.saw("refusal", key=key, error=str(error))
        else:
            self.saw("acceptance", key=key, id=id, alarm="urgency" in options)

    async def tend(self):
        """What the person does: approve, and switch on what the breaker has switched off."""
        with suppress(StoreError):
            for request in await self.app.approvals():
                self.saw("approval", id=request.id)
                with suppress(ConfigError):  # answered through another replica meanwhile
                    await self.app.approve(request.id)
            await self.app.enable()
