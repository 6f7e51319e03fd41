"""ntfy's buttons, against the real server. Each secret contains "hush"."""

import json
import logging
import time
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import anyio
import pytest
from aiohttp import web

from reactor import Agent, Escalation, Recipient, SinkError, StoreError
from reactor.delivery.inbound import Seat
from reactor.sinks import Ntfy, ntfy_presses
from reactor.sinks.ntfy_buttons import Signer, looks_random
from tests.sinks.ntfy_server import TOKEN, RealNtfy, buttons, until
from tests.sinks.receivers import Receiver, message
from tests.support import DAY, HOUR, NO_LEVERS

pytestmark = pytest.mark.anyio

TOPIC, GUESSABLE = "hush7f3a9c1e5b8d2046", "hush-house"
OPEN_TO_PRESSES = "everyone:reactor-presses-*:rw"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(ntfy_presses, "_FIRST_PAUSE", 0.02)


@pytest.fixture
async def ntfy(tmp_path):
    async with RealNtfy(tmp_path) as server:
        yield server


class Ears:
    """Takes a sink's presses in place of a reactor. It raises for the data in `unstorable`."""

    def __init__(self, sink):
        self.sink, self.pressed, self.unstorable = sink, [], set()
        sink.attach([Seat(sink=sink, name="ntfy", person=SimpleNamespace(name="default"), ears=self)])

    async def press(self, data, recipient, key=None):
        if data in self.unstorable:
            raise StoreError("the disk is full")
        self.pressed.append(data)
        return "Fine."


def ears_at(server, topic=TOPIC, **options):
    return Ears(Ntfy(topic, base_url=server.url, **options))


def request(*texts):
    numbered = [f"{number}. {text}" for number, text in enumerate(texts, 1)] if len(texts) > 1 else texts
    return message("\n".join(numbered), kind="approval", topic=" ".join(f"a{n}" for n in range(len(texts))))


class Bank:
    def __init__(self):
        self.paid = []

    async def pay(self, amount: int) -> str:
        self.paid.append(amount)
        return "paid"

    async def think(self, wake):
        if wake.name == "emit":
            await next(each for each in wake.tools if each.name == "pay")(amount=40)

    async def ask(self, app):
        await app.emit("home", "Pay the baker", action="irreversible")
        await app.idle()

    async def has_paid(self):
        return self.paid

    @property
    def agent(self):
        return Agent("home", self.think, tools=[self.pay])


async def line_of(journal, kind):
    with anyio.fail_after(30):
        async for line in journal:
            if line.kind == kind:
                return line
    raise AssertionError(f"no {kind}")


@pytest.mark.parametrize(
    ("fields", "labels"),
    [
        ({"urgency": 5}, ["Seen", "Done", "Later"]),
        ({"topic": "post"}, ["Done", "Later", "Noise"]),
        ({"kind": "reminder"}, ["Done", "Later"]),
        ({"kind": "digest"}, ["Noise", "Useful", "Too late"]),
        ({"kind": "approval", "topic": "a1"}, ["Approve", "Reject"]),
        ({"kind": "notice"}, []),
    ],
)
async def test_a_message_gets_its_most_useful_buttons_and_each_is_heard(ntfy, fields, labels):
    ears = ears_at(ntfy)
    await ears.sink.send(message("Hello", **fields))
    [shown] = await ntfy.read(TOPIC)
    assert list(buttons(shown)) == labels
    assert await ntfy.read(Signer(TOPIC, "").topic) == []  # asking what is allowed has published nothing
    for label in labels:
        await ntfy.press(shown, label)
    await ears.sink.listen()
    assert ears.pressed == [f"{label.split()[-1].lower()}:m1" for label in labels]


@pytest.mark.parametrize("letter", ["a", "ж", "🔥", '"'])
async def test_a_long_alarm_arrives_whole_and_only_its_first_part_rings_and_has_buttons(ntfy, letter):
    await ears_at(ntfy).sink.send(message(letter * 6000, urgency=5, topic="🔥" * 100))
    first, *rest = parts = await ntfy.read(TOPIC)
    assert "".join(part["message"] for part in parts) == letter * 6000
    assert (first["priority"], len(buttons(first))) == (5, 3)
    assert {(part["priority"], len(buttons(part))) for part in rest} == {(2, 0)}


async def test_merged_requests_each_get_their_own_buttons_after_their_last_word(ntfy):
    ears = ears_at(ntfy)
    await ears.sink.send(request("pay\n  40", "x" * 5000, "mail\n  1. hello"))
    shown = await ntfy.read(TOPIC)
    assert [(each["message"][:8], each["priority"], list(buttons(each))) for each in shown] == [
        ("1. pay\n ", 4, ["Approve 1", "Reject 1"]),
        ("2. xxxxx", 2, []),
        ("xxxxxxxx", 2, ["Approve 2", "Reject 2"]),
        ("3. mail\n", 2, ["Approve 3", "Reject 3"]),
    ]
    await ntfy.press(shown[2], "Approve 2")
    await ears.sink.listen()
    assert ears.pressed == ["approve:m1:2"]


async def test_approve_runs_the_call_and_no_secret_shows(tmp_path, reactor, caplog):
    caplog.set_level(logging.DEBUG)
    bank = Bank()
    async with RealNtfy(tmp_path, access=[f"ann:{GUESSABLE}:rw", OPEN_TO_PRESSES]) as ntfy:
        async with reactor(bank.agent, sinks=[Ntfy(GUESSABLE, token=TOKEN, base_url=ntfy.url)]) as app:
            await bank.ask(app)
            [shown] = await ntfy.read(GUESSABLE)
            await ntfy.press(shown, "Approve")
            assert await until(bank.has_paid) == [40]
        assert "hush" not in json.dumps(shown["actions"]) + caplog.text
    assert buttons(shown)["Approve"]["url"].rpartition("/")[2] not in caplog.text


async def test_a_press_counts_that_was_made_while_the_reactor_was_down(ntfy, reactor):
    bank = Bank()
    async with reactor(bank.agent, sinks=[Ntfy(TOPIC, base_url=ntfy.url)]) as app:
        await bank.ask(app)
    await ntfy.press((await ntfy.read(TOPIC))[0], "Approve")
    async with reactor(bank.agent, sinks=[Ntfy(TOPIC, base_url=ntfy.url)]):
        assert await until(bank.has_paid) == [40]


async def test_the_person_is_told_silently_when_a_press_did_nothing(ntfy, reactor):
    async def answers():
        return [each for each in await ntfy.read(TOPIC) if each["title"] == "reactor"]

    bank = Bank()
    async with reactor(bank.agent, sinks=[Ntfy(TOPIC, base_url=ntfy.url)]) as app:
        await bank.ask(app)
        await app.reject((await app.approvals())[0].id)
        await ntfy.press((await ntfy.read(TOPIC))[0], "Approve")
        [answer] = await until(answers)
    assert answer["message"].endswith("was rejected already") and (answer["priority"], bank.paid) == (2, [])


async def test_a_forged_altered_or_repeated_post_does_nothing(ntfy):
    ears = ears_at(ntfy)
    await ears.sink.send(message("Hello"))
    [shown] = await ntfy.read(TOPIC)
    data, expiry, signature = (body := buttons(shown)["Done"]["body"]).split()
    foreign = Signer("other", "").action(ntfy.url, "Done", data, time.time())["body"]
    altered = [
        body.replace("done", "later"),
        body.replace("m1", "m2"),
        f"{data} {int(expiry) + 1} {signature}",
    ]
    for junk in ["", "🔥" * 1000, "{", data, f"{data} {expiry} {'é' * 32}", foreign, *altered]:
        await ntfy.press(shown, "Done", body=junk)
    await ntfy.press(shown, "Noise")
    await ntfy.press(shown, "Noise")
    await ears.sink.listen()
    assert ears.pressed == ["noise:m1"]


def test_a_button_is_good_for_a_week_and_only_with_the_same_settings():
    body = Signer(TOPIC, TOKEN).action("", "Done", "done:m1", 1000)["body"]
    assert Signer(TOPIC, TOKEN).read(body, 1000 + 7 * 86400).data == "done:m1"
    assert Signer(TOPIC, TOKEN).read(body, 1001 + 7 * 86400) is None
    assert Signer(TOPIC, "").read(body, 1000) is None


async def test_knowing_an_open_topics_name_approves_and_mutes_nothing(ntfy):
    ears = ears_at(ntfy, GUESSABLE)
    await ears.sink.send(request("pay"))
    [shown] = await ntfy.read(GUESSABLE)
    assert list(buttons(shown)) == ["Reject"]
    for data in "approve:m1", "mute:m1", "snooze:m1", "reject:m1":
        await ntfy.press(
            shown, "Reject", body=Signer(GUESSABLE, "").action("", "", data, time.time())["body"]
        )
    await ears.sink.listen()
    assert ears.pressed == ["reject:m1"]


async def test_a_token_alone_brings_no_approve_to_a_topic_that_anyone_may_read(tmp_path):
    access = [f"ann:{GUESSABLE}:rw", f"everyone:{GUESSABLE}:ro", OPEN_TO_PRESSES]
    async with RealNtfy(tmp_path, access=access) as ntfy:
        await ears_at(ntfy, GUESSABLE, token=TOKEN).sink.send(request("pay"))
        assert [list(buttons(each)) for each in await ntfy.read(GUESSABLE)] == [["Reject"]]


def test_a_name_that_a_person_thought_up_does_not_pass_for_random():
    assert not any(
        map(looks_random, ["house", "a1b2c3d", "HomeAssistantAlerts2024", "alerts-2024-01-05-home"])
    )
    assert all(
        map(looks_random, ["9f86d081884c7d659a2feaa0c55ad015", "1b4e28ba-2fa1-41d2-883f-0016d3cca427"])
    )


@pytest.mark.parametrize(
    "rules",
    [[], ["ann:reactor-presses-*:rw"], ["everyone:reactor-presses-*:wo"]],
    ids=["one topic", "the phone may not write", "we may not read"],
)
async def test_a_server_that_would_refuse_a_press_gets_no_buttons_and_the_log_has_the_fix(
    tmp_path, reactor, clock, caplog, rules
):
    caplog.set_level(logging.INFO, "reactor")
    async with RealNtfy(tmp_path, access=[f"ann:{TOPIC}:rw", *rules]) as ntfy:
        async with reactor(Agent("home"), sinks=[Ntfy(TOPIC, token=TOKEN, base_url=ntfy.url)]) as app:
            for text in "Smoke", "Water":
                await app.emit("home", text, urgency=5)
                await clock.advance(DAY)
        shown = await ntfy.read(TOPIC)
    assert [(each["message"], buttons(each)) for each in shown] == [("Smoke", {}), ("Water", {})]
    [said] = [each for each in caplog.records if "ntfy" in each.message]
    assert said.levelname == "INFO" and "ntfy access everyone 'reactor-presses-*' read-write" in said.message


class OnlyPosts(Receiver):
    """A proxy that takes messages at its root, and gives every other request one status."""

    def __init__(self, status):
        super().__init__()
        self.status, self.others = status, 0

    async def take(self, request, raw):
        if (request.method, request.path) == ("POST", "/"):
            return self.keep(body := json.loads(raw), body["message"])
        self.others += 1
        return web.json_response({}, status=self.status)


@pytest.mark.parametrize("status", [200, 404, 429, 501])
async def test_a_proxy_that_only_takes_messages_is_asked_once_and_nobody_is_troubled(
    reactor, inbox, clock, caplog, status
):
    async with OnlyPosts(status) as proxy:
        sinks = [Ntfy(TOPIC, base_url=proxy.url), inbox]
        async with reactor(Agent("home"), sinks=sinks) as app:
            for text in "Smoke", "Water":
                await app.emit("home", text, urgency=5)
                await clock.advance(2 * HOUR)
    assert proxy.texts == inbox.texts == ["Smoke", "Water"]
    assert (proxy.others, caplog.text) == (1, "") and not any("actions" in body for body in proxy.bodies)


async def test_without_listen_it_only_sends(reactor):
    async with OnlyPosts(404) as proxy:
        sinks = [Ntfy(TOPIC, base_url=proxy.url, listen=False)]
        async with reactor(Agent("home"), sinks=sinks) as app:
            await app.emit("home", "Smoke", urgency=5)
            await app.idle()
    assert (proxy.others, proxy.bodies) == (
        0,
        [{"topic": TOPIC, "title": "home", "message": "Smoke", "priority": 5}],
    )


async def test_a_press_counts_that_was_made_while_the_connection_was_lost(ntfy):
    ears = ears_at(ntfy)
    await ears.sink.send(message("Hello"))
    [shown] = await ntfy.read(TOPIC)
    await ears.sink.listen()
    await ntfy.press(shown, "Noise")
    await ntfy.__aexit__()
    with pytest.raises(SinkError, match=r"^ntfy gave no answer: Connection refused$"):
        await ears.sink.listen()
    await ntfy.__aenter__()
    await ntfy.press(shown, "Done")
    await ears.sink.listen()
    assert ears.pressed == ["noise:m1", "done:m1"]


async def test_a_stream_that_falls_silent_is_given_up(ntfy, monkeypatch):
    ears = ears_at(ntfy)
    await ears.sink.listen()
    monkeypatch.setattr(ntfy_presses, "_SILENCE", 1)
    with anyio.fail_after(30), suppress(SinkError):  # on a busy machine, the fetch may time out as well
        await ears.sink.listen()


async def test_a_press_that_cannot_be_stored_holds_up_no_other_and_counts_later(ntfy):
    ears = ears_at(ntfy)
    await ears.sink.send(message("Hello"))
    for label in "Later", "Noise":
        await ntfy.press((await ntfy.read(TOPIC))[0], label)
    ears.unstorable = {"later:m1"}
    with pytest.raises(StoreError):
        await ears.sink.listen()
    ears.unstorable = set()
    await ears.sink.listen()
    assert ears.pressed == ["noise:m1", "later:m1"]


async def test_a_server_at_its_limit_is_left_alone_for_a_minute(tmp_path):
    async with RealNtfy(tmp_path, requests=3) as ntfy:
        sink = ears_at(ntfy).sink
        await sink.send(message("Hello"))
        with pytest.raises(SinkError, match="429") as caught:
            await sink.listen()
    assert caught.value.retry_after == 60


async def test_many_people_are_heard_within_the_servers_usual_limits(tmp_path, reactor):
    bank = Bank()
    async with RealNtfy(tmp_path, requests=60) as ntfy:
        guests = [Recipient(f"guest{n}", sinks=[Ntfy(f"guest{n}", base_url=ntfy.url)]) for n in range(150)]
        async with reactor(bank.agent, sinks=[Ntfy(TOPIC, base_url=ntfy.url)], recipients=guests) as app:
            await bank.ask(app)
            await ntfy.press((await ntfy.read(TOPIC))[0], "Approve")
            assert await until(bank.has_paid) == [40]


async def test_someone_who_is_added_later_is_heard(ntfy, reactor):
    async with reactor(Agent("home"), sinks=[Ntfy(TOPIC, base_url=ntfy.url)]) as app:
        journal = app.journal()
        for agent, topic in ("home", TOPIC), ("shop", "bob"):
            if agent == "shop":
                await app.add_agent(
                    Agent("shop", recipient=Recipient("bob", sinks=[Ntfy("bob", base_url=ntfy.url)]))
                )
            await app.emit(agent, "Post is here")
            await app.idle()
            await ntfy.press((await ntfy.read(topic))[0], "Noise")
            assert (await line_of(journal, "nudge_rated")).agent == agent


async def all_presses_count(app, ntfy, text):
    """Send a message and rate it. Presses count in their order, so the earlier ones have then counted too."""
    journal = app.journal()
    await app.emit("home", text)
    await app.idle()
    await ntfy.press((await ntfy.read(TOPIC))[-1], "Noise")
    await line_of(journal, "nudge_rated")


@pytest.mark.parametrize(("label", "times"), [(None, 3), ("Seen", 1), ("Done", 1), ("Later", 2)])
async def test_a_button_ends_an_alarms_repeats_and_counts_once_across_a_restart(
    ntfy, reactor, clock, label, times
):
    policy = replace(NO_LEVERS, escalate=Escalation(every="10m", times=2))
    async with reactor(Agent("home"), sinks=[Ntfy(TOPIC, base_url=ntfy.url)], policy=policy) as app:
        await app.emit("home", "Smoke", urgency=5)
        await app.idle()
        if label:
            await ntfy.press((await ntfy.read(TOPIC))[0], label)
        await all_presses_count(app, ntfy, "Post is here")
        await clock.advance(2 * HOUR)
    async with reactor(Agent("home"), sinks=[Ntfy(TOPIC, base_url=ntfy.url)], policy=policy) as app:
        await all_presses_count(app, ntfy, "The bus is late")
        await clock.advance(2 * HOUR)
    assert sum("Smoke" in each["message"] for each in await ntfy.read(TOPIC)) == times
