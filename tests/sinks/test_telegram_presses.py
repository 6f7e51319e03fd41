"""What a message looks like after its buttons are pressed."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from reactor import StoreError
from reactor.delivery.inbound import Seat
from tests.sinks.receivers import ANN, BOB, FORUM, buttons, message, styled
from tests.sinks.telegram_rig import say, server, serving, telegram  # noqa: F401
from tests.support import lines

pytestmark = pytest.mark.anyio


@dataclass
class Ears:
    """Gives its results in turn. An exception is raised."""

    results: list

    async def press(self, data, recipient, key=None):
        if isinstance(result := self.results.pop(0), Exception):
            raise result
        return result

    def menu(self):
        return []


def seated(sink, *results):
    sink.attach([Seat(sink, "telegram", SimpleNamespace(name="ann"), Ears(list(results)))])
    return sink


async def test_the_result_shows_below_the_formatted_text_and_replaces_its_like(server, telegram, serving):
    async with serving(ann=telegram()) as app:
        sent = await say(app, server, "ann", "🐢 **Rent**\n\n→ pay it")
        await server.press(sent, "Noise", ANN)
    async with serving(ann=telegram()):  # a restart: now only the message knows its results
        await server.press(sent, "Useful", ANN)
        await server.press(sent, "Snooze 1h", ANN)
        done = await server.press(sent, "Done", ANN)
    shown = server.shown(sent)
    assert shown["text"] == f"🐢 Rent\n\n→ pay it\n\n★ Rated: worth it.\n→ {done}"
    assert styled(shown) == [("bold", "Rent"), ("underline", "★")]
    assert list(buttons(shown)) == ["Too late", "Snooze 1h", "Mute topic"]
    assert all(edit["link_preview_options"]["is_disabled"] for edit in server.called("editMessageText"))


async def test_each_of_merged_requests_keeps_its_result_however_quick_the_presses(server, telegram):
    sink = seated(telegram(), "Approved.", "Not done: it is answered", "Rejected.")
    await sink.send(message("1. a\n2. b\n3. c", kind="approval", topic="p1 p2 p3"))
    for label in ("Approve 1", "Approve 1", "Reject 3"):
        server.push(callback_query=server.query(server.bodies[0], label, ANN))
    await sink.listen()
    assert server.posts[0]["text"] == "1. a\n2. b\n3. c\n\n1. Approved.\n3. Rejected."
    assert list(buttons(server.posts[0])) == ["Approve 2", "Reject 2"]


@pytest.mark.parametrize(("length", "end"), [(4080, "a\n\n→ Done for th…"), (4090, "aaa")])
async def test_near_the_limit_the_result_gives_way_and_never_the_text(server, telegram, length, end):
    sink = seated(telegram(), "Done for this week.")
    await sink.send(message("a" * length, kind="reminder"))
    assert await sink.handle_press(server.query(server.bodies[0], "Done", ANN))
    [shown] = server.posts
    assert shown["text"].startswith("a" * length) and shown["text"].endswith(end)
    assert (buttons(shown), server.answers) == ({}, ["Done for this week."])


async def test_a_press_counts_whether_or_not_its_message_can_be_edited(server, telegram, serving):
    async with serving(ann=telegram()) as app:
        journal, sent = app.journal(), await say(app, server, "ann")
        old = {"chat": {"id": ANN}, "message_id": 1, "date": 0}
        server.push(callback_query=server.query(sent, "Snooze 1h", ANN) | {"message": old})
        await server.confirmed()
        assert not server.called("editMessageText")
        server.broken = {"editMessageText": 400, "editMessageReplyMarkup": 500}
        assert "Snoozed" in await server.press(sent, "Snooze 1h", ANN)
        assert (len(await lines(journal, "snoozed")), len(server.called("editMessageText"))) == (2, 1)


async def test_a_press_that_changes_nothing_or_is_a_strangers_edits_nothing(server, telegram, serving):
    async with serving(ann=telegram()) as app:
        sent = await say(app, server, "ann")
        await server.press(sent, "Done", BOB)
        assert not server.called("editMessageText")
        for _ in range(2):
            await server.press(sent, "Snooze 1h", ANN)
    assert len(server.called("editMessageText")) == 1


async def test_a_press_that_could_not_be_stored_is_fetched_again(server, telegram):
    sink = seated(telegram(), StoreError("disk full"), "Done.")
    await sink.send(message("Rent"))
    server.push(callback_query=server.query(server.bodies[0], "Done", ANN))
    with pytest.raises(StoreError):
        await sink.listen()
    await sink.listen()
    assert "not recorded yet" in server.answers[0] and server.posts[0]["text"] == "Rent\n\n→ Done."


async def test_the_general_topic_takes_messages_and_presses(server, telegram, serving):
    async with serving(ann=telegram(FORUM, thread_id=1, allowed_users=[ANN])) as app:
        sent = await say(app, server, "ann")
        assert "message_thread_id" not in sent
        assert await server.press(sent, "Useful", ANN) == "Rated: worth it."
