"""A household on default settings, over weeks of fake time, with a seeded run of bad luck.

It uses only the public API, so it also runs against a release. Every text carries a tag such as [e12], by which
`household_promises` follows it from what was sent to what the engine read and the sinks received.
"""

import random
import re
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from anyio import to_thread

from reactor import (
    Agent,
    At,
    Budget,
    CalendarTools,
    Cron,
    EngineError,
    Every,
    Reactor,
    Recipient,
    Reply,
    SinkError,
    StoreError,
    tool,
)
from reactor.testing import FakeClock
from reactor.triggers import Heartbeat
from tests.support import DAY, HOUR, MINUTE, SECOND, at

TASKS = "- Is the cellar dry? [beat]\n\n## Backup (Saturdays 10:00)\nPlug in the backup disk. [weekly]\n"
DIARY = [f"[line{number}] " + "an appointment " * 5 for number in range(150)]
ENGINE_FAULTS = ["offline", "offline", "unpaid", "rambling", "slow"]
SINK_FAULTS = ["offline", "404", "choosy"]
MOODS = ["rewording", "always 5"]
BUDGET = 40
LENGTHS = [20 * SECOND, 5 * MINUTE, 100 * MINUTE, 9 * HOUR, 30 * HOUR]


def tags(text):
    return re.findall(r"\[(\w+)\]", text)


@dataclass
class Sent:
    kind: str
    """event, alarm, all-clear, one-off, reminder, deadline, expiring, flap, reading or plan."""
    tag: str
    at: datetime
    to: str = "default"
    topic: str | None = None
    until: datetime | None = None
    """Its deadline or expiry."""


@dataclass
class Record:
    """What happened, as those around the reactor saw it."""

    sent: list = field(default_factory=list)
    read: list = field(default_factory=list)
    """The time and the tags of each prompt that the engine got through."""
    helper: list = field(default_factory=list)
    """The time and the name of each wake of the agent that has a budget."""
    received: list = field(default_factory=list)
    """The time, the sink and the message."""
    states: list = field(default_factory=list)
    """The time of each change, and from then on the fault of each part that has one."""


class Sink:
    def __init__(self, home, name):
        self.home, self.name = home, name

    async def send(self, message):
        fault = self.home.faults.get(self.name)
        if fault == "offline":
            raise SinkError("no connection")
        if fault == "404" or (fault == "choosy" and "☠" in message.text):
            raise SinkError("refused", permanent=fault == "404")
        self.home.record.received.append((self.home.clock.now(), self.name, message))


class Household:
    def __init__(self, folder, seed):
        self.folder, self.dice, self.record = folder, random.Random(seed), Record()
        self.clock = FakeClock(at("08:00"), patience=30)
        self.faults, self.ends, self.garage, self.down = {}, {}, "garage", set()
        (folder / "HEARTBEAT.md").write_text(TASKS)

    def reactor(self):
        @tool(action="read")
        async def diary() -> str:
            return "\n".join(DIARY)

        briefing = Cron("briefing", "Read the diary. [briefing]", "30 7 * * *", context=["diary"])
        triggers = [Heartbeat(self.folder / "HEARTBEAT.md"), briefing, self.doorbell]
        tasks = [Every("printer", "Is the printer up?", "1h"), Cron("pills", "Remind me", "0 21 * * *")]
        helper = {"tools": [CalendarTools()], "budget": Budget(wakes_per_day=BUDGET), "recipient": "lodger"}
        return Reactor(
            Agent("home", self.think, triggers=triggers, tools=[diary]),
            Agent("sensors"),
            Agent("helper", self.help, triggers=tasks, **helper),
            Agent(self.garage, self.think, recipient="lodger"),
            recipients=[Recipient("lodger", sinks=[Sink(self, "lodger")])],
            sinks=[Sink(self, "phone"), Sink(self, "mail")],
            store=self.folder / "state.db",
            tz="Europe/Rome",
            clock=self.clock,
            grace=0,  # it is counted in real seconds
        )

    async def think(self, wake):
        fault = self.faults.get("engine")
        if fault == "offline":
            raise ConnectionError("network is unreachable")
        if fault == "unpaid":
            raise EngineError("HTTP 402")
        if fault == "slow":
            await self.clock.sleep(3 * MINUTE)
        # Not from the section on earlier messages, which may quote what was never read.
        asked = re.sub(r"(?s)\n# (?:Reported|Waiting|Only in).*?(?=\n# )", "", wake.prompt)
        self.record.read.append((self.clock.now(), tags(asked)))
        if fault == "rambling":
            return "Credit balance is too low"
        return Reply("Something has come up") if self.dice.random() < 0.02 else None

    async def help(self, wake):
        """An engine that has its moods, and that schedules far more than it should."""
        self.record.helper.append((self.clock.now(), wake.name))
        mood, tools = self.faults.get("mood"), {each.name: each for each in wake.tools}
        if wake.name == "printer" and mood == "rewording":
            words = [
                "The printer has been offline for {} hours",
                "No printing for {} hours",
                "Printer fault {}",
            ]
            text = self.dice.choice(words).format(wake.now.hour + 1)
            return f'{{"urgency": 3, "topic": "printer", "message": "{text}"}}'
        if wake.name == "printer" and mood:
            return Reply(f"Toner case {wake.now:%d%H}", urgency=5)
        if wake.name == "emit":
            await tools["calendar_add_cron"]("watch", "Look again", "*/20 * * * *")
        if wake.name == "emit" or wake.name.startswith("stretch"):
            name, when = f"stretch {len(self.record.helper)}", f"{wake.now + 10 * MINUTE:%Y-%m-%d %H:%M}"
            await tools["calendar_add_at"](name, "Stretch", when, action="write_local")
        return None

    async def doorbell(self):
        while "doorbell" not in self.faults:
            await self.clock.sleep(HOUR)
        raise OSError("unplugged")
        yield

    async def live(self, days):
        """Live through so many days of trouble, and then through the calm that must clear it all up."""
        end = self.clock.now() + days * DAY
        self.change()
        await self.start()
        try:
            while self.clock.now() < end:
                await self.dice.choices(*zip(*self.happenings(), strict=True))[0]()
                await self.wait(self.dice.choice([SECOND, MINUTE, 40 * MINUTE, 3 * HOUR, 6 * HOUR]))
            self.ends = dict.fromkeys(self.ends, self.clock.now())
            await self.wait(SECOND)
            await self.wait(9 * DAY)
        finally:
            await self.app.__aexit__(None, None, None)
        self.change()
        return self.record

    def happenings(self):
        return [
            (self.event, 6),
            (self.burst, 1),
            (self.alarm, 5),
            (self.all_clear, 3),
            (self.one_off, 2),
            (self.reminder, 2),
            (lambda: self.limited("deadline", "deadline", "sensors"), 2),
            (lambda: self.limited("expiring", "expires_at", self.dice.choice(["home", "sensors"])), 2),
            (self.flapping_alarm, 0.7),
            (self.flapping_source, 0.5),
            (lambda: self.send("plan", "helper", "Keep an eye on things", action="write_local"), 0.7),
            (lambda: self.fail("mood", self.dice.choice(MOODS), LENGTHS[3:]), 1.5),
            (lambda: self.fail("engine", self.dice.choice(ENGINE_FAULTS), LENGTHS), 4),
            (
                lambda: self.fail(
                    self.dice.choice(["phone", "mail", "lodger"]), self.dice.choice(SINK_FAULTS), LENGTHS
                ),
                5,
            ),
            (lambda: self.fail("store", "gone", LENGTHS[:2]), 1),
            (lambda: self.fail("doorbell", "unplugged", [3 * HOUR, 14 * HOUR, 9 * DAY]), 0.5),
            (self.restart, 2),
        ]

    def change(self):
        self.record.states.append((self.clock.now(), dict(self.faults)))

    async def fail(self, part, fault, lengths):
        if part not in self.faults:
            self.faults[part], self.ends[part] = fault, self.clock.now() + self.dice.choice(lengths)
            if part == "store":
                await to_thread.run_sync(self.rename_table, "journal", "journal_gone")
            self.change()

    def rename_table(self, old, new):
        with closing(sqlite3.connect(self.folder / "state.db")) as db:
            db.execute(f"ALTER TABLE {old} RENAME TO {new}")

    async def wait(self, pause):
        """Let time pass, and end each fault at its time."""
        until = self.clock.now() + pause
        while (part := min(self.ends, key=self.ends.get, default=None)) and self.ends[part] <= until:
            await self.clock.advance(max(self.ends.pop(part) - self.clock.now(), timedelta(0)))
            del self.faults[part]
            if part == "store":
                await to_thread.run_sync(self.rename_table, "journal_gone", "journal")
            self.change()
        await self.clock.advance(until - self.clock.now())

    async def start(self):
        self.app = await self.reactor().__aenter__()

    async def restart(self):
        """Stop for a moment or a weekend. Meanwhile an alarm may come in, and an agent get another name."""
        if "store" in self.faults:
            return
        await self.clock.advance(timedelta(0))
        await self.app.__aexit__(None, None, None)
        self.faults["reactor"] = "stopped"
        self.change()
        await self.send("alarm", self.garage, "Smoke in the garage", urgency=5)
        await self.send("event", self.garage, "The gate was opened")
        if self.dice.random() < 0.5:
            self.garage = "shed" if self.garage == "garage" else "garage"
        self.clock.jump(self.dice.choice([MINUTE, MINUTE, 10 * HOUR, 60 * HOUR]))
        del self.faults["reactor"]
        self.change()
        await self.start()

    async def send(self, kind, agent, text, **details):
        tag, now = f"e{len(self.record.sent)}", self.clock.now()
        with suppress(StoreError):
            await self.app.emit(agent, f"{text} [{tag}]", **details)
            to = "lodger" if agent in (self.garage, "helper") else "default"
            until = details.get("deadline") or details.get("expires_at")
            self.record.sent.append(Sent(kind, tag, now, to, details.get("topic"), until))
            return True

    async def event(self):
        text, urgency = self.dice.choice(["A parcel", "A letter ☠", "Long. " * 2000]), self.dice.randint(2, 4)
        agent = "home" if len(text) > 100 else self.dice.choice(["home", "sensors", self.garage])
        # The review points to the rest of a long text, so only an engine can be seen to get to its end.
        if len(text) < 100 or not self.faults:
            await self.send("event", agent, text, urgency=urgency, topic=self.dice.choice([None, "post"]))
            await self.clock.advance(timedelta(0))

    async def burst(self):
        for number in range(60):
            await self.send("event", "home", f"Mail {number}: " + "lorem ipsum " * 15)

    async def alarm(self):
        for _ in range(self.dice.choice([1, 1, 2, 6])):
            topic, text = (
                self.dice.choice([None, "house", "site"]),
                self.dice.choice(["Smoke", "Water", "Gas"]),
            )
            if await self.send("alarm", self.dice.choice(["home", "sensors"]), text, urgency=5, topic=topic):
                self.down.add(topic)

    async def all_clear(self):
        if topics := sorted(self.down - {None}):
            topic = self.dice.choice(topics)
            if await self.send("all-clear", "home", "It is over", urgency=2, topic=topic, resolves=True):
                self.down.remove(topic)

    async def one_off(self):
        tag, due = f"e{len(self.record.sent)}", self.clock.now() + self.dice.choice([MINUTE, 5 * HOUR])
        with suppress(StoreError):
            await self.app.add_schedule(At(tag, f"Call the vet [{tag}]", due), agent="home")
            self.record.sent.append(Sent("one-off", tag, due))

    async def reminder(self):
        tag = f"e{len(self.record.sent)}"
        with suppress(StoreError):
            made = await self.app.remind(
                f"Take out the bread [{tag}]", self.dice.choice(["in 20 minutes", "23:30"])
            )
            self.record.sent.append(Sent("reminder", tag, made.at))

    async def limited(self, kind, limit, agent):
        until = self.clock.now() + self.dice.choice([20 * MINUTE, 2 * HOUR])
        await self.send(kind, agent, "The shop closes soon", **{limit: until})

    async def flapping_alarm(self):
        pause = self.dice.choice([2 * MINUTE, 15 * MINUTE])
        for number in range(self.dice.randint(20, 41)):
            state, details = ("up", {"resolves": True}) if number % 2 else ("down", {"urgency": 5})
            with suppress(StoreError):
                await self.app.emit("sensors", f"The router is {state}", topic="router", **details)
                self.record.sent.append(Sent("flap", state, self.clock.now()))
            await self.wait(pause)

    async def flapping_source(self):
        for _ in range(80):
            await self.send("reading", "home", "The VPN has changed", topic="vpn")
            await self.wait(3 * MINUTE)
