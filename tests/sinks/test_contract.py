"""What every sink promises. Each secret here contains "hush"."""

import json
import logging
import subprocess
import sys
import traceback

import pytest

from reactor import Agent, ConfigError, SinkError
from reactor.sinks import Apprise, Console, File, Ntfy, Telegram, Webhook
from tests.sinks.receivers import (
    ANN,
    SECRET,
    TOKEN,
    HookServer,
    JsonServer,
    NtfyServer,
    TelegramServer,
    message,
)
from tests.support import SECOND, Inbox, lines

pytestmark = pytest.mark.anyio


class NtfyRoot(NtfyServer):
    """Takes only messages, so that the sink's questions about buttons use up no fault."""

    def faults_for(self, request):
        return self.faults if request.path == "/" else [404]


REMOTE = {
    "telegram": (TelegramServer, lambda url, **more: Telegram(TOKEN, ANN, base_url=url, poll=False, **more)),
    "ntfy": (NtfyRoot, lambda url, **more: Ntfy("hush-topic", token="tk_hush", base_url=url, **more)),
    "webhook": (HookServer, lambda url, **more: Webhook(f"{url}/hush?key=hush", secret=SECRET, **more)),
    "apprise": (JsonServer, lambda url, **more: Apprise(f"json://me:hush@{url[7:]}/hush", **more)),
}
remote = pytest.mark.parametrize("rig", REMOTE, indirect=True)
over_aiohttp = pytest.mark.parametrize("rig", ["telegram", "ntfy", "webhook"], indirect=True)


class Rig:
    def __init__(self, kind, make, read, server=None):
        self.kind, self.make, self.read, self.server = kind, make, read, server


@pytest.fixture(params=["console", "file", *REMOTE])
async def rig(request, tmp_path, capsys):
    path = tmp_path / "messages.jsonl"
    if (kind := request.param) == "console":
        yield Rig(
            kind, Console, lambda: capsys.readouterr().out.partition("): ")[2][:-1].replace("\n    ", "\n")
        )
    elif kind == "file":
        yield Rig(kind, lambda **more: File(path, **more), lambda: json.loads(path.read_bytes())["text"])
    else:
        receiver, make = REMOTE[kind]
        async with receiver() as server:
            yield Rig(kind, lambda **more: make(server.url, **more), lambda: "".join(server.texts), server)


async def failure(sink):
    with pytest.raises(SinkError) as caught:
        await sink.send(message("Hello"))
    return caught.value


async def test_a_long_text_full_of_markup_arrives_whole_and_as_it_is(rig):
    text = ('Żółw 🐢 *a_b* [x](y) <think> & "q" \\n {0} %s -2.5!\n' * 300).strip()
    await rig.make().send(message(text, topic="a\r\nX-Header: 1"))
    assert rig.read() == text


async def test_a_message_is_delivered_on_a_receipt_and_only_from_the_least_urgency(rig, reactor, inbox):
    async with reactor(Agent("home"), sinks=[rig.make(name="loud", min_urgency=4), inbox]) as app:
        journal = app.journal()
        await app.emit("home", "Post is here", urgency=3)
        await app.emit("home", "Freezer at -2 °C", urgency=4)
        await app.idle()
        receipts = [line.detail["sink"] for line in await lines(journal, "message_delivered")]
    assert sorted(receipts) == ["inbox", "inbox", "loud"]
    assert rig.read() == "Freezer at -2 °C"


async def test_it_stands_in_for_a_sink_that_fails(rig, reactor):
    broken = Inbox(SinkError("down"))
    async with reactor(Agent("home"), sinks=[broken, rig.make(fallback_for="inbox")]) as app:
        await app.emit("home", "Smoke", urgency=5)
        await app.idle()
    assert (broken.texts, rig.read()) == ([], "Smoke")


async def test_it_is_named_after_its_type_and_refuses_an_unknown_option(rig):
    assert rig.make().name == rig.kind
    with pytest.raises(ConfigError, match="min_urgency"):
        rig.make(min_urgncy=4)


@remote
async def test_a_passing_fault_is_retried_and_a_refusal_is_final_and_no_secret_shows(
    rig, reactor, clock, caplog
):
    caplog.set_level(logging.DEBUG)
    rig.server.faults = [503, 403]
    async with reactor(Agent("home"), sinks=[sink := rig.make()]) as app:
        journal = app.journal()
        await app.emit("home", "Freezer", urgency=4)
        await clock.advance(6 * SECOND)
        assert (rig.server.faults, rig.read()) == ([], "")
        assert await app.retry() == 1
        await app.idle()
        seen = await lines(journal)
    first, second = (line.detail for line in seen if line.kind == "delivery_failed")
    assert "503" in first["error"] and first["retry_at"]
    assert "403" in second["error"] and not second["retry_at"]
    assert rig.read() == "Freezer"
    assert caplog.text and "hush" not in f"{caplog.text} {seen} {sink!r}"


@remote
async def test_a_receiver_that_is_down_is_a_passing_fault_that_shows_no_secret(rig, caplog):
    caplog.set_level(logging.DEBUG)
    rig.server.faults = ["garble"]
    errors = [await failure(sink := rig.make())]
    await rig.server.__aexit__()
    errors.append(await failure(sink))
    for error in errors:
        assert (error.permanent, error.__cause__, error.__context__) == (False, None, None)
        assert "hush" not in "".join(traceback.format_exception(error)) + caplog.text


@over_aiohttp
async def test_a_request_to_slow_down_is_passed_on(rig):
    rig.server.faults = [429]
    error = await failure(rig.make())
    assert (error.permanent, error.retry_after) == (False, 17)


@over_aiohttp
@pytest.mark.parametrize(("fault", "permanent"), [("drop", False), (408, False), (307, True), (410, True)])
async def test_only_success_is_a_receipt(rig, fault, permanent):
    rig.server.faults = [fault]
    assert (await failure(rig.make())).permanent == permanent
    assert rig.read() == ""


def test_importing_and_building_sinks_loads_no_heavy_library():
    code = (
        "import sys; from reactor.sinks import *; url = 'http://127.0.0.1:1'; Apprise('json://127.0.0.1:1');"
        "Telegram('1:a', 1, base_url=url); Ntfy('a', base_url=url); Webhook(url, secret='abcd');"
        "print({'aiohttp', 'apprise'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
