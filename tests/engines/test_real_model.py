"""The wiring to a real server. These tests say nothing of a model's judgement."""

import json
import os

import pytest

from reactor.engines import Chat
from reactor.errors import EngineError

URL = os.environ.get("REACTOR_TEST_MODEL_URL", "")
MODEL = os.environ.get("REACTOR_TEST_MODEL", "smol")

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not URL, reason="REACTOR_TEST_MODEL_URL is not set")]


async def test_a_real_server_follows_the_schema_and_counts_tokens(wake):
    reply = json.loads(await Chat(URL, MODEL, temperature=0, max_tokens=300)(wake))
    assert set(reply) == {"urgency", "message", "topic"}
    assert reply["urgency"] in range(1, 6)
    assert wake.usage.tokens_in > 0 and wake.usage.tokens_out > 0


async def test_a_real_server_keeps_the_limit_and_the_cut_off_reply_is_charged(wake):
    with pytest.raises(EngineError, match="cut off"):
        await Chat(URL, MODEL, max_tokens=3)(wake)
    assert wake.usage.tokens_out == 3


async def test_a_real_server_takes_the_judges_question(wake, caplog):
    await Chat(URL, MODEL, temperature=0).judge("HEARTBEAT_OK, but the disk is full.", wake)
    assert "no verdict" not in caplog.text
    assert wake.usage.tokens_out > 0
