import json

import pytest

from reactor import Agent, ConfigError, EngineError, ReactorError, Recipient, read_reply, tool
from reactor.tools.base import from_function
from reactor.tools.permissions import offer
from tests.support import Inbox

pytestmark = pytest.mark.anyio

DONE = '{"urgency": 4, "message": "Rain in Rome", "topic": "rain"}'


def says(content=None, *calls):
    made = [{"id": f"id{n}", "function": {"name": name, "arguments": a}} for n, (name, a) in enumerate(calls)]
    message = {"content": content, "tool_calls": made}
    return 200, {"choices": [{"message": message}], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}


def results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


@pytest.fixture
def asked():
    return []


@pytest.fixture
def weather(asked):
    @tool(action="read")
    async def weather(city: str) -> dict:
        """The sky over a city."""
        asked.append(city)
        return {"sky": {"Rome": "rain", "Long": "x" * 9000}[city]}

    return weather


@pytest.fixture
def equipped(wake, weather):
    async def call(**arguments):
        return await weather(**arguments)

    call.__dict__.update(offer(from_function(weather), None).__dict__)
    call.__name__, wake.tools = "weather", [call]
    return wake


async def test_a_model_looks_with_a_tool_and_then_speaks(server, reactor, inbox, weather):
    def pay() -> None: ...

    chat = server.chat(says(None, ("weather", '{"city": "Rome"}')), says(DONE))
    async with reactor(Agent("home", chat, tools=[weather, pay])) as app:
        await app.emit("home", "Look outside")
        await app.idle()
    first, second = server.bodies
    assert [each["function"]["name"] for each in first["tools"]] == ["weather"]
    assert "response_format" not in first
    assert second["messages"][-1] == {"role": "tool", "tool_call_id": "id0", "content": '{"sky": "rain"}'}
    assert inbox.texts == ["Rain in Rome"]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("weather", '{"city": '), "Error: the arguments were not"),
        (("weather", "[1]"), "Error: the arguments were not"),
        (("wether", "{}"), "Error: there is no tool 'wether'. There are: weather."),
        ((None, None), "Error: there is no tool"),
        (("weather", '{"city": "Oslo"}'), "Error: KeyError: 'Oslo'"),
        (("weather", {"city": "Rome"}), '{"sky": "rain"}'),
    ],
)
async def test_a_call_that_goes_wrong_is_reported_to_the_model(server, equipped, call, told):
    assert await server.chat(says(None, call), says(DONE))(equipped) == DONE
    assert results(server.bodies[1])[0].startswith(told)
    [echoed] = server.bodies[1]["messages"][1]["tool_calls"]
    assert isinstance(json.loads(echoed["function"]["arguments"]), dict)


async def test_the_calls_of_a_step_and_their_results_are_bounded(server, equipped, asked):
    await server.chat(says(None, *[("weather", '{"city": "Long"}')] * 9), says(DONE))(equipped)
    *run, refused = results(server.bodies[1])
    assert len(asked) == 8 and refused.startswith("Error: not run")
    assert all(len(each) < 8100 and "Cut off" in each for each in run)


async def test_running_out_of_steps_is_an_error_and_every_turn_is_charged(server, equipped, asked):
    with pytest.raises(EngineError, match="raise max_steps"):
        await server.chat(says("HEARTBEAT_OK", ("weather", '{"city": "Rome"}')), max_steps=3)(equipped)
    assert (len(asked), equipped.usage.tokens_in, equipped.usage.tokens_out) == (2, 30, 6)


async def test_an_empty_last_turn_is_no_silence(server, equipped):
    with pytest.raises(EngineError, match="no content"):
        await server.chat(says(None, ("weather", '{"city": "Rome"}')), says(""))(equipped)


@pytest.mark.parametrize(
    ("rating", "urgency"),
    [(says('{"urgency": 5, "topic": "rain"}'), 5), (says("HEARTBEAT_OK"), None), ((400, "no"), None)],
)
async def test_prose_is_rated_in_a_request_without_tools_and_keeps_its_words(
    server, equipped, rating, urgency
):
    reading = read_reply(await server.chat(says("The cellar is flooding."), rating)(equipped))
    assert (reading.text, reading.urgency) == ("The cellar is flooding.", urgency)
    assert "tools" not in server.bodies[1] and "response_format" in server.bodies[1]


async def test_the_judge_gets_no_tools(server, equipped):
    chat = server.chat(says('{"tell": "yes"}'), extra_body={"tool_choice": "auto"})
    assert await chat.judge("HEARTBEAT_OK, but it rains", equipped)
    assert not {"tools", "tool_choice"} & server.bodies[0].keys()


@pytest.mark.parametrize(
    "refusal",
    [None, "gemma3:1b does not support tools", '"auto" tool choice requires --enable-auto-tool-choice'],
)
async def test_a_chat_is_answered_in_plain_words_even_by_a_model_that_takes_no_tools(
    server, reactor, inbox, refusal
):
    answer = 200, {"choices": [{"message": {"content": "It is 950."}}]}
    steps = [(400, {"error": {"message": refusal}}), answer] if refusal else [answer]
    async with reactor(Agent("home", server.chat(*steps))) as app:
        await app.hear("how much?")
        await app.idle()
    assert inbox.texts == ["It is 950."]
    assert ["tools" in body for body in server.bodies] == ([True, False] if refusal else [True])
    assert not any("response_format" in body for body in server.bodies)


async def test_a_chat_model_keeps_notes_in_silence(server, reactor, inbox):
    content = '{"urgency": 1, "message": "HEARTBEAT_OK", "topic": "", "same_as": null, "notes": "It was 12"}'
    async with reactor(
        Agent("home", server.chat((200, {"choices": [{"message": {"content": content}}]})))
    ) as app:
        for _ in range(2):
            await app.emit("home", "Look")
            await app.idle()
    assert not inbox.texts and "It was 12" in server.bodies[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("words", "answer", "reminders"),
    [
        (
            "remind me at nine",
            "You will be reminded on Mon 04 Jan at 21:00: The rent is due",
            ["The rent is due"],
        ),
        (
            "Can you remind me to cook in 2 hours?",
            "You will be reminded on Mon 04 Jan at 14:00: cook",
            ["cook"],
        ),
        ("remind me every day at 8", "No reminder has been set", []),
        ("Paid, thanks!", "Marked as done: The rent is due", []),
        ("not paid", "Sure", []),
        ("remind me sometime", "No reminder has been set", []),
    ],
)
async def test_a_promise_with_no_tool_call_is_kept_or_corrected(
    server, reactor, inbox, words, answer, reminders
):
    engine = server.chat((200, {"choices": [{"message": {"content": "Sure, I'll remind you."}}]}))
    async with reactor(Agent("home", engine)) as app:
        await app.notify("home", "The rent is due")
        await app.idle()
        await app.hear(words, about=inbox.messages[0].id)
        await app.idle()
        assert [each.text for each in await app.list_schedules()] == reminders
    assert answer in inbox.texts[1]


@pytest.mark.parametrize(
    ("error", "result"),
    [
        (OSError("key=hunter-two"), "Error: the tool failed."),
        (ReactorError("the server said: key=hunter-two"), "Error: the tool failed."),
        (ConfigError("name a city"), "Error: name a city"),
    ],
)
async def test_with_an_operator_a_model_reads_only_errors_that_correct_its_call(
    server, reactor, error, result
):
    @tool(action="read")
    async def weather() -> str:
        raise error

    engine = server.chat(says(None, ("weather", "{}")), says(DONE))
    home = Agent("home", engine, tools=[weather])
    async with reactor(home, recipients=[Recipient("ops", sinks=[Inbox()])], operator="ops") as app:
        await app.emit("home", "How is the sky?")
        await app.idle()
    assert results(server.bodies[1]) == [result]
