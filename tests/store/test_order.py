"""Writes wait and go out in batches, but the result is as if each had gone out alone."""

import random

import pytest
from msgspec.structs import replace

from reactor.kernel import kv
from reactor.kernel.turn import Turn
from reactor.model.ids import Ids
from reactor.store import store_at
from reactor.store.query_names import Q
from reactor.store.rows import TriggerRow

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


@pytest.fixture
async def opened(store):
    await (opened := store_at(store)).open()
    yield opened
    await opened.close()


async def test_a_key_that_is_forgotten_and_then_remembered_is_kept(opened):
    async with opened.transaction() as tx:
        turn = Turn(tx, 0, "node", Ids(), {})
        for values in ({"other": 1}, {"cursor": None}, {"cursor": 7}):
            kv.remember(turn, "feed", values)
    async with opened.transaction() as tx:
        assert await kv.recall(Turn(tx, 0, "node", Ids(), {}), "feed") == {"other": 1, "cursor": 7}


async def test_of_two_copies_of_a_row_the_one_that_was_put_last_is_kept(opened):
    first, second = (TriggerRow("id", "home", name, "files") for name in ("first", "second"))
    async with opened.transaction() as tx:
        tx.put(first, second, first)
        assert await tx.fetch(TriggerRow, Q.TRIGGERS_OF, agents=["home"]) == [first]


@pytest.mark.parametrize("count", [1, 15, 16, 85, 150])
@pytest.mark.parametrize("with_a_problem", [(), (0,), (-1,)])
async def test_many_rows_replace_their_old_copies_whichever_have_a_null(opened, count, with_a_problem):
    rows = [TriggerRow(f"{n:03}", "home", f"name {n}", "files") for n in range(count)]
    for place in with_a_problem:
        rows[place].problem = "new"
    async with opened.transaction() as tx:
        tx.put(*(replace(row, name="old", problem="old") for row in rows))
        await tx.flush()
        tx.put(*rows)
        stored = await tx.fetch(TriggerRow, Q.TRIGGERS_OF, agents=["home"])
    assert sorted(stored, key=lambda row: row.id) == rows


def random_writes(tx, seed, agent):
    """Make writes to a few rows of two tables, and yield after each."""
    chance = random.Random(seed)
    copies = [
        TriggerRow(f"{agent} {n % 3}", agent, f"name {n}", "files", chance.choice([None, f"problem {n}"]))
        for n in range(9)
    ]
    for step in range(chance.randint(2, 25)):
        row, key = chance.choice(copies), chance.choice("ab")
        match chance.randrange(8):
            case 0:
                tx.put(row)
            case 1:
                tx.put(*chance.choices(copies, k=20))
            case 2:
                tx.update(row, *chance.choice([["name"], ["problem"], ["name", "problem"]]))
            case 3:
                tx.update(replace(row, problem=chance.choice("xy")), "problem")
            case 4:
                tx.run(Q.SET_PROBLEM, id=row.id, problem=f"step {step}")
            case 5:
                tx.run(Q.DROP_TRIGGER, id=row.id)
            case 6:
                tx.run(Q.REMEMBER, owner=agent, key=key, value=str(step))
            case 7:
                tx.run(Q.FORGET, owner=agent, key=key)
        yield


async def outcome(opened, seed, *, alone):
    agent = f"{seed} {alone}"
    async with opened.transaction() as tx:
        for _ in random_writes(tx, seed, agent):
            if alone:
                await tx.flush()
        rows = await tx.fetch(TriggerRow, Q.TRIGGERS_OF, agents=[agent])
        return [(row.name, row.problem) for row in rows], dict(await tx.rows(Q.RECALL, owner=agent))


async def test_random_writes_in_batches_end_as_they_do_one_by_one(opened):
    for seed in range(150):
        assert await outcome(opened, seed, alone=False) == await outcome(opened, seed, alone=True), seed
