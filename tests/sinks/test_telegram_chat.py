"""Talking back, from the phone through a whole reactor and back."""

import anyio
import pytest

from reactor.sinks.telegram import rivals
from reactor.sinks.telegram import sink as sink_module
from tests.sinks.receivers import ANN, BOB, FORUM, GROUP, buttons, styled
from tests.sinks.telegram_rig import say, server, serving, telegram  # noqa: F401
from tests.support import Brain, lines

pytestmark = pytest.mark.anyio


async def settled(app, server):
    await server.confirmed()
    await app.idle()


@pytest.mark.parametrize(("chat", "topic"), [(ANN, None), (GROUP, None), (FORUM, 5), (FORUM, 1)])
async def test_a_reply_to_any_part_wakes_the_agent_and_is_answered(server, telegram, serving, chat, topic):
    brain = Brain("The rent is due. " * 300, "It is **€900**.")
    async with serving(brain, ann=telegram(chat, thread_id=topic, allowed_users=[ANN])) as app:
        await say(app, server, "ann")
        where = chat, None if topic == 1 else topic
        server.write("and me?", BOB, *where, reply_to_message=server.posts[0])
        server.write("how much?", ANN, *where, reply_to_message=server.posts[0])
        await settled(app, server)
    _, wake = brain.wakes
    assert (wake.name, wake.about.text[:16], "how much?" in wake.prompt) == ("chat", "The rent is due.", True)
    answer = server.bodies[-1]
    assert (answer["text"], styled(answer), buttons(answer)) == ("It is €900.", [("bold", "€900")], {})
    assert (answer["chat_id"], answer.get("message_thread_id")) == where


async def test_a_command_needs_no_engine_and_a_forwarded_one_is_no_command(server, telegram, serving):
    async with serving(brain := Brain("That is a command."), ann=telegram()) as app:
        journal = app.journal()
        server.write("/quiet@home_bot 2h")
        await settled(app, server)
        assert not brain.wakes
        server.write("/quiet 9h", forward_origin={"type": "hidden_user"})
        await settled(app, server)
        assert (len(await lines(journal, "snoozed")), len(brain.wakes)) == (1, 1)
    assert {"status", "quiet", "done", "help"} <= server.menus["chat", ANN].keys()


async def test_what_is_fetched_again_after_a_restart_counts_once(server, telegram, serving, monkeypatch):
    brain = Brain("The rent is due.", "Noted.")
    monkeypatch.setattr(rivals, "TRIAL", 20)  # so nothing is confirmed
    async with serving(brain, ann=telegram()) as app:
        sent = await say(app, server, "ann")
        server.write("paid")
        server.push(callback_query=server.query(sent, "Snooze 1h", ANN))
        await server.until(lambda: server.answers)
        await app.idle()
    monkeypatch.setattr(rivals, "TRIAL", 0)
    assert len(server.updates) == 2
    async with serving(brain, ann=telegram()) as app:
        journal = app.journal()
        await settled(app, server)
        assert await lines(journal, "snoozed") == []
    assert (len(brain.wakes), server.texts) == (2, ["The rent is due.", "Noted."])


async def test_seen_and_later_show_their_results_under_an_alarm(server, telegram, serving):
    async with serving(ann=telegram()) as app:
        sent = await say(app, server, "ann", "Smoke", urgency=5)
        for label, left in [("Seen", ["Done", "Later"]), ("Later", ["Done"])]:
            result = await server.press(sent, label, ANN)
            assert server.posts[0]["text"] == f"Smoke\n\n→ {result}" and "Not done" not in result
            assert list(buttons(server.posts[0]))[5:] == left


async def test_typing_shows_while_the_agent_thinks_even_if_it_fails(server, telegram, serving, monkeypatch):
    monkeypatch.setattr(sink_module, "BETWEEN_TYPING", 0.01)
    server.broken["sendChatAction"] = 500

    async def think(wake):
        await server.until(lambda: len(server.called("sendChatAction")) > 2)
        return "Here I am."

    async with serving(think, ann=telegram(FORUM, thread_id=5, allowed_users=[ANN])) as app:
        server.write("hello?", ANN, FORUM, 5)
        await settled(app, server)
        await anyio.sleep(0.05)
        count = len(server.called("sendChatAction"))
        await anyio.sleep(0.05)
        assert len(server.called("sendChatAction")) <= count + 1
    assert server.called("sendChatAction")[0] == {
        "action": "typing",
        "chat_id": FORUM,
        "message_thread_id": 5,
    }
    assert server.texts == ["Here I am."]


@pytest.mark.parametrize(
    ("options", "webhook", "found"),
    [
        ({}, "", []),
        ({}, "https://other.example", ["hears nothing"]),
        ({"listen": False}, "https://other.example", []),
        ({"chat": GROUP}, "", ["hears nobody"]),
        ({"chat": GROUP, "allowed_users": [ANN]}, "", ["hears only replies and commands in its group"]),
    ],
)
async def test_the_doctor_says_what_keeps_a_person_from_being_heard(
    server, telegram, options, webhook, found
):
    server.webhook = webhook
    assert [text.split(",")[0] for text, _ in await telegram(**options).obstacles(ask=True)] == found
    assert server.polls == 0
