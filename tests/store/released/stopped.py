"""An invented household in which each agent is stopped in another way."""

from pathlib import Path

from reactor import Agent, CalendarTools, Cron, Event, Policy, Reactor
from reactor.testing import FakeClock
from reactor.triggers import Heartbeat
from tests.support import DAY, HOUR, Inbox, at

START, END = at("12:00"), at("17:30")
SENT, SET_ASIDE = "The parcel has come.\n" + "It is heavy. " * 20, "A robin nests"
HEARTBEAT = """\
## Disk (every 2 hours)
- Check the free space.

## Plants (every 2 hours)
- Check the soil.

## heartbeat (every hour)
- It has the name of the trigger that declares it.
"""
BROKEN = {
    "cooling": {"task"},
    "tripped": {"task"},
    "overruled": {"task"},
    "trial": {"task"},
    "trial_paused": {"task"},
    "trial_events": {"bell"},
    "twins_tripped": {"bell"},
    "failing": {"task"},
    "all_failing": {"task", "bell"},
    "beat": {"heartbeat"},
}


def task(hours="*", name="task"):
    return Cron(name, "Look", f"0 {hours} * * *")


class Stopped:
    """It keeps its HEARTBEAT.md in the current folder."""

    def __init__(self, clock, broken=()):
        self.clock, self.broken, self.wakes, self.phone = clock, dict(broken), [], Inbox(name="phone")

    async def think(self, wake):
        self.wakes.append(wake)
        if wake.name in self.broken.get(wake.agent, ()):
            raise ValueError("broken")
        if wake.name == "emit" and wake.tools:
            await {tool.__name__: tool for tool in wake.tools}[wake.events[0].text](name="task")

    def woken(self, agent):
        return sorted(f"{wake.now:%H:%M} {wake.name}" for wake in self.wakes if wake.agent == agent)

    def reactor(self, store):
        async def bell():
            for time in ("13:10", "14:10", "15:10", "18:10"):
                if at(time) > self.clock.now():
                    await self.clock.sleep(at(time) - self.clock.now())
                    yield Event(f"Rang at {time}")
            await self.clock.sleep(365 * DAY)

        def agent(name, *triggers, **options):
            return Agent(name, self.think, triggers=triggers, **options)

        Path("HEARTBEAT.md").write_text(HEARTBEAT, "utf-8")
        agents = [
            agent("by_person", task()),
            agent("by_agent", task(), tools=[CalendarTools()]),
            agent("cooling", task(), cool_down="210m"),
            agent("tripped", task()),
            agent("overruled", task(), cool_down="210m"),
            agent("trial", task("13-15,19,20"), cool_down="1h"),
            agent("trial_paused", task("13-15,19,20"), cool_down="1h", tools=[CalendarTools()]),
            agent("trial_events", bell, cool_down="1h"),
            agent("deaf", bell),
            agent("asleep", task()),
            agent("twins", bell, task(name="bell")),
            agent("twins_tripped", bell, task("19,20", name="bell")),
            agent("failing", task("16-23")),
            agent("all_failing", bell, task()),
            agent("beat", Heartbeat("HEARTBEAT.md")),
            Agent("door"),
        ]
        policy = Policy(max_per_day=None, quiet_hours=None, min_gap=None)
        return Reactor(
            *agents,
            store=store,
            tz="Europe/Rome",
            clock=self.clock,
            sinks=[self.phone],
            policy=policy,
            grace=0,
        )


async def live(store):
    clock = FakeClock(START, patience=30)
    async with Stopped(clock, BROKEN).reactor(store) as app:
        await app.idle()
        await app.pause_schedule("task", agent="by_person")
        await app.emit("by_agent", "calendar_pause", action="write_local")
        await app.disable("bell", agent="deaf")
        await app.disable("asleep")
        await app.emit("asleep", "Wake up")
        await app.disable("bell", agent="twins")
        await app.pause_schedule("disk", agent="beat")
        await clock.advance(5 * HOUR)
        await app.pause_schedule("task", agent="overruled")
        await app.emit("trial_paused", "calendar_pause", action="write_local")
        await app.emit("door", SENT)
        await app.emit("door", SET_ASIDE, urgency=2)
        await clock.advance(END - clock.now())
