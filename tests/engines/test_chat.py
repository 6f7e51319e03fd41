import socket
import subprocess
import sys
import traceback
from types import SimpleNamespace

import anyio
import pytest
from aiohttp import web

from reactor.engines import Chat, endpoint
from reactor.errors import ConfigError, EngineError
from reactor.model.records import Usage

pytestmark = pytest.mark.anyio

KEY = "sk-very/secret"
USAGE = {"prompt_tokens": 1000, "completion_tokens": 50}


def says(content, finish="stop", usage=USAGE, **more):
    message = {"role": "assistant", "content": content, **more}
    return 200, {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def fails(status, message="busy", headers=(), **more):
    return status, {"error": {"message": message, **more}}, headers


OLD_LIMIT = fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
NO_SCHEMA = fails(400, "This response_format type is unavailable")


@pytest.fixture
def pauses(monkeypatch):
    taken = []

    async def sleep(seconds):
        taken.append(seconds)

    monkeypatch.setattr(endpoint, "anyio", SimpleNamespace(sleep=sleep))
    return taken


async def test_the_request_holds_the_prompt_a_strict_schema_and_the_options(server, wake):
    options = {"max_tokens": 99, "temperature": 0, "extra_body": {"top_p": 0.5}}
    await server.chat(says("hi"), api_key=KEY + "\n", **options)(wake)
    (request,), (body,) = server.requests, server.bodies
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert body.pop("messages")[0]["content"].startswith(wake.prompt)
    form = body.pop("response_format")["json_schema"]
    assert form["strict"] and form["schema"]["additionalProperties"] is False
    keys = ["urgency", "message", "topic", "deadline", "expires_at", "same_as", "notes"]
    assert form["schema"]["required"] == list(form["schema"]["properties"]) == keys
    assert body == {"model": "m", "max_tokens": 99, "temperature": 0, "top_p": 0.5}


async def test_what_is_not_set_is_not_sent(server, wake):
    await server.chat(says("hi"), structured=False)(wake)
    assert set(server.bodies[0]) == {"model", "messages", "max_tokens"}
    assert "Authorization" not in server.requests[0].headers


@pytest.mark.parametrize(("ending", "query"), [("/", ""), ("/chat/completions ", ""), ("?v=1", "?v=1")])
async def test_the_address_may_be_typed_in_several_ways(server, wake, ending, query):
    server.url += ending
    await server.chat(says("hi"))(wake)
    assert server.requests[0].path_qs == "/v1/chat/completions" + query


@pytest.mark.parametrize("text", ['{"urgency": 4, "message": "ż", "topic": "t"}', "<think>hm</think> Hi\n"])
async def test_the_text_is_returned_as_it_came_without_the_reasoning_fields(server, wake, text):
    step = says(text, reasoning="a", reasoning_content="b", refusal=None, tool_calls=[])
    assert await server.chat(step)(wake) == text


async def test_content_in_parts_is_joined(server, wake):
    parts = [{"type": "thinking", "text": "hm"}, {"type": "text", "text": "a"}, {"type": "text", "text": "b"}]
    assert await server.chat(says(parts))(wake) == "ab"


@pytest.mark.parametrize("usage", [None, {}, "x", {"prompt_tokens": -5, "completion_tokens": None}])
async def test_missing_or_odd_usage_is_estimated(server, wake, usage):
    assert await server.chat(says("hi", usage=usage))(wake) == "hi"
    assert min(wake.usage.tokens_in, wake.usage.tokens_out) > 0


async def test_usage_adds_up_over_a_reply_and_a_verdict(server, wake):
    chat = server.chat(says("hi"), price_in=2, price_out=10)
    await chat.judge(await chat(wake), wake)
    assert wake.usage == Usage(2000, 100, pytest.approx(0.005))


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (says("HEARTBEAT_OK", "length"), "cut off; raise max_tokens"),
        (says(None, "length"), "cut off"),
        (says("Disk", "abort"), "gave up"),
        (says(None), "no content"),
        (says(" \n", reasoning="The disk is full"), "no content"),
        (says(None, refusal="I cannot"), "refused: I cannot"),
        (says("Some", "content_filter"), "content filter"),
        (says("Let me look", "tool_calls", tool_calls=[{"id": "1"}]), "called a tool"),
        ((200, {"choices": [], "usage": USAGE}), "no chat completion"),
    ],
)
async def test_an_unusable_reply_is_an_error_and_is_charged_once(server, wake, step, cause):
    with pytest.raises(EngineError, match=cause):
        await server.chat(step, price_in=2, price_out=10)(wake)
    assert wake.usage == Usage(1000, 50, pytest.approx(0.0025))


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (fails(400, "exceeds the available context size"), "HTTP 400: exceeds the available context"),
        (fails(401), "check the API key"),
        ((404, {"error": "model 'm' not found"}), "ends in /v1.*model 'm' not found"),
        (fails(429, type="insufficient_quota"), "billing"),
        (fails(429, headers={"Retry-After": "3600"}), "wait of 3600 s"),
        (fails(307, headers={"Location": "/elsewhere"}), "redirects are not followed.*/elsewhere"),
        (fails(200, "upstream broke"), "upstream broke"),
        ((200, "<html>Sign in</html>"), "check base_url.*Sign in"),
        ((200, ""), "empty body"),
        ((200, '{"choices":' + "[" * 100_000), "no chat completion"),
        ((200, "x" * 4_000_001), "larger than 4 MB"),
    ],
)
async def test_a_lasting_fault_is_explained_and_not_retried(server, wake, step, cause):
    with pytest.raises(EngineError, match=cause) as failure:
        await server.chat(step, api_key=KEY)(wake)
    assert (len(server.requests), failure.value.transient) == (1, "asks for a wait" in str(failure.value))


async def hang_up(request):
    request.transport.close()
    return web.Response()


async def break_off(request):
    response = web.StreamResponse(headers={"Content-Length": "999"})
    await response.prepare(request)
    await response.write(b'{"choices"')
    request.transport.close()
    return response


@pytest.mark.parametrize("fault", [*map(fails, (408, 429, 500, 503)), (502, "<html>"), hang_up, break_off])
async def test_a_passing_fault_is_retried(server, wake, fault):
    assert await server.chat(fault, fault, says("hi"))(wake) == "hi"
    assert len(server.requests) == 3


async def test_pauses_double_up_to_a_minute_and_retries_end(server, wake, pauses):
    with pytest.raises(EngineError, match="HTTP 503: Loading model; tried 4 times") as failure:
        await server.chat(fails(503, "Loading model"), backoff="20s")(wake)
    assert failure.value.transient
    assert 20 <= pauses[0] <= 25 and 40 <= pauses[1] <= 50 and pauses[2:] == [60]


@pytest.mark.parametrize(
    ("headers", "pause"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": "Mon, 04 Jan 2027 07:00:09 GMT", "Date": "Mon, 04 Jan 2027 07:00:00 GMT"}, 9),
        *[({"Retry-After": odd}, 0) for odd in ("soon", "nan", "-3", "Mon, 04 Jan 99999 07:00:09 GMT")],
    ],
)
async def test_the_servers_own_wait_is_honoured(server, wake, pauses, headers, pause):
    await server.chat(fails(429, headers=headers), says("hi"))(wake)
    assert pauses == [pause]


async def test_a_server_that_is_down_is_named(wake):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        with pytest.raises(EngineError, match=f"{url}.*server is running.*tried 2 times"):
            await Chat(url, "m", retries=1, backoff=0)(wake)


async def test_https_to_a_plain_server_points_at_the_address(server, wake):
    server.url = server.url.replace("http:", "https:")
    with pytest.raises(EngineError, match="check base_url"):
        await server.chat(says("hi"))(wake)


@pytest.mark.parametrize("steps", [(OLD_LIMIT, NO_SCHEMA), (NO_SCHEMA, OLD_LIMIT)])
async def test_a_servers_dialect_is_learnt_once_and_costs_no_retry(server, wake, steps):
    chat = server.chat(*steps, says("hi"), retries=0)
    assert [await chat(wake), await chat(wake)] == ["hi", "hi"]
    assert [set(body) for body in server.bodies[2:]] == [{"model", "messages", "max_completion_tokens"}] * 2
    assert '"urgency"' in server.bodies[-1]["messages"][0]["content"]


async def test_a_dialect_that_did_not_help_is_forgotten(server, wake):
    chat = server.chat(NO_SCHEMA, NO_SCHEMA, says("hi"))
    with pytest.raises(EngineError, match="HTTP 400"):
        await chat(wake)
    await chat(wake)
    assert ["response_format" in body for body in server.bodies] == [True, False, True]


@pytest.mark.parametrize(
    "step",
    [
        fails(401, "Incorrect key: sk-very***et"),
        fails(403, f"bad {KEY}"),
        fails(500, "x" * 290 + KEY),
        (400, r'{"detail": "sk-very\/secret"}'),
        (200, f"Bearer {KEY}"),
        says(None, refusal=KEY),
        fails(302, headers={"Location": f"/{KEY}"}),
    ],
)
async def test_an_echoed_key_reaches_no_error_or_repr(server, wake, step):
    server.url += f"?key={KEY}"
    chat = server.chat(step, api_key=KEY)
    with pytest.raises(EngineError) as caught:
        await chat(wake)
    assert "sk-very" not in "".join(traceback.format_exception(caught.value)) + repr(chat)


async def test_cancelling_closes_the_connection_so_that_the_model_stops(server, wake):
    scope, closed = anyio.CancelScope(), anyio.Event()

    async def think_for_ever(request):
        scope.cancel()
        try:
            await anyio.sleep_forever()
        finally:
            closed.set()

    with scope:
        await server.chat(think_for_ever)(wake)
    with anyio.fail_after(30):
        await closed.wait()
    assert scope.cancelled_caught and len(server.requests) == 1


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        (says('{"tell": "yes"}'), True),
        (says('{"tell": "no"}'), False),
        (says('<think>{"tell": "no"}?</think>\n```json\n{"tell": true}\n```'), True),
        (says('{"tell": "unsure"}'), None),
        (says('{"tell": null}'), None),
        (says('<think>Perhaps {"tell": "no"}'), None),
        (says("No idea"), None),
        (says('{"tell": "no"}', "length"), None),
        (fails(500), None),
    ],
)
async def test_only_a_plain_verdict_settles_a_reply(server, wake, step, verdict):
    assert await server.chat(step).judge('HEARTBEAT_OK\n"{disk}" full \ud800', wake) is verdict
    assert r'"HEARTBEAT_OK\n\"{disk}\" full' in server.bodies[0]["messages"][0]["content"]
    assert "tools" not in server.bodies[0]


async def test_a_reply_too_long_to_show_whole_is_not_judged(server, wake):
    assert await server.chat(says('{"tell": "no"}')).judge("x" * 8001, wake) is None
    assert not server.requests


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("base_url", url) for url in ("localhost:1/v1", "http://", "http://h:x", "http://u:hunter2@h", 1)],
        *[("api_key", key) for key in ("", "hunter2\nX: y", "hunter2é", 1)],
        *[("extra_body", extra) for extra in ({"stream": True}, {"a": object()}, "a", [])],
        ("model", ""),
        ("max_tokens", 0),
        ("temperature", "hot"),
        ("structured", "no"),
        ("retries", -1),
        ("backoff", "soon"),
        ("price_in", float("nan")),
        ("price_out", -1),
    ],
)
def test_a_bad_option_is_named_and_no_secret_is_quoted(name, value):
    with pytest.raises(ConfigError, match=f"^{name} ") as caught:
        Chat(**{"base_url": "http://127.0.0.1/v1", "model": "m", name: value})
    assert "hunter2" not in str(caught.value)


def test_building_an_engine_does_not_load_aiohttp():
    code = (
        "import sys, reactor.engines as e; e.Chat('http://127.0.0.1', 'm'); print('aiohttp' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
