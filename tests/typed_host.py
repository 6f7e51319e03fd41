"""A host that `mypy --strict` must accept. It is checked, not run.

Each `type: ignore` marks a mistake that mypy must find: under --strict, a needless one is an error.
"""

from collections.abc import AsyncGenerator, AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import assert_type

from reactor import (
    ActionClass,
    Agent,
    AgentStatus,
    AgentTools,
    At,
    CalendarTools,
    ConfigError,
    Cron,
    Engine,
    Event,
    Every,
    JournalLine,
    Message,
    Notified,
    Policy,
    Reactor,
    Recipient,
    Reply,
    ReviewItem,
    Schedule,
    Sink,
    StoryWake,
    TriggerLike,
    Wake,
    read_schedule,
    tool,
)
from reactor.engines import Chat, Command
from reactor.sinks import Console, File, Ntfy, Telegram
from reactor.testing import FakeClock, RecordingSink, make_wake
from reactor.triggers import Heartbeat, Plan, Poll, Stream, Subscribe, Threshold, Webhook


@tool(action=ActionClass.READ)
async def weather(city: str, *, days: int = 1) -> list[float]:
    return [0.0] * days


@tool(action="write_local")
def note(text: str) -> int:
    return len(text)


class Shop:
    @tool(action=ActionClass.EXTERNAL_SEND)
    async def order(self, item: str) -> bool:
        return bool(item)


async def think(wake: Wake) -> Reply | None:
    wake.usage.tokens_in += len(wake.prompt)
    return Reply(str(await wake.tools[0]("Rome")), urgency=4) if wake.events else None


def think_in_a_thread(wake: Wake) -> str:
    return wake.name


class Cards:
    async def send(self, message: Message) -> None:
        print(message.text)


async def plain() -> AsyncIterator[Event]:
    yield Event("One")


async def acknowledging() -> AsyncGenerator[Event, ConfigError | None]:
    if refusal := (yield Event("One")):
        print(refusal)


async def orders(cursor: int | None) -> tuple[list[Event], int]:
    return [], cursor or 0


async def tools_keep_their_signatures() -> None:
    assert_type(await weather("Rome", days=2), list[float])
    assert_type(note("Milk"), int)
    assert_type(await Shop().order("Milk"), bool)
    await weather(7)  # type: ignore[arg-type]
    note()  # type: ignore[call-arg]


def build() -> Reactor:
    engines: list[Engine] = [think, think_in_a_thread, Chat("http://127.0.0.1/v1", "m"), Command(["true"])]
    sinks: list[Sink] = [Cards(), Console(), File("out"), Ntfy("http://127.0.0.1/t"), RecordingSink()]
    sinks.append(Telegram(token="1:a", chat_id=1))
    triggers: list[TriggerLike] = [
        Cron("morning", "Plan", "0 7 * * *", urgency=4),
        Every("look", "Look", timedelta(hours=1)),
        At("once", "Call", datetime.now(UTC)),
        read_schedule("every weekday at 9", name="agenda", text="Sum up"),
        Heartbeat(text="- Any mail?", tasks={"checklist": {"urgency": 4}}),
        Webhook("hook", auth="none"),
        Poll("orders", orders, every="5m"),
        Threshold("heat", lambda: 20.0, above=30),
        Subscribe(["prices"]),
        Stream(acknowledging, debounce="1s"),
        plain,
        plain(),
    ]
    ann = Recipient("ann", sinks=sinks, policy=Policy(quiet_hours=None))
    tools = (weather, note, Shop().order, CalendarTools(), AgentTools())
    Agent("wrong", note)  # type: ignore[arg-type]
    Recipient("wrong", sinks=[Shop()])  # type: ignore[list-item]
    agent = Agent("ann", engines[0], triggers=triggers, tools=tools, recipient=ann)
    return Reactor(agent, clock=FakeClock(datetime.now(UTC)))


async def use() -> None:
    async with build() as app:
        assert_type(await app.emit("ann", "Leak", urgency=5), str)
        assert_type(await app.notify("ann", "Hello"), Notified)
        entry = read_schedule("daily", name="agenda", text="Sum up")
        assert_type(entry.when, str)
        assert_type(await app.add_schedule(entry, agent="ann"), Schedule)
        assert_type((await app.status()).agents[0], AgentStatus)
        assert_type((await app.why("w1")).wakes[0], StoryWake)
        assert_type((await app.review()).items[0], ReviewItem)
        async for line in app.journal():
            assert_type(line, JournalLine)
        await app.emit("ann", "Leak", urgency="high")  # type: ignore[arg-type]
    assert_type(Heartbeat(text="- Any mail?").plan(), Plan)
    assert_type(await think(make_wake("Leak", tools=[weather, note])), Reply | None)
