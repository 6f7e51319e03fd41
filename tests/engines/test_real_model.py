"""The wiring to a real server. These tests say nothing of a model's judgement."""

import json
import os
from contextlib import suppress

import pytest

from reactor.engines import Chat, tool_calls
from reactor.engines.response import Completion
from reactor.errors import EngineError
from reactor.tools.base import from_function
from reactor.tools.permissions import offer

URL = os.environ.get("REACTOR_TEST_MODEL_URL", "")
MODEL = os.environ.get("REACTOR_TEST_MODEL", "smol")

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not URL, reason="REACTOR_TEST_MODEL_URL is not set")]


async def test_a_real_server_follows_the_schema_and_counts_tokens(wake):
    reply = json.loads(await Chat(URL, MODEL, temperature=0, max_tokens=300)(wake))
    assert set(reply) >= {"urgency", "message", "topic"}
    assert reply["urgency"] in range(1, 6)
    assert wake.usage.tokens_in > 0 and wake.usage.tokens_out > 0


async def test_a_real_server_keeps_the_limit_and_the_cut_off_reply_is_charged(wake):
    with pytest.raises(EngineError, match="cut off"):
        await Chat(URL, MODEL, max_tokens=3)(wake)
    assert wake.usage.tokens_out == 3


async def test_a_real_server_takes_tools_and_the_turns_of_a_call(wake):
    def door(room: str) -> str:
        """Whether a room's door is open."""
        return "closed"

    wake.tools = [offer(from_function(door), None)]
    chat = Chat(URL, MODEL, temperature=0, max_tokens=300)
    broken = Completion(tool_calls=[{"function": {"name": "door", "arguments": "{"}}])
    turns = await tool_calls.carry_out(broken, 1, {"door": wake.tools[0]}, 200)
    messages = [{"role": "user", "content": "Is the door open?"}, *turns]
    for ask in (
        chat(wake),
        chat._exchange({"messages": messages, "tools": [tool_calls.declare(wake.tools[0])]}, wake),
    ):
        before = wake.usage.tokens_out
        with suppress(EngineError):  # a small model may ramble until it is cut off
            await ask
        assert wake.usage.tokens_out > before


async def test_a_real_server_takes_the_judges_question(wake, caplog):
    await Chat(URL, MODEL, temperature=0).judge("HEARTBEAT_OK, but the disk is full.", wake)
    assert "no verdict" not in caplog.text
    assert wake.usage.tokens_out > 0
