"""The invented household that the released stores were written by."""

from reactor import After, Agent, Cron, Every, Policy, Reactor, Reply, SinkError
from reactor.testing import FakeClock
from tests.support import HOUR, MINUTE, Inbox, at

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


async def live(store):
    clock, phone = FakeClock(START, patience=30), Inbox(name="phone")
    async with Household(clock).reactor(store, phone) as app:
        await app.emit("door", "Parcel at the door", topic="post", key="parcel-1", data={"kg": 2})
        await app.emit("door", "A robin nests", urgency=2)
        await clock.advance(HOUR)
        await app.rate(phone.messages[0].id, "useful")
        await app.miss("Nobody said that the milk was off")
        await app.mute("weather")
        await app.schedule_cron("ad-hoc", "Water the plants", "0 9 * * SAT", agent="door")
        await app.pause_schedule("ad-hoc")
        await app.emit("home", "Pay the baker", action="irreversible")
        await app.disable("shop")
        await app.emit("shop", "Delivery for the shop")
        await clock.advance(END - MINUTE - clock.now())
        await app.emit("door", "Held overnight")
        phone.faults.append(SinkError("offline", retry_after=3600))
        await app.emit("door", "Smoke in the kitchen", urgency=5)
        await clock.advance(MINUTE)
