"""What a released version stored opens, whole, in this one."""

import pytest

from reactor.store.copy import copy_store
from reactor.testing import FakeClock
from tests.store.released.household import END, Household
from tests.store.released.stores import FORMATS, File
from tests.support import HOUR, Inbox, undated

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("number", FORMATS)]


async def test_it_has_the_columns_and_indexes_of_a_new_store_once_it_is_opened(empty, number):
    old, new = empty().load(f"format_{number}"), empty()
    await old.open()
    await new.open()
    assert (old.format(), old.columns(), old.indexes()) == (new.format(), new.columns(), new.indexes())


async def test_all_that_it_held_goes_on(empty, number):
    await check_that_all_goes_on(empty().load(f"format_{number}").location)


async def test_all_that_a_file_held_goes_on_when_it_is_copied_to_postgres(number, tmp_path, postgres_url):
    await copy_store(File(tmp_path / "old.db").load(f"format_{number}").location, postgres_url)
    await check_that_all_goes_on(postgres_url)


async def check_that_all_goes_on(released):
    clock, phone = FakeClock(END, patience=30), Inbox(name="phone")
    household = Household(clock)
    async with household.reactor(released, phone) as app:
        await app.emit("door", "Parcel at the door again", key="parcel-1")
        await app.emit("door", "Rain", topic="weather")
        await clock.advance(9 * HOUR)
        assert household.wakes[0].now.hour == 3
        assert [wake.name for wake in household.wakes] == ["disk", "morning", "shopping", "disk"]
        assert list(map(undated, phone.texts)) == ["Smoke in the kitchen", "Held overnight"]
        await app.approve((await app.approvals())[0].id)
        await app.idle()
        await app.enable("shop")
        await clock.advance(HOUR)
        assert phone.texts[2:] == ["Paid 40.", "Delivery for the shop (from Mon 13:00)"]
        assert [item.text for item in (await app.review()).items] == ["Rain", "A robin nests"]
        assert [(each.name, each.paused, each.fire_count) for each in await app.list_schedules()] == [
            ("ad-hoc", True, 0),
            ("disk", False, 5),
            ("morning", False, 1),
            ("shopping", False, 1),
        ]
        totals = (await app.report()).total
        assert (totals.useful, totals.misses, totals.tokens) == (1, 1, 900)
