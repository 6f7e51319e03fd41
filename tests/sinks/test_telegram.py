import logging

import anyio
import pytest
from aiohttp import web

from reactor import ConfigError, ReactorError, SinkError
from tests.sinks.receivers import ANN, BOB, FORUM, GROUP, buttons, message
from tests.sinks.telegram_rig import agent, say, server, serving, telegram  # noqa: F401
from tests.support import SECOND, lines

pytestmark = pytest.mark.anyio


def elsewhere(query, chat):
    return query | {"message": query["message"] | {"chat": {"id": chat}}}


async def snoozed(journal):
    return [line.detail["recipient"] for line in await lines(journal, "snoozed")]


@pytest.mark.parametrize(
    ("text", "lengths"), [("a" * 4096, [4096]), ("a" * 4097, [4096, 1]), ("🐢" * 2049, [2048, 1])], ids=len
)
async def test_text_is_split_by_utf16_units_with_buttons_under_the_last_part(server, telegram, text, lengths):
    await telegram().send(message(text, topic="freezer"))
    assert [len(part) for part in server.texts] == lengths
    *others, last = map(buttons, server.bodies)
    assert list(last) == ["Useful", "Noise", "Too late", "Snooze 1h", "Mute topic", "Done", "Later"]
    assert not any(others)


async def test_blank_stretches_and_broken_characters_do_not_stop_a_message(server, telegram):
    await telegram(buttons=False).send(message("a\ud800" + "\n" * 9000 + "b"))
    assert [text.strip() for text in server.texts] == ["a\\ud800", "b"]
    assert not buttons(server.bodies[-1])


async def test_a_retry_goes_on_at_the_part_that_failed_even_after_an_alarm(server, telegram):
    sink, long = telegram(), message("a" * 4096 + "b" * 4096 + "c")
    server.faults = [None, 429]
    with pytest.raises(SinkError):
        await sink.send(long)
    await sink.send(message("!", id="m2", urgency=5))
    await sink.send(long)
    assert [text[0] for text in server.texts] == ["a", "!", "b", "c"]


@pytest.mark.parametrize(
    ("options", "fix"),
    [({"chat": BOB}, "unblock"), ({"chat": 99}, "chat_id"), ({"chat": FORUM, "thread_id": 9}, "thread_id")],
)
async def test_a_refusal_is_final_and_says_the_fix(server, telegram, options, fix):
    server.blocked = {BOB}
    with pytest.raises(SinkError, match=fix) as caught:
        await telegram(**options).send(message("Hello"))
    assert caught.value.permanent


async def test_a_page_from_a_proxy_is_no_receipt(server, telegram):
    server.faults = [web.Response(text="<h1>Sign in</h1>")]
    with pytest.raises(SinkError, match="other than Telegram") as caught:
        await telegram().send(message("Hello"))
    assert not caught.value.permanent


async def test_a_migrated_chat_is_followed_remembered_and_heard(server, telegram, serving, caplog):
    server.moved = {GROUP: FORUM}
    async with serving(ann=(sink := telegram(str(GROUP), allowed_users=[ANN]))) as app:
        assert "Rated" in await server.press(await say(app, server, "ann"), "Useful", ANN)
    await sink.send(message("Again"))
    assert server.asked == [GROUP, FORUM, FORUM]
    assert f"set chat_id to {FORUM}" in caplog.text


async def test_one_poller_routes_each_press_by_chat_and_thread(server, telegram, serving):
    sinks = {f"t{n}": telegram(FORUM, thread_id=n, allowed_users=[user]) for n, user in [(5, ANN), (6, BOB)]}
    async with serving(ann=telegram(ANN), work=telegram(ANN), **sinks) as app:
        journal = app.journal()
        sent = {name: await say(app, server, name) for name in ("ann", "work", "t5", "t6")}
        for name, user in [("t6", ANN), ("ann", BOB)]:
            assert f"{user}, is not in allowed_users" in await server.press(sent[name], "Snooze 1h", user)
        for name, user in [("t6", BOB), ("work", ANN), ("t5", ANN), ("ann", ANN)]:
            assert "Snoozed" in await server.press(sent[name], "Snooze 1h", user)
        assert await snoozed(journal) == ["t6", "work", "t5", "ann"]
    assert server.conflicts == 0


async def test_in_a_group_nobody_may_press_until_listed(server, telegram, serving):
    async with serving(all=telegram(GROUP)) as app:
        journal = app.journal()
        assert "may not" in await server.press(await say(app, server, "all"), "Snooze 1h", ANN)
        assert await snoozed(journal) == []


async def test_recipients_added_while_running_are_heard(server, telegram, serving):
    async with serving() as app:
        for name, user in [("ann", ANN), ("bob", BOB)]:
            await app.add_agent(agent(name, telegram(user)))
            assert "Rated" in await server.press(await say(app, server, name), "Noise", user)
    assert server.conflicts == 0


async def test_odd_updates_and_a_late_answer_stop_nothing_and_a_press_counts_once(server, telegram, serving):
    async with serving(ann=telegram()) as app:
        journal, sent = app.journal(), await say(app, server, "ann")
        late, stranger = (
            server.query(sent, "Snooze 1h", ANN),
            elsewhere(server.query(sent, "Snooze 1h", ANN), BOB),
        )
        server.open_queries.remove(late["id"])
        server.push(message={"text": "/start"})
        for query in ({"id": "1", "from": {"id": ANN}, "inline_message_id": "x"}, stranger, late):
            server.push(callback_query=query)
        for label in ("Useful", "Too late"):
            assert "Rated" in await server.press(sent, label, ANN)
        assert await snoozed(journal) == ["ann"]


async def test_a_press_is_heard_after_update_ids_start_lower(server, telegram, serving):
    async with serving(ann=telegram()) as app:
        await server.press(sent := await say(app, server, "ann"), "Useful", ANN)
        await server.until(lambda: not server.updates)
        server.push(over=True)  # ends the long poll with nothing
        await server.until(lambda: not server.poller)
        server.updates.clear()
        server.next_id = 7
        assert "Rated" in await server.press(sent, "Noise", ANN)


async def test_a_failing_poller_backs_off_warns_once_and_shows_no_token(
    server, telegram, serving, clock, caplog
):
    caplog.set_level(logging.DEBUG)
    pauses, sleep = [], clock.sleep

    async def noted(seconds):
        pauses.append(seconds)
        server.changed()
        await sleep(seconds)

    clock.sleep = noted
    server.poll_faults = [server.refuse(409, "Conflict: webhook is active") for _ in range(3)] + [
        429,
        "garble",
    ]
    async with serving(ann=telegram()) as app:
        for count in range(1, 6):
            await server.until(lambda: len(pauses) == count)  # noqa: B023
            await clock.advance(pauses[-1] * SECOND)
        assert "Rated" in await server.press(await say(app, server, "ann"), "Useful", ANN)
    assert pauses == [1, 2, 4, 17, 16]
    assert caplog.text.count("listen = false") == 1 and "hush" not in caplog.text


async def test_a_waiting_poller_keeps_the_reactor_neither_from_idling_nor_from_stopping(
    server, telegram, serving
):
    with anyio.fail_after(20):  # a poll is held for longer
        async with serving(ann=telegram()) as app:
            await server.until(lambda: server.poller)
            await app.idle()
        await server.until(lambda: not server.poller)
    assert server.polls == 1


async def test_a_tick_sends_but_does_not_poll(server, telegram, reactor):
    app = reactor(agent("ann", telegram()))
    await app.emit("ann", "Freezer", urgency=4)
    await app.tick()
    assert (server.texts, server.polls) == (["Freezer"], 0)


async def test_a_host_that_polls_hands_over_presses_and_keeps_its_own(server, telegram, serving):
    sink = telegram(ANN, poll=False)
    with pytest.raises(ReactorError, match="no reactor yet"):
        await sink.handle_press({})
    async with serving(ann=sink, bob=telegram(BOB, poll=False)) as app:
        journal, sent = app.journal(), await say(app, server, "bob")
        assert not await sink.handle_press(server.query(sent, "Snooze 1h", BOB) | {"data": "hosts-own"})
        assert not await sink.handle_press(elsewhere(server.query(sent, "Snooze 1h", BOB), GROUP))
        for user in (ANN, BOB):
            assert await sink.handle_press(server.query(sent, "Snooze 1h", user))
        assert await snoozed(journal) == ["bob"]
    assert [answer.split()[0] for answer in server.answers] == ["You", "Snoozed"]
    assert server.polls == 0


async def test_sinks_of_one_bot_must_agree_on_polling(telegram, serving):
    with pytest.raises(ConfigError, match="agree on poll"):
        async with serving(ann=telegram(ANN, poll=False), bob=telegram(BOB)):
            pass
