"""Apprise against the real ntfy server, a mail server's socket, and stand-ins. Each secret contains "hush"."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager

import apprise
import pytest

from reactor import Agent, SinkError
from reactor.sinks import Apprise
from reactor.sinks.apprise.child import PRIORITIES
from tests.sinks.ntfy_server import PASSWORD, RealNtfy
from tests.sinks.receivers import JsonServer, Receiver, message

pytestmark = pytest.mark.anyio


async def failure(url):
    with pytest.raises(SinkError) as caught:
        await Apprise(url).send(message("Hello"))
    assert "hush" not in str(caught.value)
    return caught.value


@pytest.mark.parametrize(
    "text", ["smoke " * 1000, "дымок " * 1000, "🔥" * 1500], ids=["latin", "cyrillic", "emoji"]
)
async def test_a_long_alarm_reaches_ntfy_whole_and_rings_once(tmp_path, text):
    async with RealNtfy(tmp_path) as ntfy:
        await Apprise(f"ntfy://{ntfy.address}/house").send(message(text, urgency=5, topic="🔥" * 100))
        parts = await ntfy.read("house")
    assert "".join(part["message"] for part in parts).replace(" ", "") == text.replace(" ", "")
    assert [part["priority"] for part in parts] == [5] + [2] * (len(parts) - 1)
    assert parts[1]["title"].endswith(f"(2/{len(parts)})")


@pytest.mark.parametrize(
    ("query", "urgency", "priorities"),
    [("", 4, [3, 2]), ("?priority=high", 5, [4, 2]), ("?priority=min", 5, [1, 1])],
)
async def test_only_an_alarm_is_raised_and_a_priority_in_the_url_stands(tmp_path, query, urgency, priorities):
    async with RealNtfy(tmp_path) as ntfy:
        await Apprise(f"ntfy://{ntfy.address}/house{query}").send(message("a" * 6000, urgency=urgency))
        assert [part.get("priority", 3) for part in await ntfy.read("house")] == priorities


async def test_a_retry_through_ntfy_goes_on_at_the_part_that_failed():
    async with JsonServer() as server:
        server.faults = [None, 503]
        sink, alarm = Apprise(f"ntfy://{server.url[7:]}/house"), message("a" * 4000 + "b", urgency=5)
        with pytest.raises(SinkError, match="503"):
            await sink.send(alarm)
        await sink.send(alarm)
    assert server.texts == ["a" * 4000, "b"]


class PushServer(Receiver):
    async def take(self, request, raw):
        return self.keep(json.loads(raw), "")


@pytest.mark.parametrize(
    ("scheme", "field", "values"),
    [("gotify", "priority", [10, 3]), ("bark", "level", ["timeSensitive", "passive"])],
)
async def test_an_alarm_that_apprise_splits_rings_once(scheme, field, values):
    async with PushServer() as server:
        await Apprise(f"{scheme}://{server.url[7:]}/hushkey").send(message("smoke " * 6000, urgency=5))
    assert [body[field] for body in server.bodies] == values


@pytest.mark.parametrize(
    ("url", "alarm", "silent"),
    [
        (f"pover://{'u' * 30}@{'a' * 30}", "priority=high", "priority=moderate"),
        (f"psafers://{'a' * 20}", "priority=high", "priority=medium"),
        (f"prowl://{'a' * 40}", "priority=high", "priority=moderate"),
        (f"join://{'a' * 32}", "priority=emergency", "priority=moderate"),
        ("tgram://123456789:abcdefg_hijklmnop/1", "silent=no", "silent=yes"),
    ],
)
def test_apprise_reads_our_priorities_as_we_mean_them(url, alarm, silent):
    """These services have a fixed address, so nothing is sent."""
    service = apprise.Apprise.instantiate(url)
    priority = PRIORITIES[type(service).__name__]
    for value, meaning in (priority.alarm, alarm), (priority.silent[0], silent):
        setattr(service, priority.attribute, value)
        assert meaning in service.url()


async def test_a_wrong_password_at_ntfy_fails_for_good_and_is_named(tmp_path):
    async with RealNtfy(tmp_path, access=["ann:hush-topic:rw"]) as ntfy:
        wrong = await failure(f"ntfy://ann:hush-wrong@{ntfy.address}/hush-topic")
        barred = await failure(f"ntfy://ann:{PASSWORD}@{ntfy.address}/hush-other")
    assert wrong.permanent and "401 Unauthorized. Check the password" in str(wrong)
    assert barred.permanent and "403 Forbidden. Check the password" in str(barred)


@asynccontextmanager
async def mail_server(refusal=b"535 5.7.8 hush: bad credentials", *, hangs_up=False):
    """Yields a function from a password to an Apprise URL, and the mails that were taken."""
    mails = []

    async def serve(reader, writer):
        writer.write(b"220 mail\r\n")
        while words := (await reader.readline()).split():
            verb, reply = words[0].upper(), b"250 ok"
            if verb == b"EHLO":
                reply = b"250-mail\r\n250 AUTH PLAIN LOGIN"
            elif verb == b"AUTH":
                reply = b"235 ok" if base64.b64decode(words[-1]).endswith(PASSWORD.encode()) else refusal
            elif verb == b"DATA":
                writer.write(b"354 go on\r\n")
                mails.append(await reader.readuntil(b"\r\n.\r\n"))
            writer.write(reply + b"\r\n")
            if hangs_up and reply == refusal:
                break
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        yield lambda word: f"mailto://ann:{word}@127.0.0.1:{port}?from=a@example.org&to=b@example.org", mails


async def test_a_mail_goes_with_the_right_password():
    async with mail_server() as (url, mails):
        await Apprise(url(PASSWORD)).send(message("Smoke", urgency=5, topic="kitchen"))
    [mail] = mails
    assert b"Subject: home: kitchen" in mail and b"Smoke" in mail


async def test_a_wrong_mail_password_is_told_at_once_through_another_sink(reactor, inbox):
    async with mail_server() as (url, _), reactor(Agent("home"), sinks=[Apprise(url("hush")), inbox]) as app:
        await app.emit("home", "Post is here")
        await app.idle()
    [_, notice] = inbox.texts
    assert (
        "failed for good: the mail server refused the login (SMTP 535). Check the user and the password"
        in notice
    )
    assert "hush" not in notice


async def test_a_refused_login_is_final_even_if_the_server_then_hangs_up():
    async with mail_server(hangs_up=True) as (url, _):
        error = await failure(url("hush"))
    assert error.permanent and "SMTP 535" in str(error)


async def test_a_login_that_fails_for_now_is_tried_again():
    async with mail_server(b"454 4.7.0 try later") as (url, _):
        assert not (await failure(url("hush"))).permanent
