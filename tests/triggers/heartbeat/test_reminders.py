"""A request for a reminder runs at its time, however it is put and wherever it stands."""

import pytest

from reactor import Agent, Policy
from reactor.triggers import Heartbeat
from reactor.triggers.heartbeat.reader import parse
from tests.support import DAY, Brain, at
from tests.triggers.heartbeat.test_files import schedules


@pytest.mark.parametrize(
    ("line", "cron"),
    [
        ("Don't forget my pill every day at 8:00", "0 8 * * *"),
        ("Do not forget the bins on Tuesdays at 19:00", "0 19 * * 2"),
        ("Never let me skip my run on Saturdays at 8am", "0 8 * * 6"),
        ("Can you remind me to take my pill every day at 8am?", "0 8 * * *"),
        ("Make sure I take my pill every day at 8pm", "0 20 * * *"),
        ("If I haven't logged it, remind me every day at 9pm to take my pill", "0 21 * * *"),
        ("Piano is every Monday at 16:00, remind me", "0 16 * * 1"),
        ("Rent is due on the 1st, remind me on the 28th of each month at noon.", "0 12 28 * *"),
        ("PE kit Tuesdays and Thursdays, remind me at 7am", "0 7 * * 2,4"),
        ("Every weekday at 2:45 remind me about school pickup", "45 14 * * 1-5"),
        ("Every day at 02:45 remind me to feed the baby", "45 2 * * *"),
        ("Czy możesz mi przypominać codziennie o 8:00 o lekach?", "0 8 * * *"),
        ("孩子下午4点放学，3点半提醒我", "30 15 * * *"),
        ("不要忘记每天8点吃药", "0 8 * * *"),
        ("可以每天早上8点提醒我吃药吗？", "0 8 * * *"),
    ],
)
@pytest.mark.parametrize("above", ["", "## Important\n", "## Mail (every 7 hours)\n- Any news?\n"])
def test_a_reminder_is_a_task(above, line, cron):
    assert list(schedules(f"{above}- {line}").values()) == [25200] * ("Mail" in above) + [cron]


@pytest.mark.parametrize(
    "line",
    [
        "Remind me about the 9:30 ferry",
        "Don't forget that the backup runs every night at 2:00",
        "Don't remind me at 7:00 on Sundays",
        "If it is Monday at 9, remind me to plan",
    ],
)
def test_a_time_that_a_reminder_only_mentions_makes_no_task(line):
    assert schedules(f"- Door?\n- {line}") == {"checklist": 1800}


@pytest.mark.parametrize(
    ("text", "speak"),
    [
        ("## Insulin (22:30)\nRemind me to take it.", "always"),
        ("## Break (15:00)\nTell me to stretch.", "always"),
        ("## Bills (9:00)\nRemind me of overdue bills.", "if_needed"),
        ("## Bins (19:00)\nRemind me if they are still in.", "if_needed"),
        ("## Day (7:00)\n- Check the weather\n- Remind me to stretch", "if_needed"),
        ("## Water (every hour)\nRemind me to drink.", "if_needed"),
    ],
)
def test_only_a_plain_reminder_at_a_time_of_day_always_speaks(text, speak):
    assert [task.speak for task in parse(text).tasks] == [speak]


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("options", "arrives"), [({}, "22:30"), ({"speak": "if_needed"}, "2027-01-05 07:00")]
)
async def test_a_reminder_in_quiet_hours_arrives_at_its_time_unless_settings_say_otherwise(
    reactor, tmp_path, clock, inbox, options, arrives
):
    file, brain = tmp_path / "HEARTBEAT.md", Brain()
    file.write_text("## Insulin (22:30)\nRemind me to take it.")
    brain.replies = ["Take your insulin"]
    agent = Agent("home", brain, triggers=[Heartbeat(file, tasks={"insulin": options})])
    async with reactor(agent, policy=Policy()):
        await clock.advance(DAY)
    assert [message.at for message in inbox.messages] == [at(arrives)]


def test_each_sentence_with_a_schedule_of_its_own_is_a_task():
    text = "Every Sunday at 8pm ask me about the readings. Also check the portal every 2 hours."
    assert list(schedules(text).values()) == ["0 20 * * 0", 7200]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("The injection is on Saturdays at 9am.", "is read as a remark"),
        ("Feed: 06:00 / 09:00 / 12:00", "is read as a remark"),
        ("## Rules\n- Check the firewall every 2 hours", "stands among notes"),
        ("```\n0 3 * * * verify backup\n```", "holds cron lines"),
    ],
)
def test_a_time_at_which_nothing_will_run_gets_a_warning(text, warning):
    (found,) = parse(f"{text}\n\n## Drops (8:00)\nGo.").warnings
    assert warning in found


@pytest.mark.parametrize("title", ["## Don't forget", "**Don't forget:**"])
def test_a_list_of_things_not_to_forget_is_no_rule(title):
    assert list(schedules(f"{title}\n- Pills every day at 8:00").values()) == ["0 8 * * *"]
