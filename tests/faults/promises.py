"""The one checker: the promises, held against the store and against what the witness saw."""

import re
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime

from reactor import ActionClass
from reactor.testing import FakeClock
from tests.faults.world import BUDGET, QUOTA, World
from tests.support import MINUTE

# A slot's wake may be under way at any moment, so only the older of those count.
# One that was cut off and then found the budget spent waits for tomorrow, as it should.
UNFINISHED = """
SELECT 'wake ' || id || ' is ' || state FROM {0}wakes WHERE ended_at IS NULL AND (slot IS NULL OR created_at < {1})
    AND NOT (agent = 'frugal' AND state = 'scheduled' AND due_at IS NULL)
UNION ALL SELECT 'delivery ' || id || ' is ' || state FROM {0}deliveries
    WHERE state NOT IN ('delivered', 'expired') AND at < {1}
UNION ALL SELECT 'approval ' || id || ' is ' || state FROM {0}approvals WHERE settled = 0
"""


class Store:
    """Read with the database's own driver, so that no code under test is trusted."""

    def __init__(self, location, server=None):
        self.location, self.server, self.prefix = location, server, "reactor." if server else ""

    def rows(self, sql):
        if self.server:
            return [tuple(row) for row in self.server.execute(sql)]
        with closing(sqlite3.connect(self.location)) as db, db:
            return db.execute(sql).fetchall()

    def table(self, name, columns):
        return self.rows(f"SELECT {columns} FROM {self.prefix}{name}")

    def unfinished(self, before=1e12):
        return [what for (what,) in self.rows(UNFINISHED.format(self.prefix, before))]


async def calm(world):
    """Long enough for timeouts, retries and a storm of alarms to pass."""
    for _ in range(4):
        await world.tend()
        await world.clock.advance(6 * MINUTE)


async def restart_and_calm(store, seen, clock=None):
    world = World(
        store.location, seen.append, clock=clock or FakeClock(datetime.now(UTC), patience=30), beat=3600
    )
    async with world.app:
        await calm(world)


def check(store, seen, *, cuts=0, pruned=False):
    """`cuts` is how often a receipt may have been lost. Returns how much there was to check."""
    saw = defaultdict(list)
    for each in seen:
        saw[each["saw"]].append(each)
    broken = [
        *_events(store, saw, pruned),
        *_wakes(store, saw),
        *_payments(store, saw, pruned),
        *_messages(store, saw, cuts, pruned),
        *(f"stuck: {what}" for what in store.unfinished()),
    ]
    if not store.server and (found := store.rows("PRAGMA integrity_check")) != [("ok",)]:
        broken.append(f"damaged: {found}")
    assert not broken, "\n".join(broken[:20])
    return Counter({what: len(each) for what, each in saw.items()}) + Counter(
        alarms=len({each["key"] for each in saw["acceptance"] if each["alarm"]}),
        reruns=len(saw["wake"]) - len({each["id"] for each in saw["wake"]}),
        repeats=len(saw["message"]) - len({each["id"] for each in saw["message"]}),
        interrupted=store.table("wakes", "state").count(("interrupted",)),
    )


def _several(pairs, most=1):
    groups = defaultdict(set)
    for key, value in pairs:
        groups[key].add(value)
    return [key for key, values in groups.items() if len(values) > most]


def _events(store, saw, pruned):
    wake_of = dict(store.table("events", "id, wake_id"))
    kept_for_the_person = {wake for (wake,) in store.table("nudges", "wake_id") if wake}
    asked = {wake for (wake,) in store.table("approvals", "wake_id")}
    states = dict(store.table("wakes", "id, state"))
    thought = {key for wake in saw["wake"] for key in wake["keys"]}
    told = {key for each in saw["message"] for key in re.findall(r"\[(\S+)\]", each["text"])}
    for event in saw["acceptance"]:
        key, wake = event["key"], wake_of.get(event["id"])
        handled = key in thought and (
            states.get(wake) == "completed" or wake in asked or (pruned and wake not in states)
        )
        if not (handled or wake in kept_for_the_person):
            yield f"event lost: {key}"
        if event["alarm"] and key not in told:
            yield f"alarm not delivered: {key}"
    if not pruned:  # a key is forgotten with its event
        for key in _several((key, wake["id"]) for wake in saw["wake"] for key in wake["keys"]):
            yield f"event in two wakes: {key}"
        for key in _several((each["key"], each["id"]) for each in saw["acceptance"]):
            yield f"event stored twice: {key}"


def _wakes(store, saw):
    wakes = saw["wake"]
    for slot in _several(((each["name"], each["slot"]), each["id"]) for each in wakes if each["slot"]):
        yield f"slot woken twice: {slot}"
    acting = {each["id"] for each in wakes if each["action"] >= ActionClass.EXTERNAL_SEND}
    stalls = Counter(each["id"] for each in saw["stall"])
    for id, runs in (Counter(each["id"] for each in wakes) - stalls).items():
        if runs > (1 if id in acting else 3):
            yield f"wake run too often: {id}, {runs} times"
    notices = " ".join(each["text"] for each in saw["message"])
    # Past three a day, the notices to a person with a quota are gathered for hours. Of dozens, the review has the rest.
    gathered = store.table("nudges", "text, rule")
    notices += " ".join(["", *(text for text, rule in gathered if rule in ("many_notices", "no_room"))])
    named = set(re.findall(r"reactor why (\S+)", notices))
    for id, state in store.table("wakes", "id, state"):
        if state == "interrupted" and id not in named:
            yield f"interruption not told: {id}"
    for day in _several(((each["day"], each["id"]) for each in wakes if each["agent"] == "frugal"), BUDGET):
        yield f"budget exceeded: {day}"


def _payments(store, saw, pruned):
    approved = {each["id"] for each in saw["approval"]}
    requests = store.table("approvals", "id, wake_id, state")
    allowed = {wake for id, wake, _ in requests if id in approved}
    paid = Counter(each["bill"] for each in saw["payment"])
    for bill, times in paid.items():
        if times > 1:
            yield f"call run twice: {bill}"
        if bill not in allowed and not pruned:
            yield f"call not approved: {bill}"
    yield from (f"call not run: {id}" for id, wake, state in requests if state == "done" and wake not in paid)


def _messages(store, saw, cuts, pruned):
    # What an outage has held up arrives within a merged message, which has no delivery of its own.
    deliveries = store.table("deliveries", "message_id, merged_into")
    merged_into, queued = {id: merged for id, merged in deliveries if merged}, {id for id, _ in deliveries}
    messages = [each for each in saw["message"] if each["id"] in queued or "•" not in each["text"]]
    said = [(wake, (run, m["id"])) for m in messages for wake, run in re.findall(r"<(\S+) (\w+)>", m["text"])]
    for wake in _several(said):
        yield f"second nudge: {wake}"
    told = [
        (k, m["id"]) for m in messages if m["kind"] == "nudge" for k in re.findall(r"\[(\S+)\]", m["text"])
    ]
    for key in () if pruned else _several(told):
        yield f"event told twice: {key}"
    counted = [(m["day"], m["id"]) for m in messages if (m["to"], m["kind"]) == ("rationed", "nudge")]
    for day in _several(counted, QUOTA):
        yield f"quota exceeded: {day}"
    arrived = {each["id"] for each in saw["message"]}
    expired = {id for id, state in store.table("deliveries", "message_id, state") if state == "expired"}
    for id, kind in store.table("messages", "id, kind"):
        if merged_into.get(id, id) not in arrived and not (id in expired and kind == "approval"):
            yield f"message lost: {id}"
    if (repeats := len(saw["message"]) - len(arrived)) > 2 * cuts:  # each recipient has one send under way
        yield f"message repeated: {repeats} times"
