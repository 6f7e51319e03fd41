import random
from email.utils import formatdate
from time import time

import pytest
from aiohttp import web

from reactor import ConfigError, SinkError
from reactor.sinks import Apprise, Ntfy, Telegram, Webhook
from reactor.sinks.split import split
from tests.sinks.receivers import SECRET, TOKEN, HookServer, NtfyServer, message

pytestmark = pytest.mark.anyio

URL = "http://127.0.0.1:1"


async def test_ntfy_gets_the_urgency_as_priority_and_numbered_parts_of_which_one_rings():
    async with NtfyServer() as server:
        sink = Ntfy("hush-topic\n", token=" tk_hush", base_url=f"{server.url}/")
        await sink.send(message("ż" * 3000, urgency=5, topic="freezer"))
    assert [(body["title"], body["priority"]) for body in server.bodies] == [
        ("home: freezer (1/2)", 5),
        ("home: freezer (2/2)", 2),
    ]


async def test_a_webhook_carries_the_message_under_its_own_id():
    async with HookServer() as server:
        await Webhook(server.url, secret=SECRET).send(message("Hello"))
    [body] = server.bodies
    assert (body["webhook-id"], body["data"]["id"], body["type"]) == ("m1", "m1", "reactor.nudge")


async def test_a_webhook_with_another_secret_is_refused_for_good():
    async with HookServer() as server:
        with pytest.raises(SinkError, match="401") as caught:
            await Webhook(server.url, secret="whsec_b3RoZXI=").send(message("Hello"))
    assert caught.value.permanent


async def test_a_webhook_outlasts_a_404_and_reads_a_date_in_retry_after():
    async with HookServer() as server:
        server.faults = [
            web.Response(status=404, headers={"Retry-After": formatdate(time() + 9000, usegmt=True)})
        ]
        with pytest.raises(SinkError) as caught:
            await Webhook(server.url, secret=SECRET).send(message("Hello"))
    assert not caught.value.permanent
    assert caught.value.retry_after == pytest.approx(9000, abs=200)


async def test_a_url_that_apprise_does_not_know_fails_for_good():
    with pytest.raises(SinkError, match="cannot use this URL") as caught:
        await Apprise("nosuchservice://hush").send(message("Hello"))
    assert caught.value.permanent


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: Telegram("hush", 1, base_url=URL), "token"),
        (lambda: Telegram(TOKEN, TOKEN, base_url=URL), "chat_id"),
        (lambda: Telegram(TOKEN, 1, allowed_users=["@ann"], base_url=URL), "allowed_users"),
        (lambda: Telegram(TOKEN, 1, allowed_users=7, base_url=URL), "allowed_users"),
        (lambda: Telegram(TOKEN, 1, base_url="http://me:hush@127.0.0.1"), "base_url"),
        (lambda: Ntfy(f"{URL}/hush", base_url=URL), "topic"),
        (lambda: Ntfy("a", token="hush\nX: 1", base_url=URL), "token"),
        (lambda: Webhook("127.0.0.1/hush", secret=SECRET), "url"),
        (lambda: Webhook("http://127.0.0.1:hush/", secret=SECRET), "url"),
        (lambda: Webhook(URL, secret="hush hush!"), "secret"),
        (lambda: Webhook(URL, secret="whsec_"), "secret"),
        (lambda: Apprise("hush"), "url"),
        (lambda: Apprise("json://127.0.0.1/hush, json://127.0.0.1/b"), "url"),
    ],
)
def test_a_bad_setting_is_named_and_never_quoted(make, named):
    with pytest.raises(ConfigError, match=f"^{named} must") as caught:
        make()
    assert "hush" not in str(caught.value) and caught.value.__context__ is None


def test_parts_fit_and_together_are_the_text():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(
            chance.choices(["a", "ż", "🐢", " ", "\n", "\u0301", "\u200d"], k=chance.randrange(200))
        )
        parts = split(text, 20, lambda part: len(part.encode()))
        assert "".join(parts) == text
        assert all(0 < len(part.encode()) <= 20 for part in parts)


@pytest.mark.parametrize(
    "parts", [["one two\n", "a b c d"], ["one two ", "three"], ["abcdefghi", "e\u0301f"]]
)
def test_a_text_is_split_at_a_line_or_word_and_never_before_an_accent(parts):
    assert split("".join(parts), 10, len) == parts
