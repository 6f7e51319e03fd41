import pytest

from reactor import Agent, Policy
from reactor.app import instance_of
from reactor.reports.log import last_lines, lines_after
from tests.support import HOUR

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


async def test_an_agents_lines_include_merged_messages_but_no_similar_name(reactor, clock):
    async with reactor(Agent("a"), Agent("b"), Agent("ab"), policy=Policy(quiet_hours="11:00-13:00")) as app:
        for name in ("a", "b", "ab"):
            await app.emit(name, f"from {name}")
        await clock.advance(2 * HOUR)
        kinds = ["event_accepted", "message_delivered"]
        page = await instance_of(app).write(lambda turn: last_lines(turn.tx, 10, agent="b", kinds=kinds))
    assert [(line.kind, line.agent) for line in page.lines] == [(kinds[0], "b"), (kinds[1], "a, b, ab")]


async def test_reading_on_gives_every_line_once_and_in_order(reactor):
    async def write(turn):
        for number in range(2500):
            turn.note("counted", None, None, number=number)

    async with reactor() as app:
        page, seen = await instance_of(app).write(lambda turn: last_lines(turn.tx, 10)), []
        await instance_of(app).write(write)
        for more in (True, True, False, False):
            page = await instance_of(app).write(lambda turn, end=page.end: lines_after(turn.tx, end))
            seen += [line.detail["number"] for line in page.lines]
            assert page.more == more
    assert seen == list(range(2500))
