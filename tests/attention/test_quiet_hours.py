"""Quiet hours by the day on which they end."""

import pickle
from dataclasses import replace

import pytest

from reactor import Agent, ConfigError, Policy
from reactor.learning.calibration import _changes
from reactor.model.policy import quiet_hours_for
from reactor.model.quiet_hours import read_quiet_hours
from tests.support import DAY, HOUR, NO_LEVERS, ROME, at

WEEK = {"mon-fri": "22:00-07:00", "sat-sun": "23:00-09:00"}


def hours_of(table):
    return quiet_hours_for(Policy(quiet_hours=table), "01:00-02:00")


@pytest.mark.parametrize(
    ("table", "now", "end"),
    [
        (WEEK, "2027-01-07 22:30", "2027-01-08 07:00"),
        (WEEK, "2027-01-08 22:30", None),
        (WEEK, "2027-01-08 23:30", "2027-01-09 09:00"),
        (WEEK, "2027-01-10 22:30", "2027-01-11 07:00"),
        (WEEK, "2027-01-11 07:00", None),
        (WEEK, "2027-03-27 23:30", "2027-03-28 09:00"),
        (WEEK, "2027-10-30 23:30", "2027-10-31 09:00"),
        ({"weekdays": "22:00-07:00"}, "2027-01-09 03:00", None),
        ({"mon": "22:00-24:00", "tue": "00:00-07:00"}, "2027-01-04 23:00", "2027-01-05 07:00"),
        ({"mon-fri": "22:00-07:00", "weekend": "00:00-24:00"}, "2027-01-09 10:00", "2027-01-11 07:00"),
        ({"sat": "13:00-23:00", "sun": "22:00-09:00"}, "2027-01-09 14:00", "2027-01-10 09:00"),
    ],
)
def test_a_window_belongs_to_the_day_on_which_it_ends(table, now, end):
    hours = hours_of(table)
    assert hours.end_after(at(now).timestamp(), ROME) == (end and at(end).timestamp())
    assert read_quiet_hours(str(hours)) == hours


@pytest.mark.parametrize(
    ("key", "days"),
    [
        ("Monday to Friday", "mon-fri"),
        ("WEEKDAYS", "mon-fri"),
        ("weekend", "sat-sun"),
        ("fri-mon", "mon,fri-sun"),
        ("Tues, Weds & thurs", "tue-thu"),
        ("Saturdays and Sundays", "sat-sun"),
        ("mo – we/sa", "mon-wed,sat"),
        ("every day", ""),
    ],
)
def test_days_are_read_as_people_type_them(key, days):
    assert str(hours_of({key: "22-7"})) == f"{days} 22:00-07:00".strip()


@pytest.mark.parametrize(
    ("table", "error"),
    [
        ({"mon-fri": "22-7", "fri-sun": "23-9"}, "names Friday twice, in 'mon-fri' and 'fri-sun'"),
        ({"mon-fir": "22-7"}, "'mon-fir' does not name days of the week. Did you mean 'fri'"),
        ({"": "22-7"}, "does not name days"),
        ({1: "22-7"}, "does not name days"),
        ({"sat": "late"}, "quiet_hours for 'sat' must be two different times"),
        ({"sat": ["22-7"]}, "quiet_hours for 'sat' must be two different times"),
        ({"weekdays": "0-24", "weekend": "0-24"}, "would never end"),
    ],
)
def test_a_wrong_table_is_refused(table, error):
    with pytest.raises(ConfigError, match=error):
        Policy(quiet_hours=table)


def test_a_policy_with_a_table_is_still_a_value():
    table = dict(WEEK)
    policy = Policy(quiet_hours=table)
    table.clear()
    assert policy.quiet_hours == WEEK
    assert len({policy, replace(policy), pickle.loads(pickle.dumps(policy)), Policy(quiet_hours=WEEK)}) == 1
    assert hours_of({}) is hours_of({"sat": None}) is None
    assert hours_of(WEEK).in_words(at("2027-01-09 08:00").timestamp(), ROME) == "23:00-09:00"


def test_calibration_tries_one_window_at_a_time():
    assert [new for lever, _, new in _changes(Policy(quiet_hours=WEEK), 1) if lever == "quiet_hours"] == [
        "mon-fri 22:00-06:00; sat-sun 23:00-09:00",
        "mon-fri 23:00-07:00; sat-sun 23:00-09:00",
        "mon-fri 22:00-07:00; sat-sun 23:00-08:00",
        "mon-fri 22:00-07:00; sat-sun 00:00-09:00",
    ]


@pytest.mark.anyio
async def test_saturday_morning_is_left_alone_until_nine(reactor, clock, inbox):
    async with reactor(Agent("home"), policy=replace(NO_LEVERS, quiet_hours=WEEK)) as app:
        await clock.advance(4 * DAY + 19 * HOUR)
        await app.emit("home", "The parcel has come")
        await clock.advance(DAY)
    assert [message.at for message in inbox.messages] == [at("2027-01-09 09:00")]
