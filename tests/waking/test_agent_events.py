import pytest

from reactor import Agent, AgentTools, Every, Recipient
from reactor.triggers import Subscribe
from tests.support import HOUR, Brain, at, lines

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


def relay(to, **options):
    async def think(wake):
        await wake.emit(to, f"{wake.events[0].text}!", **options)

    return think


async def test_an_agent_wakes_another_and_why_follows_the_chain(reactor, inbox):
    async with reactor(Agent("scout", relay("home", urgency=4, topic="prices")), Agent("home")) as app:
        first = await app.emit("scout", "Milk is up")
        await app.idle()
        [message] = inbox.messages
        story = await app.why(message.id)
    assert (message.agent, message.text, message.urgency, message.topic) == (
        "home",
        "Milk is up!",
        4,
        "prices",
    )
    assert first in repr(story)


async def test_a_topic_reaches_its_subscribers_but_not_its_publisher(reactor, inbox):
    async def publish(wake):
        await wake.publish("prices.milk", "Up")

    agents = [
        Agent(name, triggers=[Subscribe(topics)])
        for name, topics in {"a": "prices.*", "b": ["news"], "c": "prices.milk"}.items()
    ]
    await reactor(
        Agent("scout", publish, triggers=[Every("look", "Look", "1h"), Subscribe("*")]), *agents
    ).tick()
    assert sorted(message.agent for message in inbox.messages) == ["a", "c"]


async def test_two_agents_cannot_ping_pong_and_the_person_is_told_once_a_day(reactor, inbox):
    async with reactor(Agent("ping", relay("pong")), Agent("pong", relay("ping"))) as app:
        journal = app.journal()
        for _ in range(2):
            await app.emit("ping", "Go")
            await app.idle()
    kinds = [line.kind for line in await lines(journal)]
    assert (kinds.count("wake_started"), kinds.count("chain_cut")) == (12, 2)
    [notice] = inbox.texts
    assert "cut after 5 steps" in notice


async def test_the_untrusted_mark_and_its_cap_survive_hops(reactor):
    last = Brain()
    async with reactor(
        Agent("a", relay("b", urgency=5)), Agent("b", relay("c", urgency=5)), Agent("c", last)
    ) as app:
        await app.emit("a", "Mail", untrusted=True)
        await app.idle()
    [event] = last.wakes[0].events
    assert (event.text, event.untrusted, event.urgency) == ("Mail!!", True, 4)


async def test_what_a_retried_wake_sends_again_arrives_once(reactor, clock, inbox):
    async def flaky(wake):
        await wake.emit("home", "Twice")
        await wake.emit("home", "Twice")
        raise OSError

    async with reactor(Agent("scout", flaky, triggers=[Every("look", "Look", "1d", retry=3)]), Agent("home")):
        await clock.advance(HOUR)
    assert inbox.texts == ["Twice", "Twice"]


async def test_the_tools_reach_only_agents_of_the_same_person(reactor, inbox):
    answers = []

    async def think(wake):
        send, publish = wake.tools
        answers.extend([await send("stranger", "Hi"), await send("home", "Hi"), await publish("news", "All")])

    scout = Agent(
        "scout", think, triggers=[Every("look", "Look", "1d", action="write_local")], tools=[AgentTools()]
    )
    stranger = Agent("stranger", triggers=[Subscribe("news")], recipient=Recipient("other", sinks=[inbox]))
    await reactor(scout, Agent("home", triggers=[Subscribe("news")]), stranger).tick()
    assert answers == [
        "Error: you cannot send to 'stranger'. You can send to: home.",
        "Sent to home.",
        "Subscribers reached: 1.",
    ]
    assert [(message.agent, message.text) for message in inbox.messages] == [("home", "Hi"), ("home", "All")]


async def test_cutting_a_chain_does_not_cost_an_alarm(reactor, inbox):
    async def think(wake):
        text = wake.events[0].text + "!"
        await wake.emit("ping", text, urgency=5 if text.count("!") == 6 else None)

    async with reactor(Agent("ping", think)) as app:
        await app.emit("ping", "Fire")
        await app.idle()
    assert (inbox.messages[0].text, inbox.messages[0].urgency) == ("Fire!!!!!!", 5)


async def test_an_event_between_agents_can_have_a_deadline_and_an_expiry(reactor):
    async def think(wake):
        send, publish = wake.tools
        await wake.emit("home", "One", deadline=at("17:00"), expires_at=at("18:00"))
        await wake.publish("news", "Two", deadline=at("17:00"), expires_at=at("18:00"))
        await send("home", "Three", deadline="17:00", expires_at="18:00")
        await publish("news", "Four", deadline="17:00", expires_at="18:00")

    brain = Brain()
    home = Agent("home", brain, triggers=[Subscribe("news")])
    async with reactor(Agent("scout", think, tools=[AgentTools()]), home) as app:
        await app.emit("scout", "Look", action="write_local")
        await app.idle()
    limits = [(event.deadline, event.expires_at) for wake in brain.wakes for event in wake.events]
    assert limits == [(at("17:00"), at("18:00"))] * 4
