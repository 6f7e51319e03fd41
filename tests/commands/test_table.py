"""Every way in uses the one table of commands."""

import inspect
from typing import get_type_hints

import anyio
import pytest

from reactor import Agent, Cron, Reactor
from reactor.app import instance_of
from reactor.commands.table import COMMANDS
from reactor.commands.wire import from_json, jsonable
from reactor.delivery.buttons import BUTTONS
from reactor.reports.log import last_lines
from reactor.store.rows import Kind, MessageRow

pytestmark = pytest.mark.anyio

RELEASED_ON_THE_SOCKET = """
    _add_described _find_schedule _notify_unsent _to_rate _use_calendar_tool approvals approve disable emit enable
    get_schedule list_schedules login_link miss mute notify pause_schedule rate reject remove_schedule resolve
    resume_schedule retry review run_schedule schedule_cron send_review snooze unmute unrated
"""


def test_the_socket_keeps_its_released_names():
    assert set(RELEASED_ON_THE_SOCKET.split()) <= COMMANDS.keys()


def test_each_public_command_is_a_method_with_its_docstring():
    for name, command in COMMANDS.items():
        if not name.startswith("_"):
            assert inspect.unwrap(getattr(Reactor, name)) is command.run


def test_each_button_fits_a_command_that_has_words():
    message = MessageRow("m1", "ann", "home", Kind.NUDGE, 0, "Text", 3, "topic")
    for button in BUTTONS.values():
        COMMANDS[button.command].signature.bind(**button.arguments(message))
        assert COMMANDS[button.command].says


async def test_results_come_back_from_json_with_their_types(reactor):
    async with reactor(Agent("home", triggers=[Cron("bins", "Bins", "0 18 * * *")])) as app:
        await app.snooze()
        results = {"notify": await app.notify("home", "Held"), "snooze": await app.snooze("0")}
        await app.idle()
        results |= {"unrated": await app.unrated(), "review": await app.review()}
        [schedule] = await app.list_schedules()
    for name, result in results.items():
        assert from_json(jsonable(result), get_type_hints(COMMANDS[name].run)["return"]) == result
    again = from_json(jsonable(schedule), type(schedule))
    assert (again.when, again.action, again.next_fire_at) == (
        schedule.when,
        schedule.action,
        schedule.next_fire_at,
    )


@pytest.mark.contract
@pytest.mark.parametrize(
    "name", ["calibrate", "report", "status", "why", "review", "unrated", "list_schedules"]
)
async def test_a_report_does_not_use_the_writer(reactor, name):
    begun, read = anyio.Event(), anyio.Event()

    async def keep_the_writer_busy(turn):
        begun.set()
        await read.wait()

    async with reactor(Agent("home")) as app, anyio.create_task_group() as group:
        await app.emit("home", "Hello")
        await app.idle()
        group.start_soon(instance_of(app).write, keep_the_writer_busy)
        await begun.wait()
        try:
            with anyio.fail_after(30):
                assert await getattr(app, name)() is not None
        finally:
            read.set()


@pytest.mark.contract
async def test_an_alarm_passes_a_report_that_is_being_read(reactor, inbox):
    async def long_report(tx):
        await last_lines(tx, 1)
        await app.emit("home", "Smoke", urgency=5)
        await app.idle()

    async with reactor(Agent("home")) as app:
        with anyio.fail_after(30):
            await instance_of(app).read(long_report)
    assert inbox.texts == ["Smoke"]
