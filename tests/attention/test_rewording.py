import json
from pathlib import Path

import pytest

from reactor.attention.rewording import rewording

CASES = [
    json.loads(line) for line in (Path(__file__).parent / "cases/repeats.jsonl").read_bytes().splitlines()
]


def caught(want):
    return [bool(rewording(case["first"], case["second"])) for case in CASES if case["want"] == want]


def test_no_news_is_taken_for_a_repeat():
    assert [
        case for case in CASES if case["want"] == "news" and rewording(case["first"], case["second"])
    ] == []


def test_at_least_half_of_the_repeats_are_caught():
    assert sum(caught("repeat")) >= len(caught("repeat")) / 2


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            "The printer has been offline for 50 minutes",
            "The printer has been offline for 2 hours",
            "counter",
        ),
        ("The upload failed 3 times", "The upload failed 7 times", "counter"),
        ("The pump is off (checked at 10:00)", "The pump is off (checked at 11:00)", "time of checking"),
        ("The roof of the shed leaks", "Reminder: the shed roof still leaks", "wording"),
        ("The printer is low on cyan", "The printer is low on cyan ink", "added"),
    ],
)
def test_a_repeat_says_what_has_changed(old, new, reason):
    assert reason in rewording(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The train is 5 minutes late", "The train is 45 minutes late"),
        ("The match is delayed for 20 minutes", "The match is delayed for 3 hours"),
        ("The taxi comes in 40 minutes", "The taxi comes in 2 minutes"),
        ("The parcel comes in 2 days", "The parcel comes in 9 days"),
        ("The pump has been off for 5 hours", "The pump has been off for 5 minutes"),
        ("The disk is 99% full", "The disk is 100% full"),
        ("You have 3 unread mails", "You have 4 unread mails"),
        ("The door is open", "The back door is open"),
        ("The printer is low on cyan", "The printer is low on cyan and magenta"),
        ("Ann is at the door", "Ann Lee is at the door"),
        ("The site is down", "The site was down"),
        ("The update is starting", "The update has started"),
        ("40 was paid to the baker", "40 was paid by the baker"),
        ("It moved from savings to checking", "It moved from checking to savings"),
        ("The door is open and the window is shut", "The window is open, and the door is still shut"),
        ("Backup ✅", "Backup ❌"),
        ("Vitamin A is low", "Vitamin D is low"),
        ("Die Tür ist offen", "Die Tür ist nicht offen"),
        ("", "."),
    ],
)
def test_in_doubt_it_is_news(old, new):
    assert rewording(old, new) is None
