import subprocess
import sys

import pytest

from reactor import Agent, Policy
from reactor.errors import ConfigError
from reactor.runtime.supervisor import TriggerRunner
from reactor.triggers.threshold.trigger import Threshold
from reactor.workspace import registry
from reactor.workspace.workspace import Workspace
from tests.support import HOUR, MINUTE, Brain, lines

pytestmark = pytest.mark.anyio

REPEATS = Policy(min_urgency=None, max_per_day=None, quiet_hours=None, min_gap=None, review=None)


def home(*samples, engine=None, agent="home", **settings):
    """Its probe gives the samples in turn, and then the last one again."""
    probe = Brain(*samples)
    threshold = Threshold("Disk", lambda: probe(None), **{"above": 90, "unit": "%"} | settings)
    return Agent(agent, engine, triggers=[threshold])


async def test_a_crossing_and_its_recovery_are_each_told_once_across_restarts(reactor, clock, inbox):
    for samples in ([50, 93.44], [95, 85, 95], [71], [71]):
        async with reactor(home(*samples, clear=80, lasts="2m")):
            await clock.advance(5 * MINUTE)
    assert inbox.texts == ["Disk is at 93.4%, above 90% for 2m.", "Disk is back at 71%, no longer above 90%."]


@pytest.mark.parametrize(
    ("value", "level", "text"),
    [
        (90.004, 90, "90.004 °C, above 90 °C"),
        (-9.5321, -15, "-9.53 °C, above -15 °C"),
        (1234567.8, 1e6, "1,234,568 °C, above 1,000,000 °C"),
        (0.00123456, 0.0012345, "0.001235 °C, above 0.0012345 °C"),
    ],
)
async def test_numbers_are_rounded_but_never_onto_the_level(reactor, inbox, value, level, text):
    await reactor(home(value, above=level, unit="°C")).tick()
    assert inbox.texts == [f"Disk is at {text}."]


async def test_the_duration_carries_over_ticks_but_not_over_an_outage(reactor, clock, inbox):
    for pause in (9 * HOUR, 5 * MINUTE, 5 * MINUTE, MINUTE):
        assert not inbox.texts
        await reactor(home(95, every="5m", lasts="10m")).tick()
        clock.jump(pause)
    assert inbox.texts == ["Disk is at 95%, above 90% for 10m."]


@pytest.mark.parametrize("urgency", [3, 5])
async def test_a_second_crossing_is_no_repeat_and_a_recovery_is_no_alarm(reactor, clock, inbox, urgency):
    async with reactor(home(95, 50, 95, 50, urgency=urgency), policy=REPEATS):
        await clock.advance(5 * MINUTE)
    assert [message.urgency for message in inbox.messages] == [urgency, 3, urgency, 3]


@pytest.mark.parametrize("reply", [None, "Look at the disk."])
async def test_a_second_crossing_is_told_whatever_the_engine_made_of_the_recovery(
    reactor, clock, inbox, reply
):
    async with reactor(home(95, 50, 95, engine=Brain("Full.", reply, "Full.")), policy=REPEATS):
        await clock.advance(5 * MINUTE)
    assert inbox.texts.count("Full.") == 2


async def test_an_engine_cannot_silence_a_crossing_of_urgency_five(reactor, clock, inbox):
    async with reactor(home(95, 50, urgency=5, engine=Brain(None))):
        await clock.advance(5 * MINUTE)
    assert inbox.texts == ["Disk is at 95%, above 90%.", "Disk is back at 50%, no longer above 90%."]


async def test_thresholds_of_one_name_are_never_the_same_matter(reactor, inbox):
    twice = Agent("home", triggers=[Threshold("Disk", lambda: 95, above=90)] * 2)
    async with reactor(twice, home(95, agent="nas"), home(95, agent="pi", topic="sd"), policy=REPEATS) as app:
        await app.idle()
    assert sum(text.count("Disk is at") for text in inbox.texts) == 4


async def test_a_failing_probe_is_reported_once_also_across_restarts(reactor, clock):
    brain = Brain()
    for _ in range(2):
        async with reactor(home(OSError("no \x1b[31msensor"), engine=brain, urgency=5)):
            await clock.advance(10 * MINUTE)
    [[event]] = [wake.events for wake in brain.wakes]
    assert event.text == "Disk could not be read 3 times in a row: OSError: no sensor"
    assert (event.untrusted, event.urgency, event.topic) == (True, 4, "home/Disk/probe")


async def test_the_journal_says_once_that_a_probe_fails_and_that_it_works_again(reactor, clock):
    async with reactor(home(*(OSError(n) for n in range(6)), 50)) as app:
        seen = app.journal()
        await clock.advance(10 * MINUTE)
        found = await lines(seen, "trigger_problem", "trigger_recovered")
    assert [line.kind for line in found] == ["trigger_problem", "trigger_recovered"]


async def test_a_slow_probe_times_out_and_does_not_delay_the_start(reactor, clock, inbox):
    async def slow():
        await clock.sleep(HOUR)

    async with reactor(Agent("home", triggers=[Threshold("Disk", slow, above=90)])):
        await clock.advance(5 * MINUTE)
    assert inbox.texts == ["Disk could not be read 3 times in a row: timed out after 10s"]


async def test_only_a_change_of_state_is_written(reactor, clock, monkeypatch):
    writes, emit = [], TriggerRunner.emit
    monkeypatch.setattr(TriggerRunner, "emit", lambda *a, **k: writes.append(k) or emit(*a, **k))
    async with reactor(home(1, 2, 3, 95, 96, 97)):
        await clock.advance(20 * MINUTE)
    assert len(writes) == 1


async def test_a_call_that_only_reads_the_store_takes_no_sample(reactor):
    samples = []
    await reactor(
        Agent("home", triggers=[Threshold("x", lambda: samples.append(1), above=1)])
    ).list_schedules()
    assert not samples


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"probe": None}, "exactly one of"),
        ({"command": ["df"]}, "exactly one of"),
        ({"probe": "disc"}, "Did you mean 'disk'"),
        ({"below": 1}, "either above or below"),
        ({"above": float("nan")}, "above must be a finite number"),
        ({"above": True}, "above must be a finite number"),
        ({"above": 100}, "less than 100"),
        ({"clear": 95}, "clear must be at most 90"),
        ({"every": 0}, "every must be a duration above zero"),
        ({"field": "a"}, "field goes only with url"),
        ({"probe": None, "command": "df -h"}, "must be a list"),
        ({"probe": None, "url": "http://me:hunter2@127.0.0.1/"}, "no user or password"),
        ({"probe": None, "url": "127.0.0.1/?key=hunter2"}, "http or https"),
        ({"probe": None, "url": "http://127.0.0.1/", "token": "hunter2\nx"}, "one line"),
    ],
)
def test_a_bad_setting_is_refused_with_its_fix(settings, words):
    with pytest.raises(ConfigError, match=words) as raised:
        Threshold("x", **{"probe": "disk", "above": 90} | settings)
    assert "hunter2" not in str(raised.value)


async def test_every_kind_of_probe_works_from_reactor_toml(tmp_path, clock, inbox, monkeypatch):
    from aiohttp import test_utils, web

    async def answer(request):
        return web.json_response({"a.b": [len(request.headers["Authorization"])]})

    monkeypatch.setitem(registry.BUILT_IN["triggers"], "threshold", f"{Threshold.__module__}:Threshold")
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setenv("MY_TOKEN", "abc")
    (tmp_path / "level.txt").write_text(" 87%\r\n", encoding="utf-8-sig")
    async with test_utils.RawTestServer(answer) as server:
        probes = {
            "Disk": 'probe = "disk"\npath = "."',
            "Memory": 'probe = "memory"',
            "Load": 'probe = "load"',
            "Function": 'probe = "os:getpid"',
            "Command": 'command = ["cat", "level.txt"]',
            "Web": f'url = "{server.make_url("/")}"\nfield = ["a.b", "0"]\ntoken_env = "MY_TOKEN"',
        }
        table = '[[agents.home.triggers]]\ntype = "threshold"\nname = "{}"\nabove = -1\n{}\n'
        policy = "[policy]\nmax_per_day = false\nmin_gap = false\nquiet_hours = false\n"
        (tmp_path / "reactor.toml").write_text(policy + "".join(table.format(*p) for p in probes.items()))
        await Workspace.load(tmp_path).reactor(clock=clock, sinks=[inbox]).tick()
    said = "\n".join(inbox.texts)
    assert [name for name in probes if f"{name} is at " not in said] == []
    assert "Command is at 87," in said
    assert "Web is at 10," in said


def test_heavy_libraries_load_on_first_use_only():
    code = f"""import sys; from {Threshold.__module__} import Threshold
Threshold("a", "disk", above=1); Threshold("b", url="http://127.0.0.1/", above=1)
print([name for name in ("aiohttp", "psutil") if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
