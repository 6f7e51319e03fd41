"""What a released version stored opens, whole, in this one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from reactor.store.copy import copy_store
from reactor.testing import FakeClock
from tests.store.released.household import END, Household
from tests.support import HOUR, Inbox

pytestmark = pytest.mark.anyio


@pytest.fixture(params=[1])
def released(request, tmp_path):
    return shutil.copy(
        Path(__file__).parent / f"released/format_{request.param}.db", tmp_path / "released.db"
    )


def schema(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT name, sql FROM sqlite_master ORDER BY name").fetchall()


async def test_it_has_the_schema_of_a_new_store_once_it_is_opened(released, reactor, store):
    for path in (released, store):
        await reactor(store=path).tick()
    assert schema(released) == schema(store)


@pytest.mark.parametrize("moved", [False, True], ids=["sqlite", "postgres"])
async def test_all_that_it_held_goes_on(released, moved, request):
    if moved:
        await copy_store(released, url := request.getfixturevalue("postgres_url"))
        released = url
    clock, phone = FakeClock(END, patience=30), Inbox(name="phone")
    household = Household(clock)
    async with household.reactor(released, phone) as app:
        await app.emit("door", "Parcel at the door again", key="parcel-1")
        await app.emit("door", "Rain", topic="weather")
        await clock.advance(9 * HOUR)
        assert household.wakes[0].now.hour == 3
        assert [wake.name for wake in household.wakes] == ["disk", "morning", "shopping", "disk"]
        assert phone.texts == ["Smoke in the kitchen", "Held overnight"]
        await app.approve((await app.approvals())[0].id)
        await app.idle()
        await app.enable("shop")
        await clock.advance(HOUR)
        assert phone.texts[2:] == ["Paid 40.", "Delivery for the shop"]
        assert [item.text for item in (await app.review()).items] == ["A robin nests", "Rain"]
        assert [(each.name, each.paused, each.fire_count) for each in await app.list_schedules()] == [
            ("ad-hoc", True, 0),
            ("disk", False, 5),
            ("morning", False, 1),
            ("shopping", False, 1),
        ]
        totals = (await app.report()).total
        assert (totals.useful, totals.misses, totals.tokens) == (1, 1, 900)
