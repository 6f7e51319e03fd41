"""Export gives all that is held on a person, erasure leaves none of it, and neither touches anyone else."""

import json
import re
from contextlib import asynccontextmanager

import pytest

from reactor import Agent, Budget, ConfigError, Recipient, SinkError
from reactor.app import instance_of
from reactor.attention import decisions
from reactor.kernel import JournalKind, kv
from reactor.store import personal_data, store_at
from reactor.store.personal_rows import IMPERSONAL, PACKED, TABLES
from reactor.store.query_names import Q
from tests.support import DAY, HOUR, MINUTE, NO_LEVERS, Brain, Inbox
from tests.two_people import SECRET, Person, dump, live, sql, traces, words_of

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


@asynccontextmanager
async def opened(location):
    await (store := store_at(location)).open()
    try:
        yield store
    finally:
        await store.close()


async def erase(location, name, agents=()):
    async with opened(location) as store:
        async with store.reading() as tx:
            found = await personal_data.find(tx, name, agents)
        async with store.transaction() as tx:
            return await personal_data.erase(tx, name, agents, found=found)


async def export(location, name):
    async with opened(location) as store, store.reading() as tx:
        return await personal_data.export(tx, name)


def changes(before, after):
    """By table, the rows of `before` that `after` lacks."""
    gone = {}
    for name, rows in before.items():
        kept = {tuple(row.values()) for row in after[name]}
        gone[name] = [row for row in rows if tuple(row.values()) not in kept]
    return {name: rows for name, rows in gone.items() if rows}


def recipient(name, sink=None):
    return Recipient(name, sinks=[sink or Inbox()], policy=NO_LEVERS)


@pytest.fixture(autouse=True)
def no_margin(monkeypatch):
    """These stores are smaller than the margin, within which `erase` does not rely on what `find` has found."""
    monkeypatch.setattr(personal_data, "_MARGIN", 0)


@pytest.fixture
async def two(reactor, clock, store):
    people = Person("person-one", "quince"), Person("person-two", "walnut")
    async with reactor(*(agent for person in people for agent in person.agents())) as app:
        await live(app, clock, *people)
    for person in people:  # a replica that has crashed leaves these
        await sql(
            store,
            f"INSERT INTO hosted_agents VALUES ('dead', '{person.home}')",
            f"INSERT INTO hosted_recipients VALUES ('dead', '{person.name}')",
            f"INSERT INTO duties VALUES ('{person.home}\x1fprobe', 'dead')",
            f"INSERT INTO declarations VALUES ('{person.home}', 'file', 'dead', '[]', '', NULL)",
        )
    return people


async def test_every_table_is_covered_with_all_its_columns_or_is_declared_impersonal(two, store):
    tables = await dump(store)
    stored = {name: rows and set(rows[0]) for name, rows in tables.items() if name not in IMPERSONAL + PACKED}
    assert stored == {table.name: set(table.columns) for table in TABLES}


async def test_erasure_leaves_nothing_of_one_and_all_of_the_other(two, store, reactor, clock):
    (one, other), before = two, await dump(store)
    words, others_export = words_of(one, before), await export(store, other.name)
    assert traces(before, words).keys() == {table.name for table in TABLES}

    assert await erase(store, one.name) == sorted(one.agent_names)
    after = await dump(store)
    assert traces(after, words) == {}
    assert changes(before, after) == traces(before, words)
    assert await export(store, other.name) == others_export

    assert await erase(store, one.name, one.agent_names) == sorted(one.agent_names)
    assert await dump(store) == after

    async with reactor(*other.agents()):
        await clock.advance(10 * HOUR)
    for text in ("Water at walnut's", "Held overnight for walnut"):
        assert any(text in each for each in other.phone.texts)


async def test_once_all_are_erased_only_the_reactors_own_rows_remain(two, store):
    for name in (*(person.name for person in two), "default"):
        await erase(store, name)
    left = {name: rows for name, rows in (await dump(store)).items() if rows and name not in IMPERSONAL}
    assert {row["owner"] for row in left.pop("memories")} == {"\x1fretention", "\x1fzones"}
    assert {(row["agent"], row["last_wake_id"]) for row in left.pop("tallies")} == {("", None)}
    assert {(row["kind"], row["detail"]) for row in left.pop("journal")} == {("line_erased", "{}")}
    assert left == {}


async def test_an_export_has_all_their_rows_in_plain_json_and_nothing_of_others(two, store):
    (one, other), tables = two, await dump(store)
    exported = await export(store, one.name)
    text = json.dumps(exported, allow_nan=False)
    assert json.loads(text) == exported
    assert exported.pop("recipient") == one.name
    theirs = traces(tables, words_of(one, tables))
    assert {name: len(rows) for name, rows in exported.items()} == {
        n: len(rows) for n, rows in theirs.items()
    }
    assert [word for word in words_of(other, tables) if word in text] == []
    assert re.findall(r".{40}\b1[78]\d{8}\.\d", text) == []  # no time is left in epoch seconds

    [parcel] = [event for event in exported["events"] if event["text"] == "Parcel for quince"]
    assert (parcel["at"], parcel["data"]) == ("2027-01-04T11:00:00+00:00", {"error": "quince"})
    assert exported["recipients"][0]["attention"]["muted"]["weather-quince"] == "2027-02-03T11:00:00+00:00"
    assert "Call the doctor of quince" in [each["spec"]["text"] for each in exported["schedules"]]
    assert "Europe/Lisbon" in json.dumps(exported["memories"])

    # What they have been told is theirs, whatever it held.
    del exported["nudges"], exported["messages"]
    assert re.findall(f".{{80}}{SECRET}", json.dumps(exported)) == []
    assert len(traces(tables, [SECRET])) >= 9


async def test_an_unknown_person_has_no_rows_and_an_empty_name_is_refused(reactor, store):
    async with reactor(Agent("door")) as app:
        await app.disable()
    before = await dump(store)
    assert await erase(store, "nobody") == []
    assert await export(store, "nobody") == {"recipient": "nobody"} | {table.name: [] for table in TABLES}
    for name, agents in (("", ()), ("nobody", [""])):
        with pytest.raises(ConfigError, match="one line of text"):
            await erase(store, name, agents)
    assert await dump(store) == before


async def test_names_that_look_alike_are_never_confused(reactor, store):
    names = ["ann", "anna", "Ann", "a_n", "a%", "änn", "安", 'a"n', "a\\", "ann, anna", "ann ", "sink failed"]
    # Each has an agent that is named like the next recipient.
    agents = dict(zip(names, names[1:] + names[:1], strict=True))
    marks = {name: f"mark{number:02}" for number, name in enumerate(names)}

    async def remember(turn, name):
        agent, value = agents[name], marks[name]
        kv.remember(turn, "\x1fpacing", {f"{agent}\x1femit": value})
        kv.remember(turn, "sink failed", {f"{name}\x1finbox": value})
        for owner in (kv.of_recipient(name), f"{agent}\x1ffeed", f"\x1ftrigger problems\x1f{agent}"):
            kv.remember(turn, owner, {"key": value})

    async with reactor(*(Agent(agents[name], recipient=recipient(name)) for name in names)) as app:
        for name in names:
            await app.emit(agents[name], marks[name])
            await app.mute(marks[name], recipient=name)
            await app.miss(marks[name], recipient=name)
        await app.idle()
        for name in names:
            await instance_of(app).write(lambda turn, name=name: remember(turn, name))

    async with opened(store) as db:

        async def exports():
            async with db.reading() as tx:
                return {name: await personal_data.export(tx, name) for name in names}

        expected = await exports()
        for name in names:
            assert set(re.findall(r"mark\d\d", json.dumps(expected[name]))) == {marks[name]}
            assert len(expected[name]["memories"]) == 6
            async with db.transaction() as tx:
                assert await personal_data.erase(tx, name) == [agents[name]]
            expected[name] = {"recipient": name} | {table.name: [] for table in TABLES}
            assert await exports() == expected
    assert traces(await dump(store), ["mark"]) == {}


async def test_what_is_written_between_finding_and_erasing_goes_too(reactor, store):
    async with reactor(Agent("quince", recipient=recipient("one"))) as app:
        await app.emit("quince", "Before")
        await app.idle()
        found = await instance_of(app).read(lambda tx: personal_data.find(tx, "one"))
        await app.emit("quince", "Between")
        await app.idle()

        async def work(turn):
            turn.note(JournalKind.TRIGGER_RECOVERED, "quince", None, trigger="in this very turn")
            turn.write()
            await personal_data.erase(turn.tx, "one", found=found)

        await instance_of(app).write(work)
        assert traces(await dump(store), ["quince", "Before", "Between"]) == {}


async def test_rows_written_after_an_erasure_go_with_the_next_unless_the_name_is_taken(reactor, store):
    agents = [Agent(name, recipient=recipient(name)) for name in ("quince", "walnut")]
    async with reactor(*agents) as app:
        for agent in agents:
            await app.emit(agent.name, "Hello")
        await app.idle()
    await sql(store, "DELETE FROM agents WHERE id = 'quince'")
    others = await export(store, "walnut")
    assert await erase(store, "quince", ["quince", "walnut"]) == ["quince"]
    assert traces(await dump(store), ["quince"]) == {}
    assert await export(store, "walnut") == others


@pytest.mark.parametrize(("gone", "stays"), [("former", "present"), ("present", "former")])
async def test_what_an_agent_said_to_its_former_person_stays_theirs(reactor, store, gone, stays):
    for name in ("former", "present"):
        async with reactor(Agent("home", Brain(f"Told to {name}"), recipient=recipient(name))) as app:
            await app.emit("home", f"Happened to {name}")
            await app.idle()
            await app.rate("last", "useful", recipient=name)
            await app.miss(f"Missed by {name}", recipient=name)
    kept = await export(store, stays)
    assert gone not in json.dumps(kept)
    assert [event["text"] for event in kept["events"]] == [f"Happened to {stays}"]
    await erase(store, gone)
    assert traces(await dump(store), [gone]) == {}
    assert await export(store, stays) == kept


async def test_an_event_that_their_agent_sent_stays_with_its_receiver(reactor, store):
    async def invite(wake):
        await wake.emit("walnut", "Dinner at eight")

    inbox = Inbox()
    receiver = Agent("walnut", recipient=recipient("two", inbox))
    async with reactor(Agent("quince", invite, recipient=recipient("one")), receiver) as app:
        await app.disable("walnut")
        await app.emit("quince", "A private wish")
        await app.idle()
    await erase(store, "one")
    assert traces(await dump(store), ["private"]) == {}
    async with reactor(receiver) as app:
        await app.enable("walnut")
        await app.idle()
        assert inbox.texts == ["Dinner at eight"]
        assert len((await app.why(inbox.messages[0].id)).wakes) == 1


async def tell_operator(app, mark, *names):
    """Tell the operator of people, whom each notice names by its `agent` or its `source`."""

    async def tell(turn):
        notices = [decisions.general_notice(turn, "ops", f"{name} is broken") for name in names]
        for notice, name in zip(notices, names, strict=True):
            setattr(notice, mark, name if mark == "agent" else f"about\x1f{name}'s")
        await decisions.Decider(instance_of(app).registry).consider(turn, notices)

    await instance_of(app).write(tell)


@pytest.mark.parametrize(("mark", "sink_is_down"), [("agent", False), ("agent", True), ("source", False)])
async def test_the_operators_notices_about_them_go_and_those_about_others_stay(
    reactor, store, clock, mark, sink_is_down
):
    pager = Inbox(*[SinkError("down", retry_after=600)] * sink_is_down)
    agents = [Agent(name, recipient=recipient(f"{name}'s")) for name in ("quince", "walnut")]
    ops = Recipient("ops", sinks=[pager])
    async with reactor(*agents, recipients=[ops]) as app:
        await tell_operator(app, mark, "quince")
        await app.idle()
        await clock.advance(11 * HOUR)
        await tell_operator(app, mark, "quince", "walnut")
        if sink_is_down:
            pager.faults.append(SinkError("down", retry_after=86400))
        await clock.advance(9 * HOUR)
    assert [row["text"].count("broken") for row in (await dump(store))["messages"]] == [1, 2]
    assert "broken" not in json.dumps(await export(store, "quince's"))
    await erase(store, "quince's")
    tables = await dump(store)
    assert traces(tables, ["quince"]) == {}
    assert [row["text"] for row in tables["messages"]] == ["walnut is broken"]
    pager.messages.clear()
    async with reactor(agents[1], recipients=[ops]):
        await clock.advance(24 * HOUR)
    assert [text[:16] for text in pager.texts] == (["walnut is broken"] if sink_is_down else [])


async def test_a_message_that_an_outage_has_merged_no_longer_tells_the_operator_of_them(
    reactor, store, clock
):
    pager = Inbox(SinkError("down", retry_after=7200))
    agents = [Agent(name, recipient=recipient(f"{name}'s")) for name in ("quince", "walnut")]
    async with reactor(*agents, recipients=[recipient("ops", pager)]) as app:
        for name in ("quince", "walnut"):
            await tell_operator(app, "agent", name)
            await clock.advance(2 * HOUR - MINUTE)
    assert [text.count("broken") for text in pager.texts] == [2]
    await erase(store, "quince's")
    tables = await dump(store)
    assert traces(tables, ["quince"]) == {}
    assert [(row["agent"], row["text"]) for row in tables["messages"]] == [("walnut", "walnut is broken")] * 2


@pytest.mark.parametrize("also", ["kind = ''", "kind = 'message_queued'"])
async def test_lines_whose_subjects_have_been_pruned_go_too(two, store, also):
    (one, other), before = two, await dump(store)
    tables = ("nudges", "messages", "deliveries", "refs", "wakes")
    await sql(store, *(f"DELETE FROM {name}" for name in tables), f"DELETE FROM journal WHERE {also}")
    pruned, others = await dump(store), await export(store, other.name)
    assert [word for word in words_of(one, before) if word in json.dumps(others)] == []
    await erase(store, one.name)
    after = await dump(store)
    assert traces(after, words_of(one, before)) == {}
    lost = traces(changes(pruned, after), words_of(other, before))
    assert lost.keys() == {"journal"}
    assert [line for line in lost["journal"] if line["agent"] in other.agent_names] == []


async def test_the_overall_budget_does_not_become_free_again(reactor, store):
    budget, brain = Budget(wakes_per_day=3), Brain()
    async with reactor(Agent("quince", Brain(), recipient=recipient("one")), budget=budget) as app:
        for number in range(2):
            await app.emit("quince", f"Event {number}")
            await app.idle()
    for _ in range(2):
        await erase(store, "one", ["quince"])
    async with reactor(Agent("walnut", brain), budget=budget) as app:
        for number in range(3):
            await app.emit("walnut", f"Event {number}", urgency=4)
            await app.idle()
    assert len(brain.wakes) == 1


async def test_the_journals_numbers_do_not_go_back(reactor, store):
    async with reactor(Agent("quince", recipient=recipient("one"))) as app:
        await app.emit("quince", "Hello")
        await app.idle()
    last = max(row["line"] for row in (await dump(store))["journal"])
    await erase(store, "one")
    assert [row["line"] for row in (await dump(store))["journal"]] == [last]


@pytest.mark.sqlite_only
async def test_free_pages_are_cleared_and_so_is_the_log_once_no_reader_needs_it(reactor, store):
    def files_holding(word):
        return [path.name for path in store.parent.glob("state.db*") if word in path.read_bytes()]

    async with reactor(Agent("home", Brain(), recipient=recipient("one"))) as app:
        await app.emit("home", "Long enough for pages of its own", data=["." * 5000, "quince" * 2000])
        await app.idle()
        instance = instance_of(app)
        async with instance.runtime.store.reading() as tx:
            await tx.value(Q.LAST_LINE)
            await instance.write(lambda turn: personal_data.erase(turn.tx, "one"))
            assert "state.db-wal" in files_holding(b"quince")
        await app.mute("walnut")
        assert files_holding(b"quince") == []
        assert files_holding(b"walnut")


@pytest.mark.parametrize("name", ["format_1", "stopped_1"])
async def test_a_store_of_format_1_is_exported_and_erased_whole(empty, name):
    old = empty().load(name)
    await old.open()
    before = await dump(old.location)
    exported = await export(old.location, "default")
    for table in ("events", "wakes", "nudges", "messages", "deliveries", "schedules", "ratings", "journal"):
        assert len(exported[table]) == len(before[table])
    await erase(old.location, "default")
    after = await dump(old.location)
    assert traces(after, {"default", *(row["id"] for row in before["agents"])}) == {}
    assert [row["kind"] for row in after["journal"]] == ["line_erased"]


async def test_packed_wakes_are_exported_and_erased(reactor, clock, store):
    async with reactor(Agent("home", lambda wake: None)) as app:
        for text in ("First", "Second"):
            await app.emit("home", text, key=text)
            await clock.advance(3 * DAY)
        instance = instance_of(app)
        assert (await dump(store))["packs"]
        held = await instance.read(lambda tx: personal_data.export(tx, "default"))
        assert sorted(event["text"] for event in json.loads(json.dumps(held))["events"]) == [
            "First",
            "Second",
        ]
        await instance.write(lambda turn: personal_data.erase(turn.tx, "default"))
    left = await dump(store)
    assert [left[name] for name in PACKED] == [[], []]


async def test_the_operator_goes_on_being_told_after_a_notice_was_erased_on_its_way(reactor, store, clock):
    class Slow(Inbox):
        async def send(self, message):
            await clock.sleep(5)
            await super().send(message)

    pager = Slow()
    agents = [Agent(name, recipient=recipient(f"{name}'s")) for name in ("quince", "walnut")]
    async with reactor(*agents, recipients=[recipient("ops", pager)]) as app:
        await tell_operator(app, "agent", "quince")
        await clock.advance(MINUTE / 60)
        await instance_of(app).write(lambda turn: personal_data.erase(turn.tx, "quince's"))
        await tell_operator(app, "agent", "walnut")
        await clock.advance(MINUTE)
        assert pager.texts == ["quince is broken", "walnut is broken"]
        assert traces(await dump(store), ["quince"]) == {}
