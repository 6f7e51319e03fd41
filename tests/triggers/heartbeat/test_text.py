import asyncio
import json
from pathlib import Path

import pytest

from reactor import Agent, Calendar, ConfigError, Cron, StoreError
from reactor.triggers import Heartbeat, Stream, Subscribe, Webhook
from tests.support import DAY, HOUR, MINUTE, Brain, lines

pytestmark = pytest.mark.anyio

MORNING = "## Weather (7:00)\n- Look at the sky.\n"
DISK = "## Disk (every 8 hours)\n- Check the free space.\n"
FILES = sorted(Path(__file__).with_name("cases").glob("files/*.md"))


def home(brain, text):
    return Agent("home", brain, triggers=[Heartbeat(text=text)])


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_text_gives_the_plan_of_the_same_file(tmp_path, dress):
    assert FILES
    for case in FILES:
        text = dress(case.read_text("utf-8"))
        (file := tmp_path / case.name).write_bytes(text.encode())
        assert Heartbeat(text=text).plan() == Heartbeat(file).plan() == Heartbeat(case).plan(), case.name


async def test_a_text_gives_the_wakes_of_the_same_file(reactor, clock, tmp_path):
    text = f"\ufeff{MORNING}{DISK}## Never report\n- Drizzle.\n".replace("\n", "\r\n")
    (file := tmp_path / "HEARTBEAT.md").write_bytes(text.encode())
    brain = Brain()
    async with reactor(home(brain, text), Agent("file", brain, triggers=[Heartbeat(file)])):
        await clock.advance(23 * HOUR)
    prompts = {
        agent: [wake.prompt.replace(f'"{agent}"', "") for wake in brain.wakes if wake.agent == agent]
        for agent in ("home", "file")
    }
    assert prompts["home"] == prompts["file"] and len(prompts["home"]) == 4
    assert "Drizzle" in prompts["home"][0]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"path": "HEARTBEAT.md", "text": DISK}, "a path or text, not both"),
        ({"text": "é" * (2**19 + 1)}, "larger than 1 MB"),
        ({"text": b"- Look"}, "must be a string, not bytes"),
        ({"text": "- Look\0"}, "NUL"),
        ({"text": "- Look \udcff"}, "not valid Unicode"),
    ],
)
def test_bad_text_is_refused_at_once(arguments, error):
    with pytest.raises(ConfigError, match=error):
        Heartbeat(**arguments)


def test_a_plan_says_what_was_understood_and_what_was_not():
    plan = Heartbeat(text=f"{MORNING}{DISK}## Dentist (Jan 15 at 2pm)\n- Go.\n").plan()
    assert [(task.name, task.when) for task in plan.tasks] == [("weather", "At 07:00"), ("disk", "Every 8h")]
    assert [stretch.line for stretch in plan.unused] == [5]
    assert plan.warnings[0].startswith("line 5: ") and "names one date" in plan.warnings[0]


async def test_triggers_that_do_not_watch_leave_no_task(reactor):
    triggers = [
        Heartbeat(text=MORNING),
        Calendar([Cron("noon", "Eat", "0 13 * * *")]),
        Webhook("door", auth="none"),
    ]
    assert not any(trigger.watches for trigger in triggers)
    assert Heartbeat().watches and Subscribe("prices").watches and Stream(lambda: None).watches
    async with reactor() as app:
        await app.idle()
        before = asyncio.all_tasks()
        await app.add_agent(Agent("home", triggers=triggers))
        await app.idle()
        assert asyncio.all_tasks() <= before
        assert len(await app.list_schedules()) == 2


@pytest.mark.contract
async def test_loading_the_same_text_again_changes_nothing(reactor, clock, inbox):
    brain, text = Brain(), f"{MORNING}{DISK}## Post (hourly)\n- Look.\n## Bins (every 3 hours)\n- Look.\n"
    text += "## Dentist (Jan 15 at 2pm)\n- Go.\n"  # it has a warning
    async with reactor(load=lambda name: home(brain, text)) as app:
        await app.reload("home")
        await clock.advance(MINUTE)
        await app.remove_schedule("post")
        await app.pause_schedule("bins")
        before, journal = await app.list_schedules(), app.journal()
        brain.wakes.clear()
        for _ in range(3):
            await app.reload("home")
            await clock.advance(MINUTE)
        assert await app.list_schedules() == before
        assert await lines(journal) == []
        await clock.advance(20 * HOUR)
    assert (brain.times, inbox.texts) == (["Mon 20:00", "Tue 04:00", "Tue 07:00"], [])


@pytest.mark.contract
@pytest.mark.parametrize(
    ("changed", "times"),
    [
        (MORNING.replace("7:00", "6:00") + DISK, ["Mon 20:00", "Tue 04:00", "Tue 06:00"]),
        (MORNING[:-5], ["Tue 07:00"]),  # a file that ends like this would count as half saved
        ("", []),
    ],
)
async def test_a_changed_text_applies_at_once(reactor, clock, changed, times):
    brain, texts = Brain(), [MORNING + DISK]
    async with reactor(load=lambda name: home(brain, texts[-1])) as app:
        await app.reload("home")
        await clock.advance(MINUTE)
        texts.append(changed)
        await app.reload("home")
        await clock.advance(DAY - HOUR)
    assert brain.times == ["Mon 12:00", *times]


async def test_a_calendar_that_declares_at_the_second_try_has_no_problem_left(reactor, clock, inbox):
    faults = [StoreError("the disk is full")]

    class Unlucky(Calendar):
        async def prepare(self, context):
            if faults:
                raise faults.pop()
            await super().prepare(context)

    async with reactor(Agent("home", triggers=[Unlucky()])):
        await clock.advance(DAY)
    assert (faults, inbox.texts) == ([], [])


@pytest.mark.parametrize("table", ["[agents.home.heartbeat]", '[[agents.home.triggers]]\ntype = "heartbeat"'])
def test_the_text_may_stand_in_reactor_toml(cli, table):
    cli.write("reactor.toml", f"[agents.home]\n{table}\ntext = {json.dumps(DISK)}\n")
    assert [task["name"] for task in cli.json("plan")["tasks"]] == ["disk"]
    cli.write("reactor.toml", f'[agents.home]\n{table}\npath = "HEARTBEAT.md"\ntext = ""\n')
    assert "not both" in cli("plan", status=1).stderr
