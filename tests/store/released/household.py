"""The invented household that the released stores were written by."""

from reactor import After, Agent, Cron, Every, Policy, Reactor, Reply
from tests.support import at

START, END = at("12:00"), at("23:00")


def pay(amount: int) -> str:
    return f"Paid {amount}."


class Household:
    def __init__(self, clock):
        self.clock, self.wakes = clock, []

    async def think(self, wake):
        self.wakes.append(wake)
        wake.usage.tokens_in = 100
        if wake.name == "emit":
            await wake.tools[0](40)
        return Reply(wake.events[0].data["result"], urgency=5) if wake.name == "approval" else None

    def reactor(self, store, sink):
        triggers = [
            Every("disk", "Check the disk", "5h"),
            Cron("morning", "Plan the day", "0 7 * * *", misfire_grace="1h", retry=2),
            After("shopping", "Write the list", after="morning"),
        ]
        agents = Agent("home", self.think, triggers=triggers, tools=[pay]), Agent("door"), Agent("shop")
        return Reactor(
            *agents, store=store, tz="Europe/Rome", clock=self.clock, sinks=[sink], policy=Policy(), grace=0
        )
