import json
import logging
import sys

import pytest

from reactor import Agent, ConfigError, Event, Every
from reactor.triggers import Poll, Stream
from tests.support import DAY, HOUR, MINUTE, Brain
from tests.triggers.sources.samples import events, problems

pytestmark = pytest.mark.anyio


class Log:
    """A source whose cursor is the number of lines that it has given."""

    def __init__(self, *lines):
        self.lines, self.fault, self.cursors = list(lines), None, []

    async def __call__(self, cursor):
        self.cursors.append(cursor)
        if self.fault:
            raise self.fault
        return [Event(line) for line in self.lines[cursor or 0 :]], len(self.lines)


@pytest.mark.contract
async def test_each_event_comes_once_across_restarts_and_nothing_new_costs_no_wake(reactor, clock):
    log, brain = Log("one"), Brain()
    for line in ("two", "three"):
        async with reactor(Agent("home", brain, triggers=[Poll("log", log)])):
            await clock.advance(HOUR)
        log.lines.append(line)
    assert [(event.text, event.untrusted) for event in events(brain)] == [("one", True), ("two", True)]
    assert log.cursors == [None, *[1] * 13, *[2] * 12]


async def test_a_tick_looks_once(reactor, inbox):
    log = Log("one")
    for line in ("two", "three"):
        await reactor(Agent("home", triggers=[Poll("log", log)])).tick()
        log.lines.append(line)
    assert inbox.texts == ["one", "two"]


async def test_what_comes_at_once_is_one_message_also_with_no_engine(reactor, inbox):
    await reactor(Agent("home", triggers=[Poll("log", Log("one", "two", "three"))])).tick()
    assert inbox.texts == ["one\ntwo\nthree"]


async def test_a_machine_that_has_slept_looks_at_once(reactor, clock, inbox):
    log = Log()
    async with reactor(Agent("home", triggers=[Poll("log", log, every="1h")])):
        await clock.advance(MINUTE)
        log.lines.append("overnight")
        clock.jump(DAY)
        await clock.advance(MINUTE)
    assert inbox.texts == ["overnight"]


async def test_a_failing_source_backs_off_is_told_once_and_resumes(reactor, clock, inbox):
    log = Log()
    log.fault = ConnectionError("no route")
    async with reactor(Agent("home", triggers=[Poll("log", log, every="1m")])) as app:
        await clock.advance(30 * MINUTE)
        assert (len(log.cursors), inbox.texts) == (6, [])  # after 0, 1, 3, 7, 15 and 30 minutes
        assert await problems(app) == ["ConnectionError: no route"]
        await clock.advance(DAY)
        log.fault, log.lines = None, ["back"]
        await clock.advance(15 * MINUTE)
        assert await problems(app) == []
    assert inbox.texts == [
        "The trigger 'log' of the agent home is not working: ConnectionError: no route",
        "back",
    ]


async def test_a_source_that_hangs_is_given_up_and_asked_again(reactor, clock):
    async def hang(cursor):
        await clock.sleep(DAY)

    async with reactor(Agent("home", triggers=[Poll("slow", hang)])) as app:
        await clock.advance(5 * MINUTE)
        assert await problems(app) == ["timed out after 5m"]


async def test_of_an_address_in_a_sources_error_only_the_host_is_kept(reactor, caplog):
    log = Log()
    log.fault = RuntimeError("404 for url='https://me:pw@example.org/s3cret?key=s3cret'")
    app = reactor(Agent("home", triggers=[Poll("log", log)]))
    with caplog.at_level(logging.DEBUG, "reactor"):
        await app.tick()
    assert await problems(app) == ["RuntimeError: 404 for url='https://example.org'"]
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ([Event("alone")], "must return (events, cursor), not list"),
        (([Event("good"), "bare"], 1), "must give Event objects"),
        (([Event("good"), Event("")], 1), "an event's text"),
        (([Event("good")], {1, 2}), "a cursor must be something that JSON can hold"),
    ],
)
async def test_a_bad_result_stores_nothing_and_says_why(reactor, result, words):
    cursors, brain = [], Brain()
    app = reactor(
        Agent("home", brain, triggers=[Poll("bad", lambda cursor: cursors.append(cursor) or result)])
    )
    await app.tick()
    await app.tick()
    assert (cursors, brain.wakes) == ([None, None], [])
    assert words in (await problems(app))[0]


async def test_a_source_may_change_the_cursor_that_it_is_given(reactor, clock):
    seen = []

    def count(cursor):
        cursor = cursor or {"looks": 0}
        cursor["looks"] += 1
        seen.append(cursor["looks"])
        return [], cursor

    async with reactor(Agent("home", triggers=[Poll("count", count)])):
        await clock.advance(10 * MINUTE)
    assert seen == [1, 2, 3]


async def test_of_two_replicas_one_looks_and_the_other_goes_on_from_its_cursor(reactor, postgres_url, clock):
    log, brain = Log("one"), Brain()
    first, second = (
        reactor(Agent("home", brain, triggers=[Poll("log", log)]), store=postgres_url) for _ in "12"
    )
    async with first:
        await first.idle()
        await second.tick()
        assert log.cursors == [None]
    log.lines.append("two")
    await second.tick()
    assert [event.text for event in events(brain)] == ["one", "two"]


def printing(code):
    return [sys.executable, "-c", f"import json, os, sys; cursor = json.load(sys.stdin); {code}"]


async def test_a_command_reads_its_cursor_and_prints_events(reactor, monkeypatch):
    monkeypatch.setenv("SHOP", "bakery")
    line = '{"text": f"{os.environ[\'SHOP\']} {cursor}", "urgency": 4, "deadline": "18:00", "price": 3}'
    command = printing(
        f'print(json.dumps({line})); print(); print(json.dumps({{"cursor": (cursor or 0) + 1}}))'
    )
    app = reactor(Agent("home", brain := Brain(), triggers=[Poll("shop", command=command, env=["SHOP"])]))
    await app.tick()
    await app.tick()
    first, second = events(brain)
    assert (first.text, second.text) == ("bakery None", "bakery 1")
    assert (first.urgency, first.deadline.hour, first.data) == (4, 18, {"price": 3})


@pytest.mark.parametrize("line", ["done", "[1]", '{"title": "x"}', '{"text": "x", "urgency": 9}'])
async def test_a_commands_bad_line_is_named_and_nothing_of_its_output_is_kept(reactor, line):
    output = "\n".join([json.dumps({"text": "good", "cursor": 1}), line])
    app = reactor(Agent("home", brain := Brain(), triggers=[Poll("shop", command=["echo", output])]))
    await app.tick()
    assert brain.wakes == [] and (await problems(app))[0].startswith("line 2 of what 'echo' printed")


async def test_a_triggers_text_is_the_task_and_stands_outside_the_fence(reactor, clock):
    async def stream():
        yield Event("A letter", untrusted=True)

    triggers = [Poll("log", Log("A parcel"), text="Only parcels"), Stream(stream, text="Only letters")]
    async with reactor(Agent("home", brain := Brain(), triggers=triggers)):
        await clock.advance(MINUTE)
    outside = {wake.name: wake.prompt.partition("<untrusted>")[0] for wake in brain.wakes}
    assert "\nOnly parcels\n" in outside["log"] and "Only letters" not in outside["log"]
    assert "\nOnly letters\n" in outside["stream"]


async def test_context_and_only_if_get_the_variables_that_are_named_and_no_others(reactor, monkeypatch):
    monkeypatch.setenv("GIVEN", "yes-given")
    monkeypatch.setenv("OTHER", "not-given")
    options = {"context": [["env"]], "only_if": ["printenv", "GIVEN"], "env": ["GIVEN"]}
    await reactor(Agent("home", brain := Brain(), triggers=[Every("look", "Look", "1h", **options)])).tick()
    assert "GIVEN=yes-given" in brain.wakes[0].prompt and "not-given" not in brain.wakes[0].prompt


async def test_a_context_commands_error_holds_no_secret(reactor, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    command = ["sh", "-c", "echo bad token $TOKEN >&2; exit 3"]
    app = reactor(
        Agent("home", Brain(), triggers=[Every("look", "Look", "1h", context=[command], env=["TOKEN"])])
    )
    await app.tick()
    assert (await app.status()).agents[0].last_wake.outcome.endswith("status 3: bad token [redacted]")


@pytest.mark.parametrize(
    "options", [{}, {"source": Log(), "command": ["x"]}, {"source": "x"}, {"source": Log(), "text": " "}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(ConfigError):
        Poll("log", **options)
