"""Where a pending slot goes when its zone changes."""

import random
from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from reactor import cron
from reactor.schedules.travel import moved_slot
from tests.support import ROME, at

NAMES = ("Pacific/Auckland", "Asia/Kolkata", "Europe/Rome", "America/New_York", "Pacific/Honolulu")


@pytest.mark.parametrize("expr", ["0 7 * * *", "30 2 * * *", "59 23 * * *"])
def test_however_one_travels_each_date_has_one_slot(expr):
    chance, crons, zone, now = random.Random(7), (expr,), ROME, at("12:00").timestamp()
    pending, dates = cron.next_slot(crons, zone, now), []
    for _ in range(2000):  # more than two years, with every change of the clocks
        now += chance.uniform(0, 20 * 3600)
        while pending <= now:
            dates.append(datetime.fromtimestamp(pending, zone).date())
            pending = cron.next_slot(crons, zone, pending)
        old, zone = zone, ZoneInfo(chance.choice(NAMES))
        pending = moved_slot(crons, pending, old, zone, now)
    assert {later - earlier for earlier, later in pairwise(dates)} == {timedelta(days=1)}
