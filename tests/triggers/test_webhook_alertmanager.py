"""Alertmanager's notifications, written out and from the real program."""

import asyncio
import json
import re
import shutil
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import aiohttp
import pytest

from reactor import Agent
from reactor.triggers import Webhook
from tests.support import HOUR, Brain

pytestmark = pytest.mark.anyio

PROGRAM = shutil.which("prometheus-alertmanager")


def alert(name, severity="critical", began="10:00", ended=None):
    return {
        "status": "resolved" if ended else "firing",
        "labels": {"alertname": name, "severity": severity},
        "annotations": {"summary": "It broke"},
        "startsAt": f"2027-01-04T{began}:00Z",
        "endsAt": f"2027-01-04T{ended}:00Z" if ended else "0001-01-01T00:00:00Z",
        "fingerprint": name.encode().hex(),
    }


@pytest.fixture
def receiver(reactor):
    """Gives a function that posts alerts and returns the events that they led to."""

    @asynccontextmanager
    async def make(**options):
        async def notify(*alerts, **more):
            body = {"version": "4", "groupKey": "{}", "alerts": alerts, **more}
            async with aiohttp.request("POST", f"{app.url}/hooks/am", json=body) as response:
                assert response.status in (200, 202)
            await app.idle()
            wakes, brain.wakes = brain.wakes, []
            return sorted((event for wake in wakes for event in wake.events), key=lambda event: event.id)

        brain, hook = Brain(), Webhook("am", auth=lambda headers, body: True, **options)
        async with reactor(Agent("ops", brain, triggers=[hook]), listen=":0") as app:
            yield notify

    return make


async def test_each_alert_is_news_once_however_often_it_is_listed(receiver, clock):
    async with receiver() as notify:
        down, slow = await notify(alert("Slow", "warning"), alert("Down"))
        assert (down.text, down.urgency) == ("Firing: Down (severity=critical)\nIt broke", 5)
        assert (slow.urgency, slow.topic) == (3, "Slow/536c6f77")
        await clock.advance(4 * HOUR)
        [new] = await notify(alert("Slow", "warning"), alert("Down"), alert("Odd", "1"))
        assert (new.topic, new.urgency) == ("Odd/4f6464", None)
        [over] = await notify(alert("Down", ended="16:00"))
        assert (over.topic, over.urgency, over.resolves) == (down.topic, 3, True)
        assert await notify(alert("Down", ended="16:00")) == []
        assert len(await notify(alert("Down", began="16:05"))) == 1


async def test_an_alert_that_returns_with_its_old_start_is_an_alarm_again(receiver):
    for ended in ("11:00", "12:00", "13:00"):
        async with receiver() as notify:
            assert [event.urgency for event in await notify(alert("Down"))] == [5]
            assert await notify(alert("Down")) == []
            assert len(await notify(alert("Down", ended=ended))) == 1


async def test_the_filter_and_template_see_each_alert_and_a_cut_list_is_mentioned(receiver):
    shape = {"filter": "alert.labels.alertname != 'Watchdog'", "template": "{{ alert.labels.alertname }}!"}
    async with receiver(**shape) as notify:
        assert await notify(alert("Watchdog")) == []
        down, more = await notify(alert("Watchdog"), alert("Down"), truncatedAlerts=7)
    assert down.text == "Down!" and "7 left out" in more.text


@asynccontextmanager
async def alertmanager(folder, hook):
    webhook = {"url": hook, "http_config": {"authorization": {"credentials": "token"}}}
    route = {"receiver": "us", "group_wait": "0s", "group_interval": "200ms", "repeat_interval": "200ms"}
    config = folder / "alertmanager.yml"
    config.write_text(
        json.dumps({"route": route, "receivers": [{"name": "us", "webhook_configs": [webhook]}]})
    )
    process = await asyncio.create_subprocess_exec(
        PROGRAM,
        f"--config.file={config}",
        f"--storage.path={folder / 'data'}",
        "--web.listen-address=127.0.0.1:0",
        "--web.external-url=http://127.0.0.1",
        "--cluster.listen-address=",
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        said = ""
        while not (found := re.search(r'Listening on" address=(\S+)', said)):
            line = await process.stderr.readline()
            assert line, said
            said += line.decode()
        yield f"http://{found[1]}"
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()


@pytest.mark.skipif(not PROGRAM, reason="prometheus-alertmanager is not on PATH")
async def test_the_real_alertmanager_fires_repeats_and_resolves(reactor, inbox, tmp_path):
    async def tell(**more):
        body = [{"labels": {"alertname": "Down", "severity": "critical"}, **more}]
        async with aiohttp.request("POST", f"{url}/api/v2/alerts", json=body) as response:
            assert response.status == 200

    async def notifications():
        async with aiohttp.request("GET", f"{url}/metrics") as response:
            return float(
                re.search(r'notifications_total{integration="webhook"} (\S+)', await response.text())[1]
            )

    hook = Webhook("am", auth="bearer", secret="token")
    app = reactor(Agent("ops", triggers=[hook]), listen=":0")
    async with app, alertmanager(tmp_path, f"{app.url}/hooks/am") as url, asyncio.timeout(60):
        await tell()
        while await notifications() < 3:
            await asyncio.sleep(0.05)
        await tell(endsAt=datetime.now(UTC).isoformat())
        while len(inbox.messages) < 2:
            await asyncio.sleep(0.05)
    assert [(message.text, message.urgency) for message in inbox.messages] == [
        ("Firing: Down (severity=critical)", 5),
        ("Resolved: Down (severity=critical)", 3),
    ]
