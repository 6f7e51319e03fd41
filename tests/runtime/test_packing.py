import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from reactor import Agent, ConfigError, Cron, NotFound, tool
from reactor.app import instance_of
from reactor.reports import log, week
from reactor.runtime import packing, retention
from reactor.store import packs
from reactor.workspace.workspace import Workspace
from tests.support import DAY, HOUR, MINUTE, ROME, Brain

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


@pytest.fixture
def column(store, request):
    def read(name, table):
        if str(store).startswith("postgresql:"):
            server = request.getfixturevalue("postgres_server")
            return sorted(row[0] for row in server.execute(f"SELECT {name} FROM reactor.{table}"))
        with closing(sqlite3.connect(store)) as db:
            return sorted(row[0] for row in db.execute(f"SELECT {name} FROM {table}"))

    return read


async def silent(wake):
    wake.usage.tokens_in, wake.usage.cost = 100, 0.25
    return "HEARTBEAT_OK"


async def readings(app, clock, count, agent="home"):
    ids = []
    for n in range(count):
        ids.append(await app.emit(agent, f"Reading {n}", key=f"k{n}", topic=f"t{n}"))
        await clock.advance(20 * MINUTE)
    return ids


async def wake_of(app, event):
    return (await app.why(event)).wakes[0].id


async def test_a_packed_wake_has_the_same_story_and_the_figures_stay(reactor, clock, column, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 3)
    monkeypatch.setattr(packing, "_MOST_PACKS", 1)
    task = Cron("check", "Look around", "0 13,14,15 4 1 *")
    gated = Agent("gated", Brain("News"), gate=silent)
    async with reactor(Agent("home", silent, triggers=[task]), gated) as app:
        await app.disable("home")  # so that one wake gets them all
        ids = [
            await app.emit("home", f"{n} " + "ü" * (3000 if n == 3 else 1), topic="burst", data={"n": n})
            for n in range(12)
        ]
        await app.enable("home")
        await app.idle()
        ids += [*await readings(app, clock, 5), *await readings(app, clock, 2, "gated")]
        ids += [await wake_of(app, id) for id in ids] + [(await app.get_schedule("check")).last_wake_id]
        await clock.advance(2 * HOUR)
        stories, total = [await app.why(id) for id in ids], (await app.report()).total
        status, latest = await app.status(), await app.why()
        assert len(column("id", "wakes")) == 11
        await clock.advance(3 * DAY)
        assert column("agent", "wakes") == column("agent", "events") == ["gated", "home"]
        assert [await app.why(id) for id in ids] == stories
        assert await app.why() == latest
        assert (await app.report()).total == total
        now = await app.status()
        assert now.spend.month == status.spend.month
        assert [each.last_wake for each in now.agents] == [each.last_wake for each in status.agents]


async def test_the_start_of_a_packed_id_is_enough_unless_several_have_it(reactor, clock):
    async with reactor(Agent("home", silent)) as app:
        first, *_ = await readings(app, clock, 3)
        wake = await wake_of(app, first)
        await clock.advance(3 * DAY)
        assert (await app.why(first[:14])).id == first
        with pytest.raises(ConfigError, match=f"several ids start with w, such as .*{wake}"):
            await app.why("w")
        with pytest.raises(NotFound, match="no event"):
            await app.why(first + "0")
        with pytest.raises(NotFound, match=f"{wake} led to nothing .* use `reactor miss`"):
            await app.rate(first, "useful")


async def test_a_packed_key_is_refused_for_the_retention_and_no_longer(reactor, clock, column):
    async with reactor(Agent("home", silent)) as app:
        first = await app.emit("home", "Hello", key="k")
        await clock.advance(5 * DAY)
        second, _ = await readings(app, clock, 2)
        await clock.advance(85 * DAY - HOUR)
        assert column("size", "packs") == [2]
        assert await app.emit("home", "Hello", key="k") == first
        await clock.advance(DAY + 2 * HOUR)
        with pytest.raises(NotFound):
            await app.why(first)
        assert await app.emit("home", "Hello", key="k0") == second
        assert await app.emit("home", "Hello", key="k") != first
        await clock.advance(100 * DAY)
    assert column("id", "packs") == column("pack", "pack_entries") == []


async def test_keys_with_the_same_hash_are_told_apart(reactor, clock, monkeypatch):
    monkeypatch.setattr(packs, "_hash", lambda identity: 7)
    async with reactor(Agent("home", silent)) as app:
        ids = await readings(app, clock, 3)
        await clock.advance(3 * DAY)
        again = await readings(app, clock, 4)
    assert again[:3] == ids
    assert again[3] not in ids


async def test_a_packed_slot_does_not_fire_again_when_the_clock_is_set_back(reactor, clock, column):
    brain = Brain()
    async with reactor(Agent("home", brain, triggers=[Cron("check", "Look", "0 13 * * *")])) as app:
        await clock.advance(4 * DAY)
        assert column("size", "packs") == [3]
        clock.jump(-4 * DAY)
        await clock.advance(5 * DAY)
        assert (await app.get_schedule("check")).fire_count == 5
    assert brain.times == ["Mon 13:00", "Tue 13:00", "Wed 13:00", "Thu 13:00", "Fri 13:00"]


async def test_the_dashboard_shows_the_same_hours_and_pages(reactor, clock, column, monkeypatch):
    monkeypatch.setattr(week, "_MOST_LISTED", 3)
    monkeypatch.setattr(week, "_MOST_READ", 2)
    day = clock.now().astimezone(ROME).date()

    async def shown(tx):
        wakes, before = await week.read_wakes(tx, "default", day, ROME, None)
        while before:
            more, before = await week.read_wakes(tx, "default", day, ROME, before)
            wakes += more
        return await week.read_hours(tx, "default", day, ROME, None), wakes

    async with reactor(Agent("home", silent), Agent("loud", Brain("News", None, "More", None))) as app:
        await readings(app, clock, 4)
        await readings(app, clock, 4, "loud")
        await app.emit("home", "Last")
        await clock.advance(HOUR)
        hours, wakes = await instance_of(app).read(shown)
        assert len(wakes) == 9
        await clock.advance(3 * DAY)
        assert column("size", "packs") == [1, 4]
        assert await instance_of(app).read(shown) == (hours, wakes)
        nobodys = await instance_of(app).read(lambda tx: week.read_wakes(tx, "other", day, ROME, None))
        assert nobodys[0] == []


async def test_only_a_silence_that_is_a_story_by_itself_is_packed(reactor, clock, column):
    async def scout(wake):
        if wake.events[0].text == "Tell home":
            await wake.emit("home", "From the scout")

    odd = Agent("odd", Brain("News", "HEARTBEAT_OK, but the roof may leak", RuntimeError("down")))
    async with reactor(Agent("scout", scout), Agent("home", silent), odd) as app:
        await app.emit("scout", "Tell home")
        await app.emit("home", "Fire", urgency=5)
        await app.emit("home", "Over", topic="flood", resolves=True)
        await readings(app, clock, 3, "odd")
        await clock.advance(3 * HOUR)
        kept = column("id", "wakes")
        [plain] = await readings(app, clock, 1)
        last = [await app.emit(agent, "Last") for agent in ("scout", "home")]
        await clock.advance(3 * DAY)
        assert column("id", "wakes") == sorted(kept + [await wake_of(app, id) for id in last])
        assert plain not in column("id", "events")


async def test_tool_calls_stay_in_the_log(reactor, clock, column):
    @tool(action="read")
    def look(room: int) -> str:
        """Look into a room."""
        return "Empty."

    async def patrol(wake):
        for room in range(12):
            await wake.tools[0](room)

    async with reactor(Agent("home", patrol, tools=[look])) as app:
        first, _ = await readings(app, clock, 2)
        story = await app.why(first)
        await clock.advance(3 * DAY)
        page = await instance_of(app).read(lambda tx: log.last_lines(tx, 100))
        assert [line.kind for line in page.lines if line.subject == story.wakes[0].id] == ["tool_called"] * 12
        assert await app.why(first) == story
        await clock.advance(90 * DAY)
    assert column("line", "journal") == []


async def test_a_reader_of_the_log_does_not_start_over(reactor, clock, column):
    async def slow_at_first(wake):
        await clock.sleep(60 if wake.events[0].text == "Slow" else 1)

    async with reactor(Agent("home", slow_at_first)) as app:
        await app.emit("home", "Slow", topic="a")
        await clock.advance(timedelta(seconds=20))
        await app.emit("home", "Quick", topic="b")
        await clock.advance(HOUR)
        end = (await instance_of(app).read(lambda tx: log.last_lines(tx, 1))).end
        await clock.advance(3 * DAY)
        assert column("size", "packs") == [1]
        assert (await instance_of(app).read(lambda tx: log.lines_after(tx, end))).lines == []


async def test_wakes_of_the_last_day_are_left_and_those_of_an_absent_agent_are_packed(reactor, clock, column):
    async with reactor(Agent("gone", silent)) as app:
        await readings(app, clock, 3, "gone")
    async with reactor(Agent("home", silent)) as app:
        await clock.advance(DAY + 2 * HOUR)
        await readings(app, clock, 3)
        await clock.advance(DAY)
        assert column("agent", "wakes") == ["gone", "home", "home", "home"]


@pytest.mark.parametrize("chosen", ["90d", timedelta(days=90), None])
async def test_a_chosen_retention_keeps_every_row(reactor, clock, column, chosen):
    async with reactor(Agent("home", silent), retention=chosen) as app:
        ids = await readings(app, clock, 3)
        lines = column("line", "journal")
        await clock.advance(5 * DAY)
    assert (column("id", "events"), column("line", "journal")) == (ids, lines)


async def test_packs_are_read_and_expire_under_a_retention_that_was_chosen_later(reactor, clock, column):
    async with reactor(Agent("home", silent)) as app:
        first, _ = await readings(app, clock, 2)
        await clock.advance(3 * DAY)
    async with reactor(Agent("home", silent), retention="7d") as app:
        assert await app.emit("home", "Again", key="k0") == first
        await clock.advance(6 * DAY)
    assert column("id", "packs") == []


@pytest.mark.parametrize(
    ("line", "wanted"),
    [("", (90 * 86400, True)), ('retention = "90d"', (90 * 86400, False)), ("retention = false", None)],
)
def test_the_file_tells_a_chosen_retention_from_the_default(tmp_path, line, wanted):
    (tmp_path / "reactor.toml").write_text(f"{line}\n[agents.home]\n")
    assert instance_of(Workspace.load(tmp_path).reactor()).resources.retention == wanted


async def test_an_agents_packs_can_be_read_out_and_erased(reactor, clock, column):
    async with reactor(Agent("home", silent), Agent("other", silent)) as app:
        ours, theirs = await readings(app, clock, 3), await readings(app, clock, 2, "other")
        await clock.advance(3 * DAY)
        held = await instance_of(app).read(lambda tx: packs.of_agent(tx, "home"))
        assert [(each.events[0].id, each.events[0].text) for each in held] == [
            (ours[0], "Reading 0"),
            (ours[1], "Reading 1"),
        ]
        await instance_of(app).write(lambda turn: packs.erase(turn.tx, "home"))
        assert column("agent", "packs") == ["other"]
        assert set(column("pack", "pack_entries")) == set(column("id", "packs"))
        assert (await app.why(theirs[0])).id == theirs[0]


async def test_two_replicas_pack_each_wake_once(reactor, clock, postgres_url, postgres_server, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    one, two = (reactor(Agent("home", silent), store=postgres_url) for _ in range(2))
    async with one, two:
        ids = await readings(one, clock, 9)
        await clock.advance(3 * DAY)
        held = await instance_of(two).read(lambda tx: packs.of_agent(tx, "home"))
        assert sorted(each.events[0].id for each in held) == ids[:-1]
        assert await readings(two, clock, 9) == ids
