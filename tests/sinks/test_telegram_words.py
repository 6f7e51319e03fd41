"""Which messages are heard, and as what. The reactor's side is a stand-in that keeps what it is given."""

import time
from types import SimpleNamespace

import pytest

from reactor import StoreError
from reactor.delivery.inbound import Seat
from reactor.delivery.words import Words
from tests.sinks.receivers import ANN, BOB, BOT, FORUM, GROUP, message
from tests.sinks.telegram_rig import server, telegram  # noqa: F401

pytestmark = pytest.mark.anyio


class Ears:
    """Listens through the first of the sinks. It raises `faults[text]` for words with that text."""

    def __init__(self, **sinks):
        self.words, self.seats, self.faults = [], [], {}
        seats = [Seat(sink, "telegram", SimpleNamespace(name=name), self) for name, sink in sinks.items()]
        for seat in seats:
            seat.sink.attach(seats)
        self.listen = seats[0].sink.listen

    async def hear(self, words, seats):
        if words.text in self.faults:
            raise self.faults[words.text]
        self.words.append(words)
        self.seats.append([seat.person.name for seat in seats])

    def menu(self):
        return [("status", "How things stand")]

    @property
    def texts(self):
        return [words.text for words in self.words]


@pytest.fixture
def private(telegram):
    return Ears(ann=telegram())


@pytest.fixture
def group(telegram):
    return Ears(ann=telegram(GROUP, allowed_users=[ANN]))


async def test_a_reply_names_its_parent_by_the_ref_that_sending_gave(server, telegram):
    ears = Ears(ann=(sink := telegram()))
    sent = await sink.send(message("The rent is due"))
    server.write("paid", reply_to_message=server.posts[0])
    await ears.listen()
    key = f"telegram:7001:{ANN}:502"
    assert ears.words == [Words(text="paid", key=key, reply_to=sent.refs[0], replied_text="The rent is due")]


@pytest.mark.parametrize(
    ("fields", "text", "quoted"),
    [
        ({"forward_origin": {"type": "hidden_user"}}, "", "🐢 /mute it\nok?"),
        ({"via_bot": {"id": 5}}, "", "🐢 /mute it\nok?"),
        ({"entities": [{"type": "blockquote", "offset": 0, "length": 11}]}, "ok?", "🐢 /mute it"),
        ({"entities": [{"type": "expandable_blockquote", "offset": 3, "length": 8}]}, "🐢\nok?", "/mute it"),
        ({"quote": {"text": "pay"}, "external_reply": {"origin": {}}}, "🐢 /mute it\nok?", "pay"),
        ({"text": None, "caption": "How much?", "photo": [{}]}, "How much?", ""),
        ({"text": None, "caption": "/mute", "photo": [{}], "forward_origin": {}}, "", "/mute"),
    ],
)
async def test_only_a_persons_own_words_are_their_text(server, private, fields, text, quoted):
    server.push(message=server.written("🐢 /mute it\nok?") | fields)
    await private.listen()
    assert [(words.text, words.quoted) for words in private.words] == [(text, quoted)]
    assert server.texts == []


@pytest.mark.parametrize(("waited", "age"), [(-500, 0), (60, 0), (3600, 3600), (26 * 3600, 0)])
async def test_words_have_an_age_only_if_it_is_plausible(server, private, waited, age):
    server.write("in ten minutes", date=int(time.time()) - waited)
    await private.listen()
    assert private.words[0].age == pytest.approx(age, abs=30 if age else 0)


async def test_strangers_are_not_heard_and_get_nothing(server, group):
    server.write("hello", BOB, BOB)
    server.write("hello", ANN, ANN)
    server.write("/status@home_bot", BOB, GROUP)
    server.write(None, BOB, GROUP, voice={})
    server.write("as the group", ANN, GROUP, sender_chat={"id": GROUP})
    server.write("as a bot", ANN, GROUP, **{"from": {"id": ANN, "is_bot": True}})
    server.write("as nobody", ANN, GROUP, **{"from": None})
    server.push(edited_message=server.written("hello", BOB, GROUP))
    server.push(channel_post=server.written("news", ANN, GROUP))
    await group.listen()
    assert group.words == []
    assert {method for method, _ in server.calls} <= {"getUpdates", "getWebhookInfo", "setMyCommands"}


@pytest.mark.parametrize(
    ("text", "parent", "heard"),
    [
        ("paid", None, "paid"),
        ("mail a@b.example", None, "mail a@b.example"),
        ("/quiet@HOME_bot 2h", None, "/quiet 2h"),
        ("@home_bot /status", None, "/status"),
        ("/status@other_bot", None, None),
        ("/status@other_bot", BOT["id"], None),
        ("dinner, @bobby?", None, None),
        ("@home_bot_2 hello", None, None),
        ("yes please", BOB, None),
        ("/remind 9:00", BOB, "/remind 9:00"),
        ("@home_bot, is that so?", BOB, "is that so?"),
        ("ask @bobby, @home_bot", None, "ask @bobby, @home_bot"),
        ("@bobby has paid", BOT["id"], "@bobby has paid"),
        ("and eggs", ANN, "and eggs"),
    ],
)
async def test_in_a_group_what_is_said_to_others_is_not_heard(server, group, text, parent, heard):
    reply = {"reply_to_message": server.written("earlier", parent, GROUP)} if parent else {}
    server.write(text, ANN, GROUP, **reply)
    await group.listen()
    assert group.texts == ([heard] if heard else [])


async def test_in_a_private_chat_only_another_bots_command_is_not_for_us(server, private):
    for text in ("ask @bobby", "/help@other_bot", "/help@home_bot"):
        server.write(text)
    await private.listen()
    assert private.texts == ["ask @bobby", "/help"]


async def test_words_go_to_the_seats_of_their_topic_and_user(server, telegram):
    def sink(topic, user=ANN):
        return telegram(FORUM, thread_id=topic, allowed_users=[user])

    ears = Ears(general=sink(1), five=sink(5), work=sink(5), bob=sink(5, BOB))
    server.write("in five", ANN, FORUM, 5)
    server.write("in six", ANN, FORUM, 6)
    server.write("a chain", ANN, FORUM, message_thread_id=5, reply_to_message=server.post(BOT, FORUM))
    await ears.listen()
    assert (ears.texts, ears.seats) == (["in five", "a chain"], [["five", "work"], ["general"]])
    assert [bool(words.reply_to) for words in ears.words] == [False, True]


async def test_a_group_is_still_heard_after_it_becomes_a_supergroup(server, group):
    server.write(None, BOB, GROUP, migrate_to_chat_id=FORUM)
    server.write("still there?", ANN, FORUM)
    await group.listen()
    assert group.texts == ["still there?"]


async def test_what_cannot_be_read_gets_one_short_word(server, private):
    voice = server.write(None, voice={"duration": 3})
    for _ in range(3):
        server.write(None, photo=[{}], media_group_id="a")
    for caption in ({"caption": "Which?"}, {}):
        server.write(None, photo=[{}], media_group_id="b", **caption)
    server.write(None, pinned_message={})
    await private.listen()
    assert (private.texts, server.texts) == (["Which?"], ["I can only read text. Please type it."] * 2)
    assert server.bodies[0]["reply_parameters"]["message_id"] == voice["message_id"]


async def test_an_edit_is_not_acted_on_and_the_person_is_told_once(server, private):
    post = server.write("/remind 9:00 tea")
    for text in ("/remind 10:00 tea", "/remind 11:00 tea"):
        server.push(edited_message=post | {"text": text})
    server.push(edited_message=server.written(None, location={}))
    await private.listen()
    assert private.texts == ["/remind 9:00 tea"]
    assert server.texts == ["I do not follow edits. If it matters, please send it as a new message."]


async def test_while_the_store_is_down_nothing_is_confirmed_or_overtaken(server, private):
    private.faults["two"] = StoreError("disk full")
    for text in ("one", "two", "three"):
        server.write(text)
    for _ in range(6):
        with pytest.raises(StoreError):
            await private.listen()
    assert [update["message"]["text"] for update in server.updates] == ["two", "three"]
    private.faults.clear()
    await private.listen()
    assert private.texts == ["one", "two", "three"]


async def test_an_update_that_always_fails_is_left_behind_and_the_person_told(server, private):
    private.faults["poison"] = ValueError("a bug")
    for odd in (7, {"chat": "x"}, {"chat": {"id": ANN}, "text": ["x"]}):
        server.push(message=odd)
    server.write("poison")
    server.write("next")
    for _ in range(2):
        with pytest.raises(ValueError, match="a bug"):
            await private.listen()
    await private.listen()
    assert (private.texts, server.texts) == (["next"], ["I could not take this message. Please try again."])


async def test_the_menu_is_set_once_and_only_for_our_people(server, telegram):
    ears = Ears(ann=telegram(), both=telegram(GROUP, allowed_users=[ANN, BOB]), nobody=telegram(FORUM))
    for text in "abc":
        server.write(text)
        await ears.listen()
    scopes = [("chat", ANN), ("chat_member", GROUP, ANN), ("chat_member", GROUP, BOB)]
    assert server.menus == {scope: {"status": "How things stand"} for scope in scopes}
    assert len(server.called("setMyCommands")) == 3


async def test_a_menu_that_is_refused_stops_nothing(server, private):
    server.broken["setMyCommands"] = 400
    for text in "abc":
        server.write(text)
        await private.listen()
    assert (private.texts, len(server.called("setMyCommands"))) == (["a", "b", "c"], 1)


async def test_a_host_that_polls_hands_over_messages(server, telegram):
    ears = Ears(ann=(sink := telegram(poll=False)))
    assert await sink.handle_message(server.written("paid", caption=None, entities=None))
    assert not await sink.handle_message(server.written("hello", BOB, BOB))
    assert (ears.texts, server.calls) == (["paid"], [])
