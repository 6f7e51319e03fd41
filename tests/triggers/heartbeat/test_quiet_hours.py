"""Quiet hours that differ by day, as people write them."""

import pytest

from reactor.model.quiet_hours import read_quiet_hours
from reactor.triggers.heartbeat.reader import parse

USUAL = "mon-fri 22:00-07:00; sat-sun 23:00-09:00"
TASK = "\n\n## Every morning (7:00)\n\n- Check the agenda.\n"


@pytest.mark.parametrize(
    "text",
    [
        "Quiet hours: 22:00-07:00 on weekdays, 23:00-09:00 on weekends",
        "Quiet hours: weekdays 22:00-07:00, weekends 23:00-09:00",
        "Quiet hours: Mon-Fri 10pm-7am; Sat, Sun 11pm-9am",
        "Quiet hours: 22:00-07:00 (weekends: 23:00-09:00)",
        "Quiet hours: 22:00-07:00 (23:00-09:00 on weekends)",
        "Quiet hours: 22:00-07:00 (Mon-Fri), 23:00-09:00 (Sat/Sun)",
        "Quiet hours: 22:00-07:00 on weekdays and 23:00-09:00 otherwise",
        "Quiet hours: 22:00-07:00, except weekends 23:00-09:00",
        "Quiet hours: 22:00-07:00 on weeknights, 23:00-09:00 on Friday and Saturday nights",
        "Quiet hours: Sun-Thu nights 22:00-07:00, Fri-Sat nights 23:00-09:00",
        f"Quiet hours: {USUAL}",
        "Quiet hours weekdays: 22:00-07:00\nQuiet hours weekends: 23:00-09:00",
        "- Quiet hours (weekends): 23:00-09:00\n- Quiet hours (weekdays): 22:00-07:00",
        "Weekday quiet hours: 22:00-07:00\n\nWeekend quiet hours: 23:00-09:00",
        "Quiet hours: 22:00-07:00\nWeekends: 23:00-09:00",
        "Quiet hours:\n- Weekdays: 22:00-07:00\n- Weekends: 23:00-09:00",
        "## Quiet hours\n\n- **Monday to Friday:** 22:00 – 07:00\n- **Saturday & Sunday:** 23:00 – 09:00",
        "## Quiet hours\n\n- 22:00-07:00\n- Sat: 23:00-09:00\n- Sun: 23:00-09:00",
        "## Quiet hours\n\n- Every day: 22:00-07:00\n- On weekends, no messages between 23:00 and 09:00",
        "## Quiet hours\n\n### Weekdays\n\n22:00-07:00\n\n### Weekends\n\n23:00-09:00",
        "## Quiet hours\n\n| Days | Hours |\n|---|---|\n| Mon-Fri | 22:00-07:00 |\n| Sat-Sun | 23:00-09:00 |",
        "## Quiet hours\n\n| Day | From | To |\n|-|-|-|\n| Weekdays | 22:00 | 07:00 |\n| Weekend | 23:00 | 09:00 |",
        "## Quiet hours\n\n| Weekdays | Weekends |\n|---|---|\n| 22:00-07:00 | 23:00-09:00 |",
        '---\nquiet_hours:\n  mon-fri: "22:00-07:00"\n  sat-sun: "23:00-09:00"\ntitle: Home\n---',
        '---\nquiet_hours: {mon-fri: "22:00-07:00", sat-sun: "23:00-09:00"}\n---',
        "---\nquietHours:\n  weekdays:\n    start: 22:00\n    end: 07:00\n"
        "  weekends:\n    start: 23:00\n    end: 09:00\n---",
        '+++\n[quiet_hours]\nmon-fri = "22:00-07:00"\nsat-sun = "23:00-09:00"\n+++',
        "Cisza nocna: 22:00-07:00 w dni robocze, 23:00-09:00 w weekendy",
        "免打扰：工作日 22:00-07:00，周末 23:00-09:00",
    ],
)
def test_weekdays_and_weekends_are_told_apart(text):
    plan = parse(text + TASK)
    assert (str(plan.quiet_hours), plan.warnings) == (USUAL, ())
    assert [task.crons for task in plan.tasks] == [("0 7 * * *",)]


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("Quiet hours: 22:00-07:00 on weekdays", "mon-fri 22:00-07:00"),
        ("Quiet hours: 22:00-07:00 except on weekends", "mon-fri 22:00-07:00"),
        ("Quiet hours: 22:00-07:00, off on weekends", "mon-fri 22:00-07:00"),
        ('---\nquiet_hours: {start: "23:00", end: "08:00"}\n---', "23:00-08:00"),
        ("Quiet hours: 22:00-07:00, none on weekends", "mon-fri 22:00-07:00"),
        ("Quiet hours: 22:00-07:00, on weekends until 9:00", "mon-fri 22:00-07:00; sat-sun 22:00-09:00"),
        ("Quiet hours: 22:00-07:00, all day Sunday", "mon-sat 22:00-07:00; sun 00:00-24:00"),
        ("Active hours: 08:00-22:00, quiet hours 22:00-08:00", "22:00-08:00"),
        ("## Quiet hours\n\n- 23:00-08:00, for none but fire\n- Skip work email on Sundays", "23:00-08:00"),
        ("Quiet hours: 22:00-07:00 Monday to Sunday", "22:00-07:00"),
        ("Quiet hours: 01:00-10:00 on Saturday nights", "sun 01:00-10:00"),
        ("Quiet hours: 22:00-07:00 Asia/Tokyo on weekdays", "mon-fri 22:00-07:00 Asia/Tokyo"),
        ('---\nquiet_hours: "23:00-08:00"\n---', "23:00-08:00"),
        ("---\nquiet_hours:\n  start: 23:00\n  end: 08:00\n---", "23:00-08:00"),
        ("## Quiet hours\n\n| From | To |\n|---|---|\n| 23:00 | 08:00 |", "23:00-08:00"),
        (
            "Active hours: 07:00-22:00 on weekdays, 09:00-23:00 on weekends",
            "mon 23:00-07:00; tue-fri 22:00-07:00; sat 22:00-09:00; sun 23:00-09:00",
        ),
    ],
)
def test_other_weeks_are_read_and_can_be_stored_as_one_string(text, hours):
    plan = parse(text + TASK)
    assert (str(plan.quiet_hours), plan.warnings, len(plan.tasks)) == (hours, (), 1)
    assert str(read_quiet_hours(hours)) == hours


@pytest.mark.parametrize(
    "text",
    [
        "Quiet hours: 22:00-07:00, later on weekends",
        "Quiet hours: 22:00-07:00, including weekends",
        "Quiet hours: 22:00-07:00 (weekends too)",
        "Quiet hours: 22:00-07:00 (holidays 23:00-10:00)",
        "Quiet hours: 22:00-07:00 on weekdays, 23:00-29:00 on weekends",
        "Quiet hours: 22:00-07:00 on weekdays, 23:00-09:00 on weekends and holidays",
        "Quiet hours: 22:00-07:00 on wekdays, 23:00-09:00 on wekends",
        "## Quiet hours\n\n- 22:00-07:00\n- Weekends: an hour longer",
        "Active hours: 07:00-22:00 Mon-Fri",
        "Quiet hours: 22:00-07:00 and 13:00-15:00 on weekends",
    ],
)
def test_days_that_are_not_understood_are_warned_of_and_no_night_is_lost(text):
    plan = parse(text + TASK)
    assert str(plan.quiet_hours) == "22:00-07:00"
    assert plan.warnings


def test_days_that_look_like_evenings_are_warned_of():
    plan = parse("Quiet hours: Sun-Thu 22:00-07:00, Fri-Sat 23:00-09:00")
    assert str(plan.quiet_hours) == "mon-thu,sun 22:00-07:00; fri-sat 23:00-09:00"
    assert 'For their start, add "nights"' in plan.warnings[0]


def test_a_task_after_the_quiet_hours_is_still_a_task():
    plan = parse("- Quiet hours: 22:00-07:00\n- Weekdays 09:00-17:00, every hour: check the queue")
    assert (str(plan.quiet_hours), len(plan.tasks)) == ("22:00-07:00", 1)
