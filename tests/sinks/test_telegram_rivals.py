"""A bot that another program also uses."""

import aiohttp
import anyio
import pytest

from reactor.sinks.telegram import rivals
from tests.sinks.receivers import ANN, BOB, TOKEN, buttons
from tests.sinks.telegram_rig import pass_pauses, say, server, serving, telegram  # noqa: F401
from tests.support import DAY, MINUTE

pytestmark = pytest.mark.anyio


@pytest.fixture
def long_trial(server, monkeypatch):
    monkeypatch.setattr(rivals, "TRIAL", 20)


async def other_poll(server, **arguments):
    """One poll by another program. Returns its updates."""
    async with aiohttp.request("POST", f"{server.url}/bot{TOKEN}/getUpdates", json=arguments) as response:
        return (await response.json()).get("result", [])


async def end_our_poll(server):
    await server.until(lambda: server.poller)
    await other_poll(server)


async def become_rival(server):
    for _ in range(2):
        await end_our_poll(server)
    await server.until(lambda: server.texts)


async def test_a_rival_is_told_at_once_and_then_left_alone(server, long_trial, telegram, serving, clock):
    server.allowed_updates = ["message", "inline_query"]
    async with serving(ann=telegram()) as app:
        await become_rival(server)
        [notice] = server.texts
        assert "Another program polls this Telegram bot" in notice and "listen = false" in notice
        await pass_pauses(clock, lambda: len(server.called("getWebhookInfo")) > 20, MINUTE)
        await clock.advance(DAY)
        assert "Another program polls" in repr(await app.status())
        assert (await say(app, server, "ann"))["text"] == "Freezer at -2 °C"
    assert (server.polls, len(server.texts)) == (2 + 2, 2)
    assert (server.allowed_updates, server.menus) == (["message", "inline_query"], {})


async def test_what_comes_before_a_rival_shows_itself_is_left_for_it(server, long_trial, telegram, serving):
    server.write("/status")
    async with serving(ann=telegram()):
        await server.until(lambda: server.polls > 5 and server.texts)
        assert [update["message"]["text"] for update in await other_poll(server)] == ["/status"]
    assert len(server.texts) == 1


async def test_our_menu_makes_way_for_a_rival_that_comes_later(server, telegram, serving):
    async with serving(ann=telegram()):
        server.write("hello", BOB, BOB)
        await server.confirmed()
        assert "status" in server.menus["chat", ANN]
        await become_rival(server)
    assert server.menus == {("chat", ANN): {}}


async def test_a_lone_conflict_is_passed_over_in_silence(server, telegram, serving):
    async with serving(ann=telegram()) as app:
        await end_our_poll(server)
        server.push(callback_query=server.query(await say(app, server, "ann"), "Useful", ANN))
        await server.until(lambda: server.answers)
    assert (server.answers, server.texts) == (["Rated: worth it."], ["Freezer at -2 °C"])


async def test_listening_resumes_when_messages_lie_unfetched(server, telegram, serving, clock):
    async with serving(ann=telegram()) as app:
        await become_rival(server)
        server.write("/help")
        began = clock.now()
        await pass_pauses(clock, lambda: server.polls > 5 and len(server.texts) == 2, MINUTE)
        assert clock.now() - began >= 4 * MINUTE and "/status" in server.texts[1]
        await app.idle()
        assert "Another program" not in repr(await app.status())


async def test_a_webhook_is_told_and_never_polled_against_until_it_goes(server, telegram, serving, clock):
    server.webhook = "https://other.example/hush"
    async with serving(ann=telegram()):
        await server.until(lambda: server.texts)
        server.broken["getWebhookInfo"] = 502
        await pass_pauses(clock, lambda: len(server.called("getWebhookInfo")) > 3)
        assert {method for method, _ in server.calls} == {"getWebhookInfo", "sendMessage"}
        server.webhook, server.broken = "", {}
        await pass_pauses(clock, lambda: server.poller)
    [notice] = server.texts
    assert "has a webhook" in notice and "hush" not in notice


async def test_the_kinds_of_update_are_only_added_to(server, telegram, serving):
    server.allowed_updates = ["message", "message_reaction"]
    async with serving(ann=telegram()):
        await server.until(lambda: server.poller)
    assert server.allowed_updates == ["message", "message_reaction", "edited_message", "callback_query"]


async def test_a_sink_that_does_not_listen_only_sends(server, telegram, serving):
    async with serving(ann=telegram(listen=False)) as app:
        assert not buttons(await say(app, server, "ann"))
        await anyio.wait_all_tasks_blocked()
    assert [method for method, _ in server.calls] == ["sendMessage"]


async def test_it_may_share_its_bot_with_a_sink_that_listens(server, telegram, serving):
    async with serving(ann=telegram(listen=False), bob=telegram(BOB)) as app:
        server.write("/help")
        server.write("/help", BOB, BOB)
        await server.confirmed()
        await app.idle()
    assert (server.asked, list(server.menus)) == ([BOB], [("chat", BOB)])
