"""Hooks over real sockets: who may send, what is read, and what is answered."""

import asyncio
import gzip
import hashlib
import hmac
import io
import json
import logging
import sqlite3
import subprocess
import sys
import zlib
from contextlib import asynccontextmanager, closing
from urllib.parse import urlsplit

import aiohttp
import pytest
import standardwebhooks
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from reactor import Agent
from reactor.app import instance_of
from reactor.errors import ConfigError, StoreBusy
from reactor.triggers import Webhook
from reactor.waking import backlog
from reactor.web import body as body_limits
from tests.servers import SERVERS, Client, on_one_server, serving
from tests.support import MINUTE, SECOND, Brain, at, lines

pytestmark = pytest.mark.anyio

TOKEN = "s3cret-token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
WHSEC = "whsec_" + "c2VjcmV0" * 4


class Site:
    def __init__(self, app, client, brain):
        self.app, self.client, self.brain = app, client, brain

    async def post(self, body, kind=JSON, headers=BEARER, name="ci"):
        data = body if isinstance(body, str | bytes) else json.dumps(body)
        headers = {"Content-Type": kind, **headers}
        async with self.client.post(f"/hooks/{name}", data=data, headers=headers) as response:
            self.headers, self.answer = response.headers, await response.json()
            return response.status

    async def events(self):
        await self.app.idle()
        return [event for wake in self.brain.wakes for event in wake.events]

    @asynccontextmanager
    async def sent(self, head, path="/hooks/ci"):
        """A connection on which a request's head has gone out exactly as given."""
        url = urlsplit(self.app.url)
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        with closing(writer):
            start = f"POST {url.path}{path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n"
            writer.write(f"{start}{head}\r\n\r\n".encode())
            yield reader, writer

    @asynccontextmanager
    async def begin(self, length):
        """A request whose handler is waiting for the body."""
        async with self.sent(f"Content-Length: {length}\r\nExpect: 100-continue") as (reader, writer):
            assert b" 100 " in await reader.readuntil(b"\r\n\r\n")
            yield reader, writer


@pytest.fixture(params=SERVERS)
def server(request):
    return request.param


@pytest.fixture
def site(reactor, server):
    @asynccontextmanager
    async def make(**options):
        brain, options = (
            Brain(),
            options if "auth" in options else {"auth": "bearer", "secret": TOKEN} | options,
        )
        agent = Agent("home", brain, triggers=[Webhook("ci", **options)])
        async with serving(server, reactor, agent) as app, Client(app.url) as client:
            yield Site(app, client, brain)

    return make


async def test_the_answer_names_an_event_that_is_already_stored(site, store):
    body = {"text": "Build failed", "urgency": 5, "topic": "build", "run": 7}
    async with site() as s:
        assert await s.post(body) == 202
        with closing(sqlite3.connect(store)) as db:
            assert db.execute("SELECT id FROM events").fetchall() == [(s.answer["id"],)]
        [event] = await s.events()
    assert (event.text, event.urgency, event.topic, event.data) == ("Build failed", 5, "build", body)
    assert event.untrusted


async def test_a_wrong_token_and_an_unknown_hook_store_nothing(site):
    async with site() as s:
        for value in ("", "Bearer", "Bearer wrong", "Bearer é", f"Basic {TOKEN}"):
            assert await s.post("x", headers={"Authorization": value}) == 401
        assert await s.post("x", name="other") == 404
        assert (await s.client.get("/healthz")).status == 200
        assert await s.events() == []


async def test_githubs_published_vector_passes_and_a_redelivery_is_one_event(site):
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"X-Hub-Signature-256": signature, "X-GitHub-Delivery": "d-1"}
    async with site(auth="github", secret="It's a Secret to Everybody") as s:
        assert [await s.post("Hello, World!", "text/plain", headers) for _ in range(2)] == [202, 202]
        assert await s.post("Hello, World?", "text/plain", headers) == 401
        assert await s.post("Hello, World!", "text/plain", {}) == 401
        assert [(e.text, e.key) for e in await s.events()] == [("Hello, World!", "d-1")]


async def test_a_body_as_large_as_githubs_largest_is_taken_even_if_it_cannot_be_kept(site):
    body = json.dumps({"text": "Push", "pad": "é" * 12_500_000}, ensure_ascii=False).encode()
    headers = {"X-Hub-Signature-256": "sha256=" + hmac.new(b"k", body, hashlib.sha256).hexdigest()}
    async with site(auth="github", secret="k") as s:
        assert (await s.client.post("/hooks/ci", data=io.BytesIO(body), headers=headers)).status == 202
        [event] = await s.events()
    assert (event.text, list(event.data)) == ("Push", ["omitted"])


async def test_the_standard_signer_passes_within_five_minutes_of_our_clock(site, clock):
    def signed(name, age=0 * MINUTE):
        at = clock.now() - age
        signature = standardwebhooks.Webhook(WHSEC).sign(name, at, '{"text": "Paid"}')
        stamp = str(int(at.timestamp()))
        return {"webhook-id": name, "webhook-timestamp": stamp, "webhook-signature": f"v1,old {signature}"}

    async with site(auth="standard", secret=WHSEC) as s:
        for headers, status in [
            (signed("a"), 202),
            (signed("a") | {"Idempotency-Key": "unsigned"}, 202),
            (signed("b", 5 * MINUTE), 202),
            (signed("c", 6 * MINUTE), 401),
            (signed("c", -6 * MINUTE), 401),
            (signed("c") | {"webhook-id": "d"}, 401),
            (signed("c") | {"webhook-timestamp": "nan"}, 401),
        ]:
            assert await s.post('{"text": "Paid"}', headers=headers) == status
        assert [event.key for event in await s.events()] == ["a", "b"]


async def test_a_hosts_function_decides_and_its_failure_quotes_no_header(site):
    def check(headers, body):
        return int(headers["x-pin"]) == len(body)

    async with site(auth=check) as s:
        journal = s.app.journal()
        statuses = [await s.post("abc", "text/plain", h) for h in ({"X-Pin": "3"}, {"X-Pin": "4"}, {})]
        assert statuses == [202, 401, 401]
        assert await s.post("abc", "text/plain", {"X-Pin": TOKEN}) == 503
        await s.app.idle()
        [line] = await lines(journal, "trigger_problem")
    assert line.detail["problem"] == "the auth function failed with ValueError"


async def test_an_open_hook_cannot_raise_an_alarm_or_be_reached_from_a_web_page(site):
    async with site(auth="none") as s:
        assert await s.post({"text": "Fire", "urgency": 5}, headers={}) == 202
        assert await s.post({"text": "Ad"}, headers={"Sec-Fetch-Site": "cross-site"}) == 401
        assert [event.urgency for event in await s.events()] == [4]


PARTS = '--b\r\nContent-Disposition: form-data; name="text"\r\n\r\nCaffè\r\n--b--\r\n'


@pytest.mark.parametrize(
    ("body", "kind", "expected"),
    [
        ("Disk full\n", "text/plain", ("Disk full", None, None)),
        ("Caffè".encode("latin-1"), "text/plain; charset=latin-1", ("Caffè", None, None)),
        ("text=Caff%C3%A8+out&urgency=5&topic=bar", FORM, ("Caffè out", 5, "bar")),
        ("Backup failed: code=3", FORM, ("Backup failed: code=3", None, None)),
        ('{"text": "curl", "urgency": 5}', FORM, ("curl", 5, None)),
        ("payload=%7B%22text%22%3A%22Hi%22%7D", FORM, ("Hi", None, None)),
        (PARTS, "multipart/form-data; boundary=b", ("Caffè", None, None)),
        ('\ufeff{"text": "a\nb", "urgency": 5.0, "n": NaN, "m": 1e999}', JSON, ("a\nb", 5, None)),
        ('{"text": "cut \\ud83d", "urgency": "Critical", "topic": 7}', JSON, ("cut \\ud83d", 5, "7")),
        ('{"urgency": 90, "topic": {}}', JSON, ("urgency: 90", None, None)),
        ('{"text": "x", "urgency": null, "topic": " "}', JSON, ("x", None, None)),
        ('{"job": 7} failed', "text/plain", ('{"job": 7} failed', None, None)),
        ("[ERROR] {disk} full", FORM, ("[ERROR] {disk} full", None, None)),
        ("[1, 2]", JSON, ("1, 2", None, None)),
    ],
)
async def test_bodies_are_read_as_senders_really_write_them(site, body, kind, expected):
    async with site() as s:
        assert await s.post(body, kind) == 202
        assert [(e.text, e.urgency, e.topic) for e in await s.events()] == [expected]


async def test_what_the_sender_can_mend_is_refused_with_the_cause(site):
    async with site() as s:
        for body, kind, cause in [
            ('{"text": ', JSON, "not valid JSON"),
            ('{"text": "Disk "sda" is dead", "urgency": 5}', FORM, "column 17"),
            ('{"text": "Disk "sda" is dead", "urgency": 5}', "text/plain", "not valid JSON"),
            ('[{"text": "Disk dead", "urgency": 5},]', FORM, "not valid JSON"),
            ("{text: Disk dead, urgency: 5}", FORM, "not valid JSON"),
            ("{'text': 'Disk dead', 'urgency': 5}", FORM, "not valid JSON"),
            ({"text": "x", "urgency": 9}, JSON, "from 1 to 5"),
            ({"text": "x", "urgency": True}, JSON, "from 1 to 5"),
            ({"text": "x", "topic": []}, JSON, "topic must"),
            ("", JSON, "empty"),
            ("[" * 65 + "]" * 65, JSON, "nested"),
            ("[" * 200_000, JSON, "nested"),
            ("a=1&" * 2000, FORM, "1000 fields"),
            ("x", "text/plain; charset=nope", "charset"),
            ("x", "text/plain; charset=punycode", "charset"),
            ("x", "multipart/form-data; boundary=b", "boundary"),
        ]:
            assert (await s.post(body, kind), cause in s.answer["error"]) == (400, True), cause
        assert await s.events() == []
        assert await s.post("[" * 64 + "]" * 64) == 202


async def test_overlong_values_are_cut_and_stay_distinct(site):
    async with site() as s:
        for end in "aba":
            body = {"text": "x" * 150_000, "topic": "t\n" * 200 + end}
            assert await s.post(body, headers=BEARER | {"Idempotency-Key": "k" * 900 + end}) == 202
        first, second = await s.events()
    assert first.topic != second.topic
    assert (len(first.text), len(first.data["text"])) == (100_000, 150_000)


@on_one_server
@pytest.mark.parametrize(
    ("body", "count"),
    [
        ({"specversion": "1.0", "source": "a", "id": "1"}, 1),
        ({"object": "event", "id": "evt_1"}, 1),
        ({"type": "event_callback", "event_id": "Ev1"}, 1),
        ({"id": "door-1"}, 2),
    ],
)
async def test_an_id_in_the_body_is_a_key_only_where_it_names_the_delivery(site, body, count):
    async with site() as s:
        await s.post(body)
        await s.post(body)
        assert len(await s.events()) == count


async def test_a_filter_and_a_template_treat_the_senders_words_as_text(site):
    template = "{{ body.items[0] }} {{ body.no.such }}{{ headers }}{{ headers.authorization }}"
    async with site(filter="headers['x-kind'] == 'run' and body.n > 1", template=template) as s:
        journal, headers = s.app.journal(), BEARER | {"X-Kind": "run"}
        assert await s.post({"n": 2}) == 200
        assert await s.post({"n": 2, "items": ["{{ 7*7 }} <b>"]}, headers=headers) == 202
        assert await s.post({"n": "two", "items": ["odd"]}, headers=headers) == 202
        assert [event.text for event in await s.events()] == ["{{ 7*7 }} <b> (headers)", "odd (headers)"]
        [line] = await lines(journal, "trigger_problem")
    assert "let through" in line.detail["problem"]


async def test_the_size_limit_holds_for_declared_chunked_and_compressed_bodies(site):
    async def chunks():
        for _ in range(3):
            yield b"x" * 600

    async with site(max_bytes=1000) as s:
        assert await s.post("x" * 1000, "text/plain") == 202
        assert await s.post("x" * 1001, "text/plain") == 413
        assert (await s.client.post("/hooks/ci", data=chunks(), headers=BEARER)).status == 413
        packed = gzip.compress(b"x" * 500_000)
        assert await s.post(packed, "text/plain", BEARER | {"Content-Encoding": "gzip"}) == 413


async def test_a_sender_that_writes_all_before_it_reads_still_learns_of_the_size_limit(site):
    async with site(max_bytes=1000) as s, s.sent(f"Content-Length: {2**24}") as (reader, writer):
        writer.write(b"x" * 2**24)
        await writer.drain()
        assert b" 413 " in await reader.readline()


async def test_a_compressed_body_is_verified_and_read_after_decompression(site):
    body = b'{ "text":"Push",  "pad": "' + b"x" * 200_000 + b'"}'
    signed = {"X-Hub-Signature-256": "sha256=" + hmac.new(b"k", body, hashlib.sha256).hexdigest()}
    async with site(auth="github", secret="k") as s:
        for encoding, packed, status in [
            ("gzip", gzip.compress(body), 202),
            ("deflate", zlib.compress(body), 202),
            ("deflate", zlib.compress(body, wbits=-15), 202),
            ("identity", body, 202),
            ("gzip", b"not gzip at all", 400),
            ("br", b"not brotli at all", 400),
        ]:
            async with Client(s.app.url, headers=signed | {"Content-Encoding": encoding}) as client:
                assert (await client.post("/hooks/ci", data=packed)).status == status, encoding
        assert [event.text for event in await s.events()] == ["Push"] * 4


async def test_large_bodies_share_a_limit_and_a_sender_that_leaves_frees_its_part(site, monkeypatch, caplog):
    async def large():
        return await s.post("x" * 2**20, "text/plain", BEARER | {"Idempotency-Key": "k"})

    async def until(condition):
        while not condition():
            await s.client.get("/healthz")

    monkeypatch.setattr(body_limits, "MOST_HELD", 2**21)
    async with site() as s:
        bodies = s.app._site._bodies
        async with s.begin(2**22) as (_, writer):
            writer.write(b"x" * 2**21)
            await until(lambda: bodies._held > 2**21 - body_limits.STRIDE)
            assert (await large(), "at once" in s.answer["error"]) == (503, True)
        await until(lambda: bodies._held == 0)
        assert await large() == 202
        assert [event.key for event in await s.events()] == ["k"]
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


async def test_a_name_is_decoded_once_and_an_odd_one_is_not_found(site):
    wanted = {"%63i": 202, "caff%C3%A8": 202, "ci?a=%ff": 202}
    wanted |= dict.fromkeys(
        ["%2563i", "ci%2F", "ci/", "ci%0A", "ci%00", "%FF", "%", "", "../hooks/ci", "cj"], 404
    )
    async with site() as s:
        await s.app.add_agent(Agent("bar", triggers=[Webhook("caffè", auth="none")]))
        for name, status in wanted.items():
            async with s.sent("Content-Length: 1\r\nConnection: close", f"/hooks/{name}") as (reader, writer):
                writer.write(b"x")
                head, _, body = (await reader.read()).partition(b"\r\n\r\n")
            assert int(head.split()[1]) == status, name
            assert status == 202 or not any(word in body for word in (b"ci", b"caff", b"home", b"bar"))
        refused = await s.client.get("/hooks/ci")
        assert (refused.status, refused.headers["Allow"]) == (405, "POST")


async def test_a_slow_body_is_refused(site, clock):
    async with site() as s, s.begin(100) as (reader, writer):
        writer.write(b"x")
        await clock.advance(6 * SECOND)
        assert b" 408 " in await reader.readline()


async def test_a_full_backlog_asks_for_a_retry(site, monkeypatch):
    monkeypatch.setattr(backlog, "LARGEST", 2)
    async with site(debounce="1h") as s:
        assert [await s.post({"text": "x"}) for _ in range(3)] == [202, 202, 503]
        assert s.headers["Retry-After"] == "30"


async def test_a_full_disk_asks_for_a_retry_and_shows_no_path(site, store):
    async def allow(pages):
        await instance_of(s.app).runtime.store._db.execute(f"PRAGMA max_page_count = {pages}")

    async with site() as s:
        await allow(1)
        assert await s.post({"text": "x" * 50_000}) == 503
        assert s.headers["Retry-After"] and store.name not in s.answer["error"]
        await allow(10**6)
        assert await s.post({"text": "x" * 50_000}) == 202


async def test_a_request_in_flight_is_answered_before_the_store_closes(site):
    async def finish():
        async with s.begin(4) as (reader, writer):
            begun.set()
            while (await client.get("/healthz")).status == 200:
                pass
            writer.write(b"Late")
            return await reader.readline()

    begun = asyncio.Event()
    async with site() as s:
        client, sending = Client(s.app.url), asyncio.create_task(finish())
        await begun.wait()
    async with client:
        assert b" 202 " in await sending
    assert getattr(s.app, "app", s.app).url is None


@pytest.mark.parametrize("server", ["aiohttp"])
async def test_a_malformed_header_reaches_no_log(site, caplog):
    caplog.set_level(logging.DEBUG)
    async with site() as s:
        reader, writer = await asyncio.open_connection("127.0.0.1", s.app.url.rpartition(":")[2])
        with closing(writer):
            writer.write(f"POST /hooks/ci HTTP/1.1\r\nAuthorization Bearer {TOKEN}\r\n\r\n".encode())
            assert b" 400 " in await reader.readline()
    assert "a request failed" in caplog.text and TOKEN not in caplog.text


async def test_hooks_come_and_go_with_their_agents(site, inbox):
    async with site() as s:
        for text in ("First", "Second"):
            await s.app.add_agent(Agent(text, triggers=[Webhook("door", auth="none")]))
            assert await s.post({"text": text}, name="door") == 202
            await s.app.idle()
            await s.app.remove_agent(text)
            assert await s.post({"text": text}, name="door") == 404
    assert [(m.agent, m.text) for m in inbox.messages] == [("First", "First"), ("Second", "Second")]


@pytest.mark.parametrize("server", ["aiohttp"])
async def test_a_port_in_use_is_named_and_leaves_the_store_free(site, reactor, tmp_path):
    async with site() as s:
        taken, other = s.app.url.removeprefix("http://"), tmp_path / "other.db"
        with pytest.raises(ConfigError, match=f"{taken}: the port is in use"):
            await reactor(listen=taken, store=other).__aenter__()
        assert (await reactor(listen=taken, store=other).tick()).fired == 0
        with pytest.raises(StoreBusy):
            await reactor(listen=taken).__aenter__()


async def test_mounted_hooks_keep_our_size_limit_and_bring_nothing_else(reactor):
    app, host = (
        reactor(Agent("home", triggers=[Webhook("ci", auth="none")])),
        web.Application(client_max_size=10),
    )
    app.mount(host, prefix="/in/")
    assert [each.canonical for each in host.router.resources()] == ["/in/hooks/{name}"]
    async with TestClient(TestServer(host)) as client:
        for _ in range(2):
            assert (await client.post("/in/hooks/ci", data="x")).status == 503
            async with app:
                assert (await client.post("/in/hooks/ci", data="x" * 300_000)).status == 202


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"auth": "bearer"}, "needs a secret"),
        ({"auth": TOKEN}, "auth must be"),
        ({"auth": None}, "auth must be"),
        ({"auth": "none", "secret": TOKEN}, "unused"),
        ({"auth": "standard", "secret": TOKEN}, "base64"),
        ({"auth": "none", "name": "a/b"}, "URL"),
        ({"auth": "none", "filter": "body.a =="}, "not valid Jinja"),
        ({"auth": "none", "template": "{{ action }}"}, "body.action"),
    ],
)
def test_a_bad_setting_says_the_fix_and_not_the_secret(options, cause):
    with pytest.raises(ConfigError, match=cause) as caught:
        Webhook(**{"name": "ci"} | options)
    assert TOKEN not in str(caught.value)


def test_importing_the_trigger_loads_neither_aiohttp_nor_jinja():
    code = "import sys, reactor.triggers; print({'aiohttp', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


async def test_a_workspace_needs_listen_and_then_says_where_it_listens(cli):
    cli.env["HOOK"] = TOKEN
    cli.configure(
        'triggers = [{ type = "webhook", name = "ci", auth = "bearer", secret_env = "HOOK", '
        'filter = "body.job", template = "{{ body.job }} failed" }]'
    )
    assert "Add listen =" in cli("run", status=1).stderr
    cli.write("reactor.toml", 'listen = ":0"' + (cli.root / "reactor.toml").read_text())
    daemon = cli.daemon()
    url = daemon.output.partition("Listening on ")[2].partition(". ")[0]
    async with aiohttp.request("POST", f"{url}/hooks/ci", json={"job": "lint"}, headers=BEARER) as response:
        assert response.status == 202
    assert cli.messages(1)[0]["text"] == "lint failed"
    assert daemon.stop() == 0


@pytest.mark.parametrize("kind", [JSON, FORM])
async def test_a_list_of_our_objects_is_several_events_taken_once_and_whole(site, kind):
    body = [{"text": "Disk dead", "urgency": 5}, {"text": "Backup done", "urgency": 1}]
    async with site() as s:
        assert await s.post([body[0], {"text": "x", "urgency": 9}], kind) == 400
        assert await s.post(body * 501, kind) == 400
        for _ in range(2):
            assert await s.post(body, kind, BEARER | {"Idempotency-Key": "k"}) == 202
        assert sorted((e.text, e.urgency) for e in await s.events()) == [("Backup done", 1), ("Disk dead", 5)]


async def test_a_sender_can_say_that_a_matter_is_over(site):
    async with site() as s:
        for resolves in (True, "no"):
            await s.post({"text": "Up", "topic": "site", "resolves": resolves})
            await s.app.idle()
        assert [event.resolves for event in await s.events()] == [True, False]


async def test_a_sender_can_give_a_deadline_and_an_expiry(site):
    async with site() as s:
        assert (
            await s.post({"text": "Sign", "deadline": "17:00", "expires_at": at("18:00").timestamp()}) == 202
        )
        assert await s.post({"text": "Sign", "deadline": "soon"}) == 400
        assert "deadline must be a time" in s.answer["error"]
        assert await s.post({"text": "Fire", "urgency": 5, "deadline": "soon"}) == 202
        assert await s.post({"token": "abc", "expires_at": "2020-01-01"}) == 202  # someone else's format
        events = await s.events()
    assert [(each.deadline, each.expires_at) for each in events] == [
        (at("17:00"), at("18:00")),
        *[(None, None)] * 2,
    ]
