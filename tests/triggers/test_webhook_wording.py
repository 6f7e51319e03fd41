"""What a person reads when a sender knows nothing of our format, and nobody wrote a template."""

import json
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import aiohttp
import pytest

from reactor import Agent
from reactor.triggers import Webhook
from tests.support import HOUR, Brain

pytestmark = pytest.mark.anyio

JSON, FORM = "application/json", "application/x-www-form-urlencoded"


@pytest.fixture
def hook(reactor):
    """Gives a function that posts a body, and returns the answer once the reactor has dealt with it."""

    @asynccontextmanager
    async def make(*engine, **options):
        async def post(body, kind=JSON, **headers):
            data = body if isinstance(body, str | bytes) else json.dumps(body)
            headers["Content-Type"] = kind
            async with aiohttp.request("POST", f"{app.url}/hooks/in", data=data, headers=headers) as response:
                answer = response.status, (await response.json()).get("error")
            await app.idle()
            return answer

        trigger = Webhook("in", auth=lambda headers, body: True, **options)
        async with reactor(Agent("home", *engine, triggers=[trigger]), listen="127.0.0.1:0") as app:
            yield post

    return make


@pytest.fixture
def event_of(hook):
    async def receive(body, kind=JSON, **headers):
        async with hook(brain := Brain()) as post:
            assert await post(body, kind, **headers) == (202, None)
        [[event]] = [wake.events for wake in brain.wakes]
        return event

    return receive


def kuma(up):
    cause = "200 - OK" if up else "timeout of 48000ms exceeded"
    beat = {"monitorID": 3, "status": int(up), "time": "2027-01-04 09:00:00", "msg": cause}
    monitor = {"id": 3, "name": "Shop", "url": "https://shop.example", "interval": 60, "body": "pw-1"}
    return {
        "heartbeat": beat | {"ping": 87 if up else None, "important": True},
        "monitor": monitor | {"basic_auth_pass": "pw-2", "pushToken": "pw-3"},
        "msg": f"[Shop] [{'✅ Up' if up else '🔴 Down'}] {cause}",
    }


def old_grafana(up):
    return {
        "evalMatches": [] if up else [{"value": 97.12345678901, "metric": "used", "tags": None}],
        "message": "The disk is filling",
        "orgId": 1,
        "ruleId": 4,
        "ruleName": "Disk",
        "ruleUrl": "https://grafana.example/d/1",
        "state": "ok" if up else "alerting",
        "title": f"[{'OK' if up else 'Alerting'}] Disk",
    }


def sonarr(up):
    return {
        "level": "warning",
        "message": "No download client is available",
        "wikiUrl": "https://wiki.example/health",
        "eventType": "HealthRestored" if up else "Health",
    }


def uptime_robot(up):
    return {
        "monitorID": "77",
        "monitorURL": "https://shop.example",
        "monitorFriendlyName": "Shop",
        "alertType": "2" if up else "1",
        "alertTypeFriendlyName": "Up" if up else "Down",
        "alertDetails": "HTTP 200 - OK" if up else "Connection Timeout",
        "alertDateTime": "1799053200",
    }


def no_words(up):
    return {"name": "backup", "status": "up" if up else "down"}


def grafana(**more):
    alert = {"status": "firing", "labels": {"alertname": "Disk"}, "annotations": {"summary": "It is filling"}}
    return {"alerts": [alert | more], "title": "[FIRING:1] Disk", "message": "**Firing**\n\nValue: …"}


FIRING = "Firing: Disk\nIt is filling"
CARD = {
    "type": "AdaptiveCard",
    "body": [
        {"type": "TextBlock", "size": "Large", "text": "Pump stopped"},
        {"type": "FactSet", "facts": [{"title": "Pressure", "value": "0.2 bar"}]},
    ],
}
SENDERS = {
    "Uptime Kuma, down": (kuma(False), "[Shop] [🔴 Down] timeout of 48000ms exceeded"),
    "Uptime Kuma, up": (kuma(True), "[Shop] [✅ Up] 200 - OK\nheartbeat ping: 87"),
    "Uptime Kuma, test": ({"heartbeat": None, "monitor": None, "msg": "Hook Testing"}, "Hook Testing"),
    "Home Assistant": (
        {"message": "It is warm", "title": "Freezer", "target": "phone", "data": {"temperature": -2.5}},
        "Freezer\nIt is warm\ntemperature: -2.5",
    ),
    "old Grafana": (old_grafana(False), "[Alerting] Disk\nThe disk is filling\nused: 97.1235"),
    "Grafana": (grafana(values={"A": 93.4, "B": 93.4, "C": 1}), f"{FIRING}\nValue: 93.4"),
    "Grafana, zero": (grafana(values={"A": 0, "C": 1}), f"{FIRING}\nValue: 0"),
    "Grafana, two queries": (grafana(values={"A": 7, "B": 20, "C": 1}), f"{FIRING}\nValues: A=7, B=20"),
    "Grafana, as a string": (
        grafana(
            values=None, valueString="[ var='B' labels={a=b} value=86.5 ], [ var='C' labels={} value=1 ]"
        ),
        f"{FIRING}\nValue: 86.5",
    ),
    "Grafana, no data": (grafana(values={"A": None}, valueString=""), FIRING),
    "Grafana, own message": (grafana() | {"message": "Clear /var"}, f"{FIRING}\nClear /var"),
    "a sensor": ({"name": "Freezer", "value": -2.0, "unit": "°C"}, "Freezer: -2 °C"),
    "measures inside": ({"title": "Air", "sensor": {"co2": 1400}}, "Air\nsensor co2: 1400"),
    "Gotify": ({"title": "Backup", "message": "It failed", "priority": 8}, "Backup\nIt failed"),
    "Apprise": (
        {"version": "1.0", "title": "Changed", "message": "Now €5", "attachments": [], "type": "info"},
        "Changed\nNow €5",
    ),
    "Slack attachments": (
        {
            "text": "",
            "username": "bot",
            "attachments": [
                {
                    "color": "danger",
                    "text": "Backup is late",
                    "fields": [{"title": "Period", "value": "1 day"}],
                }
            ],
        },
        "Backup is late\nPeriod: 1 day",
    ),
    "Slack blocks": (
        {
            "blocks": [
                {"type": "section", "text": {"type": "mrkdwn", "text": t}} for t in ("Build", "It broke")
            ]
        },
        "Build\nIt broke",
    ),
    "Discord": (
        {"content": None, "embeds": [{"description": "It is 61 °C", "title": "NAS", "color": 15158332}]},
        "NAS\nIt is 61 °C",
    ),
    "Teams": (
        {
            "@type": "MessageCard",
            "themeColor": "F00",
            "text": "3% is free",
            "title": "Disk",
            "summary": "Disk",
        },
        "Disk\n3% is free",
    ),
    "an adaptive card": (
        {"type": "message", "attachments": [{"content": CARD}]},
        "Pump stopped\nPressure: 0.2 bar",
    ),
    "Sonarr": (sonarr(True), "No download client is available\nlevel: warning\neventType: HealthRestored"),
    "Radarr": (
        {"eventType": "Download", "movie": {"title": "Metropolis", "year": 1927}, "isUpgrade": False},
        "eventType: Download\nmovie title: Metropolis\nmovie year: 1927\nisUpgrade: no",
    ),
    "IFTTT": ({"value1": "Doorbell", "value2": "Someone rang", "value3": ""}, "Doorbell\nSomeone rang"),
    "a value with its unit": (
        {"message": "Tank is low", "host": "shed", "value": 0, "unit": "l", "timestamp": 1799053200},
        "Tank is low\nhost: shed\nvalue: 0 l",
    ),
    "a state inside another word": ({"Message": "Backup", "Status": "up"}, "Backup\nStatus: up"),
    "JSON in a string": ({"Subject": "Queue", "Message": '{"depth": 12}'}, "Queue\ndepth: 12"),
    "a list": ([{"message": "A is down"}, {"b": 1}, "C"], "A is down\n\nb: 1\n\nC"),
    "a list inside": (
        {"alerts": [{"title": "A", "message": "Down"}, {"title": "B", "message": "Down"}]},
        "A\nDown\nB\nDown",
    ),
    "our own": ({"text": "Mine", "title": "T", "message": "M", "value": 3}, "Mine"),
    "nothing to show": ({"token": "abc", "note": None}, "A webhook came, with nothing in it to show."),
}


@pytest.mark.parametrize("sender", SENDERS)
async def test_a_sender_is_read_in_its_own_words_and_its_body_is_kept(event_of, sender):
    body, expected = SENDERS[sender]
    event = await event_of(body)
    assert event.text == expected
    assert event.data == (body["alerts"][0] if sender.startswith("Grafana") else body)


def multipart(value, disposition=b'name="text"', header=b""):
    return b"--b\r\nContent-Disposition: form-data; %b\r\n%b\r\n%b\r\n--b--\r\n" % (
        disposition,
        header,
        value,
    )


PARTS = "multipart/form-data; boundary=b"


async def test_a_form_is_read_like_json(event_of):
    assert (await event_of(urlencode(uptime_robot(False)), FORM)).text == "Shop\nDown\nConnection Timeout"
    event = await event_of(multipart(json.dumps(kuma(False)).encode(), b'name="data"'), PARTS)
    assert event.text == kuma(False)["msg"]


async def test_a_large_body_without_words_is_bounded_and_keeps_what_tells_most(event_of):
    run = {f"detail_{n}": "x" * 500 for n in range(300)} | {"name": "Tests", "conclusion": "failure"}
    body = {"workflow_run": run, "action": "completed", "repository": {"full_name": "shop/site"}}
    text = (await event_of(body, **{"X-GitHub-Event": "workflow_run"})).text
    assert text.startswith("GitHub workflow_run:\n") and len(text) <= 2000
    assert text.splitlines()[-5:] == [
        "workflow_run name: Tests",
        "workflow_run conclusion: failure",
        "action: completed",
        "repository full_name: shop/site",
        "… and 295 more",
    ]
    text = (await event_of([{"reading": n} for n in range(5000)])).text
    assert text.endswith("reading: 49\n\n… and 4950 more")
    body = {"pad": dict.fromkeys(range(3000), 1), "alerts": [{"message": f"Host {n}"} for n in range(3000)]}
    assert (await event_of(body)).text.splitlines() == [
        *(f"Host {n}" for n in range(20)),
        "alerts: 2980 more",
    ]


@pytest.mark.parametrize(
    "words", [{}, {"message": "No answer from https://me:hush@db.example/?token=hush&a=1"}]
)
async def test_secrets_stay_out_of_the_text(event_of, words):
    body = words | {
        "author": "cron",
        "passed": 12,
        "apiKey": "hush",
        "DB_PASSWORD": "hush",
        "auth": {"name": "hush"},
        "config": '{"client_secret": "hush"}',
        "fields": [{"name": "Access token", "value": "hush"}],
        "ping_url": "https://checks.example/hush",
        "url": "https://db.example/?key=hush",
    }
    event = await event_of(body)
    assert "hush" not in event.text and "author: cron\npassed: 12" in event.text
    assert event.data == body


@pytest.mark.parametrize("urgency", [3, 5])
@pytest.mark.parametrize("sender", [kuma, old_grafana, sonarr, uptime_robot, no_words])
async def test_down_up_and_down_again_are_three_messages(hook, clock, inbox, sender, urgency):
    async with hook(urgency=urgency) as post:
        for up in (False, True, False):
            await post(sender(up))
            await clock.advance(2 * HOUR)
    down, up, again = (message.text for message in inbox.messages)
    assert down == again != up


async def test_news_on_one_ntfy_channel_is_not_one_matter(hook, clock, inbox, event_of):
    async with hook() as post:
        for message in ("The washing is done", "A parcel is at the door"):
            await post({"topic": "home", "message": message, "tags": ["house"], "priority": 3})
            await clock.advance(2 * HOUR)
    assert [message.text for message in inbox.messages] == ["The washing is done", "A parcel is at the door"]
    assert (await event_of({"topic": "pump", "message": "Stopped", "urgency": 4})).topic == "pump"


CYRILLIC = "Насос".encode("cp1251")
ESCAPED = urlencode({"text": CYRILLIC})


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (CYRILLIC, "text/plain"),
        (b'{"text": "%b"}' % CYRILLIC, JSON),
        (b"text=" + CYRILLIC, FORM),
        (ESCAPED, FORM),
        (multipart(CYRILLIC), PARTS),
        (multipart(b"\xff", b'name="text"; filename="%b"' % CYRILLIC), PARTS),
    ],
)
async def test_a_code_page_is_refused_until_it_is_declared(hook, body, kind):
    async with hook(brain := Brain()) as post:
        for declared, name in [("", "UTF-8"), ("; charset=utf-8", "UTF-8"), ("; charset=us-ascii", "ASCII")]:
            status, error = await post(body, kind + declared)
            assert status == 400 and f"is not valid {name}" in error and "charset=" in error
        assert await post(body, f"{kind}; charset=windows-1251") == (202, None)
    assert [event.text for wake in brain.wakes for event in wake.events] == ["Насос"]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ('{"message": "Насос"}'.encode("utf-16"), f"{JSON}; charset=utf-16"),
        (multipart(CYRILLIC, header=b"Content-Type: text/plain; charset=cp1251\r\n"), PARTS),
        (multipart(b"\xff", 'name="text"; filename="Насос"'.encode()), PARTS),
        (multipart(b"\xff", b"name=\"text\"; filename*=cp1251''%CD%E0%F1%EE%F1"), PARTS),
    ],
)
async def test_a_charset_counts_wherever_it_is_declared(event_of, body, kind):
    assert (await event_of(body, kind)).text == "Насос"
