import random
import sys
from zoneinfo import ZoneInfo

import pytest

from reactor import cron, values
from reactor.triggers.heartbeat.phrases.tokens import KINDS
from reactor.triggers.heartbeat.phrases.words import words
from reactor.triggers.heartbeat.reader import parse
from tests.triggers.heartbeat.test_headings import CASES, MORE

STARTS = ["", "# ", "## ", "### ", "- ", "  - ", "- [x] ", "1. ", "> ", "**", "| ", "Time: ", "- name: "]
ODD = [
    "0",
    "1",
    "7",
    "15",
    "31",
    "99",
    "2.5",
    "99999999",
    "7:30",
    "24:00",
    "* * * * *",
    "0 0 30 2 *",
    "٣",
    "²",
]
ODD += [
    "<!--",
    "-->",
    "```",
    "---",
    "~~",
    "**",
    "|",
    "\0",
    "\x1b[2J",
    "\ud800",
    "İ",
    "\u2028",
    "GMT+99",
    "cat",
]


def random_files(seed, count):
    chance = random.Random(seed)
    by_meaning = sorted({meaning: " ".join(phrase) for phrase, meaning in words().meanings.items()}.values())
    common = ["every", "at", "-", ",", "(", ")", "day", "hour", "month", "times", "pm", "Monday"]
    pieces = [piece for heading, _ in MORE for piece in heading.split()]
    lines = [
        line for path in sorted(CASES.glob("files/*.md")) for line in path.read_text("utf-8").split("\n")
    ]

    def line():
        if chance.random() < 0.3:
            return chance.choice(lines)
        pools = chance.choices([by_meaning, common, pieces, ODD], k=chance.randint(0, 8))
        return chance.choice(STARTS) + " ".join(map(chance.choice, pools))

    return ("\n".join(line() for _ in range(chance.randint(1, 12))) for _ in range(count))


def check_plan(text):
    plan = parse(text)
    assert len({task.name for task in plan.tasks}) == len(plan.tasks)
    for task in plan.tasks:
        assert values.label(task.name, "name", 80) == "".join(task.name.split())
        assert task.text.encode()
        assert (task.kind == "cron") == bool(task.crons) == (task.seconds is None)
        assert cron.next_slot(task.crons, ZoneInfo(task.tz or "UTC"), 0) if task.crons else task.seconds >= 1
        assert not task.assumed or any(each.startswith(f"line {task.line}:") for each in plan.warnings)
    assert all(warning.isprintable() for warning in plan.warnings)


def test_any_text_gives_a_plan_that_can_run():
    for text in random_files(seed=1, count=300):
        check_plan(text)


def calls_to_parse(text):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        parse(text)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(
    "piece",
    [
        "## Feed (8:00)\n- Hay\n",
        "- every 2 hours, look\n",
        "Time: 8:00\n",
        "8:00, ",
        "every 2 ",
        "(off ",
        "<!-- a --> ",
        "tasks:\n",
        "**Daily:**\n",
        "|a|b|\n|-|-|\n",
        next(random_files(seed=2, count=1)) + "\n",
    ],
    ids=ascii,
)
def test_four_times_the_text_takes_about_four_times_the_work(piece):
    parse(piece * 2)
    assert calls_to_parse("## Mail\n" + piece * 100) < 4.5 * calls_to_parse("## Mail\n" + piece * 25)


def test_the_word_tables_use_only_known_tokens():
    used = {part.partition(":")[0] for meaning in words().meanings.values() for part in meaning.split()}
    assert used <= {*KINDS, "skip"}


def test_the_word_tables_name_only_real_zones():
    named = {zone for choices in words().zones.values() for zone, _ in choices} | {*words().places.values()}
    assert named <= set(words().iana.values())
