"""What hosted servers do differently, played by a stand-in."""

import pytest

from reactor import Agent, Budget, ConfigError, EngineError
from reactor.engines import Chat
from reactor.engines.endpoint import Endpoint, ToolsRefused
from reactor.model.records import Usage
from reactor.workspace.builder import Builder
from reactor.workspace.toml_file import read

pytestmark = pytest.mark.anyio

DONE = '{"urgency": 4, "message": "Rain in Rome", "topic": "rain"}'
CALL = {"id": "a", "type": "function", "function": {"name": "look", "arguments": "{}"}}
TOOLS = [{"type": "function", "function": {"name": "look"}}]
WITH_EXAMPLES = [
    {"role": "system", "content": "Rules"},
    {"role": "user", "content": "Example"},
    {"role": "assistant", "content": "Answer"},
    {"role": "user", "content": "Task"},
]


def says(content=DONE, usage=None, **more):
    return 200, {"choices": [{"message": {"role": "assistant", "content": content, **more}}], "usage": usage}


def fails(status, message, **more):
    return status, {"error": {"message": message, **more}}


NO_REASONING = fails(
    400,
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
)


@pytest.fixture
def equipped(wake):
    async def look():
        return "rain"

    look.__dict__.update(name="look", description="", schema={})
    wake.tools = [look]
    return wake


@pytest.fixture
def ask(server):
    endpoint = Endpoint(server.url, None, None, retries=0, backoff=0)
    return lambda **body: endpoint.complete({"messages": WITH_EXAMPLES, **body}, lambda sent, response: None)


async def test_reasoning_is_switched_off_only_beside_tools(server, ask):
    server.steps = [NO_REASONING, says()]
    for tools in ({"tools": TOOLS}, {"tools": TOOLS}, {}):
        await ask(reasoning_effort="high", **tools)
    assert [body["reasoning_effort"] for body in server.bodies] == ["high", "none", "none", "high"]


@pytest.mark.parametrize(
    "steps",
    [
        [fails(400, "gemma3:1b does not support tools")],
        [NO_REASONING, fails(400, "'reasoning_effort' does not support 'none' with this model.")],
    ],
)
async def test_a_refusal_of_tools_is_known_behind_examples_but_not_after_a_call(server, ask, steps):
    server.steps = steps
    with pytest.raises(ToolsRefused):
        await ask(tools=TOOLS)
    with pytest.raises(EngineError) as caught:
        await ask(tools=TOOLS, messages=[*WITH_EXAMPLES, {"role": "tool", "content": "rain"}])
    assert not isinstance(caught.value, ToolsRefused)


@pytest.mark.parametrize(
    "refusal",
    [
        fails(500, "System role not supported"),
        fails(400, "Conversation roles must alternate user/assistant/user/assistant/..."),
        (400, [{"error": {"code": 400, "message": "Developer instruction is not enabled for models/m"}}]),
        fails(200, "Provider returned error", code=400, metadata={"raw": "System role not supported"}),
    ],
)
async def test_a_refused_system_message_is_folded_into_the_first_user_message(server, ask, refusal):
    server.steps = [refusal, says()]
    await ask()
    await ask()
    folded = [{"role": "user", "content": "Rules\n\nExample"}, *WITH_EXAMPLES[2:]]
    assert [body["messages"] for body in server.bodies] == [WITH_EXAMPLES, folded, folded]


async def test_examples_get_the_reasoning_that_deepseek_asks_for(server, ask):
    server.steps = [fails(400, "The `reasoning_content` in the thinking mode must be passed back"), says()]
    await ask(tools=TOOLS)
    assert [each.get("reasoning_content") for each in server.bodies[1]["messages"]] == [None, None, "", None]


@pytest.mark.parametrize(
    "own",
    [
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "sealed"}]},
        {"reasoning_content": ""},
        {"tool_calls": [CALL | {"extra_content": {"google": {"thought_signature": "sealed"}}}]},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}]},
    ],
)
async def test_the_models_turn_goes_back_as_it_came(server, equipped, own):
    turn = {"content": "Let me look", "tool_calls": [CALL]} | own
    await server.chat(says(refusal=None, **turn), says())(equipped)
    assert server.bodies[1]["messages"][-2] == {"role": "assistant", **turn}


async def test_a_server_that_refuses_its_own_fields_gets_the_turn_without_them(server, equipped):
    refusal = fails(400, "property 'reasoning' is unsupported")
    assert await server.chat(says(None, tool_calls=[CALL], reasoning="hm"), refusal, says())(equipped) == DONE
    assert server.bodies[2]["messages"][-2] == {"role": "assistant", "content": None, "tool_calls": [CALL]}


@pytest.mark.parametrize(
    "fault",
    [
        fails(200, "Provider returned error", code=502),
        fails(200, "Rate limited", code="429"),
        (
            200,
            {"choices": [{"message": {"content": "Ra"}, "finish_reason": "error", "error": {"code": 502}}]},
        ),
        (*fails(402, "Too much in flight"), {"Retry-After": "0"}),
        fails(400, "Tool choice is none, but model called a tool", code="tool_use_failed"),
        fails(400, "It does not match the JSON schema", code="json_validate_failed"),
    ],
)
async def test_a_providers_slip_is_retried_unchanged_and_not_charged(server, equipped, fault):
    chat = server.chat(fault, says(usage={"prompt_tokens": 10, "completion_tokens": 2}))
    assert await chat(equipped) == DONE
    assert server.bodies[0] == server.bodies[1] and equipped.usage == Usage(10, 2, 0)


@pytest.mark.parametrize(
    ("fault", "cause", "requests", "transient"),
    [
        (fails(200, "Provider error", code=503, metadata={"raw": "Overloaded"}), "503.*Overloaded", 4, True),
        (fails(200, "Provider error", code=400, metadata={"raw": {"why": "Too long"}}), "Too long", 1, False),
        (fails(402, "Insufficient credits", code=402), "check the account's credit", 1, False),
        (fails(400, "Failed to call a function", code="tool_use_failed"), "tried 4 times", 4, False),
    ],
)
async def test_a_providers_fault_is_told_in_its_words(server, wake, fault, cause, requests, transient):
    with pytest.raises(EngineError, match=cause) as caught:
        await server.chat(fault)(wake)
    assert (len(server.requests), caught.value.transient, wake.usage) == (requests, transient, Usage())
    assert "base_url" not in str(caught.value)


async def test_a_failure_counts_what_the_server_says_that_it_cost(server, wake):
    with pytest.raises(EngineError):
        await server.chat((200, {"error": {"code": 502}, "usage": {"cost": 0.25}}), retries=1)(wake)
    assert wake.usage.cost == 0.5


async def test_thinking_that_shows_only_in_the_total_counts_as_output(server, wake):
    await server.chat(says(usage={"prompt_tokens": 15, "completion_tokens": 5, "total_tokens": 2020}))(wake)
    assert wake.usage == Usage(15, 2005, 0)


@pytest.mark.parametrize(
    ("reported", "price_cached", "cost"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 800}}, 1, 4.8),
        ({"prompt_cache_hit_tokens": 800, "prompt_tokens_details": {"cached_tokens": 800}}, 1, 4.8),
        ({"prompt_cache_hit_tokens": 800}, 0, 4),
        ({"prompt_cache_hit_tokens": 800}, None, 12),
        ({"cached_tokens": 5000}, 1, 3),
        ({"prompt_tokens_details": None, "cost": "free"}, 1, 12),
        ({"cost": 0}, None, 12),
        ({"cost": 0.007, "cost_details": {"upstream_inference_cost": 0.007}}, None, 7),
        ({"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}}, None, 21),
        ({"cost_in_usd_ticks": 5_000_000_000}, None, 500),
    ],
)
async def test_the_cost_is_the_servers_or_else_each_token_at_its_price(
    server, wake, reported, price_cached, cost
):
    step = says(usage={"prompt_tokens": 1000, "completion_tokens": 100, **reported})
    await server.chat(step, price_in=10, price_out=20, price_cached=price_cached)(wake)
    assert wake.usage == Usage(1000, 100, pytest.approx(cost / 1000))


async def test_a_reported_cost_uses_up_a_budget(server, reactor):
    chat = server.chat(says("HEARTBEAT_OK", usage={"prompt_tokens": 1, "cost": 2}), price_in=0.01)
    async with reactor(Agent("home", chat, budget=Budget(cost_per_day=1))) as app:
        for text in ("Look", "Look again"):
            await app.emit("home", text)
            await app.idle()
    assert len(server.requests) == 1


def test_a_cost_budget_needs_no_prices_where_the_server_is_known_to_report_costs():
    budget = Budget(cost_per_day=1)
    assert Agent("home", Chat("https://openrouter.ai/api/v1", "m"), budget=budget).budget == budget
    with pytest.raises(ConfigError, match="price_in"):
        Agent("home", Chat("https://not-openrouter.invalid/v1", "m"), budget=budget)


@pytest.mark.parametrize(
    "headers", [{"X-Team": "blue", "X-Key": "Bearer hunter2"}, "X-Team: blue\r\n\nX-Key:Bearer hunter2\n"]
)
async def test_extra_headers_are_sent_and_reach_no_error(server, wake, headers):
    with pytest.raises(EngineError, match=r"bad key \[redacted\]$"):
        await server.chat(fails(400, "bad key hunter2"), extra_headers=headers)(wake)
    assert [server.requests[0].headers[name] for name in ("X-Team", "X-Key")] == ["blue", "Bearer hunter2"]


@pytest.mark.parametrize(
    "headers",
    [
        *("hunter2", ["hunter2"], {"X": "hunter2\nY: z"}, {"X Y": "hunter2"}, {"X": 1}),
        *({"content-length": "1"}, {"authorization": "hunter2"}),
    ],
)
def test_bad_headers_are_refused_and_not_quoted(headers):
    with pytest.raises(ConfigError, match=r"^extra_headers ") as caught:
        Chat("http://127.0.0.1/v1", "m", api_key="key", extra_headers=headers)
    assert "hunter2" not in str(caught.value)


async def test_the_file_names_a_variable_for_the_headers(server, wake, tmp_path, monkeypatch):

    path = tmp_path / "reactor.toml"
    path.write_text(f'type = "chat"\nbase_url = "{server.url}"\nmodel = "m"\nextra_headers_env = "HEADERS"')
    monkeypatch.setenv("HEADERS", "anthropic-workspace-id: wrkspc_1")
    server.steps = [says()]
    await Builder(tmp_path, live=True).typed("engines", read(path))(wake)
    assert server.requests[0].headers["anthropic-workspace-id"] == "wrkspc_1"
