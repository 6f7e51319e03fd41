"""Writes this version's store, for later versions to open: python -m tests.store.released"""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from reactor import SinkError
from reactor.store.migrations import present_format
from reactor.testing import FakeClock
from tests.store.released.household import END, START, Household
from tests.support import HOUR, MINUTE, Inbox


async def live(store):
    clock, phone = FakeClock(START, patience=30), Inbox(name="phone")
    async with Household(clock).reactor(store, phone) as app:
        await app.emit("door", "Parcel at the door", topic="post", key="parcel-1", data={"kg": 2})
        await app.emit("door", "A robin nests", urgency=2)
        await clock.advance(HOUR)
        await app.rate(phone.messages[0].id, "useful")
        await app.miss("Nobody said that the milk was off")
        await app.mute("weather")
        await app.schedule_cron("ad-hoc", "Water the plants", "0 9 * * SAT", agent="door")
        await app.pause_schedule("ad-hoc")
        await app.emit("home", "Pay the baker", action="irreversible")
        await app.disable("shop")
        await app.emit("shop", "Delivery for the shop")
        await clock.advance(END - MINUTE - clock.now())
        await app.emit("door", "Held overnight")
        phone.faults.append(SinkError("offline", retry_after=3600))
        await app.emit("door", "Smoke in the kitchen", urgency=5)
        await clock.advance(MINUTE)


target = Path(__file__).with_name(f"format_{present_format()}.db")
if target.exists():
    raise SystemExit(f"{target.name} is released, and must stay as it is")
with tempfile.TemporaryDirectory() as folder:
    asyncio.run(live(Path(folder, "state.db")))
    with closing(sqlite3.connect(Path(folder, "state.db"))) as db:
        db.execute("VACUUM INTO ?", [str(target)])
