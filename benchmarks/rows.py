"""The rows of the table, with their sizes and targets."""

from collections.abc import Callable, Iterator

from benchmarks.table import Line, Run
from benchmarks.work import postgres_version

Scaled = Callable[[int], int]

# Two medians of the same work differ by about this much, so "no slower" cannot mean less.
_NOISE = 1.2


def _apscheduler(workload: str, size: int) -> list[Run]:
    name = f"with_apscheduler:{workload}"
    return [Run(name, size, peer="APScheduler"), Run(name, size, "wal=1", "APScheduler, WAL")]


def _huey(workload: str, size: int) -> list[Run]:
    name = f"with_huey:{workload}"
    return [Run(name, size, peer="huey, WAL"), Run(name, size, "workers=4", "huey, WAL, 4 workers")]


def _profile(what: str, ours: Run) -> Iterator[Line]:
    for part, figure in (("in all", "whole"), ("event loop's CPU", "loop"), ("SQLite thread's CPU", "store")):
        yield Line(f"Each {what}: {part}", ours, figure, "µs")


def register(scaled: Scaled) -> Iterator[Line]:
    size = scaled(10_000)
    for how, workload, least in (("in a calendar", "register", 15), ("one by one", "register_singly", None)):
        work, ours = f"Register {size:,} cron schedules {how}", Run(f"schedules:{workload}", size)
        for peer in _apscheduler("register", size):
            yield Line(work, ours, "seconds", "s", peer, least=least, speed_up=True)


def due(scaled: Scaled) -> Iterator[Line]:
    size = scaled(10_000)
    work, ours = f"Run {size:,} due at once", Run("schedules:due", size)
    for peers, least in ((_apscheduler("due", size), 10), (_huey("due", size), 3)):
        for peer in peers:
            yield Line(work, ours, "seconds", "s", peer, least=least, speed_up=True)
    yield from _profile("due wake", ours)


def lateness(scaled: Scaled) -> Iterator[Line]:
    size = scaled(10_000)
    work, ours = f"Lateness p99 beside {size:,} idle schedules", Run("schedules:lateness", size)
    for peer in _apscheduler("lateness", size):
        yield Line(work, ours, "p99", "ms", peer, most=1.5)


def events(scaled: Scaled) -> Iterator[Line]:
    ours = Run("events:handled", scaled(5000))
    for peer in _huey("handled", ours.size):
        yield Line("Events stored and handled", ours, "rate", "/s", peer, least=5)
    yield from _profile("event and its wake", ours)


def webhooks(scaled: Scaled) -> Iterator[Line]:
    size = scaled(20_000)
    ours, bare = Run("webhooks:answered", size), Run("webhooks:bare", size, peer="bare aiohttp")
    yield Line("Webhooks answered after the commit", ours, "rate", "/s", bare, least=0.4)
    yield Line("The load generator's share of a core", ours, "client", "%", bare)


def idle(scaled: Scaled) -> Iterator[Line]:
    ours = Run("idle:idle", scaled(10_000))
    work = f"Idle with {ours.size:,} schedules and a watched folder"
    yield Line(f"{work}: share of a core", ours, "cpu", "%", most=0.1)
    yield Line(f"{work}: memory", ours, "memory", "MB", most=70)


def imports(scaled: Scaled) -> Iterator[Line]:
    peer = Run("imports:apscheduler", 1, peer="APScheduler")
    yield Line("`import reactor`", Run("imports:ours", 1), "ms", "ms", peer, most=1)


def scaling(scaled: Scaled) -> Iterator[Line]:
    few = scaled(1000)
    for work, workload in (
        ("Register {:,} schedules", "schedules:register"),
        ("Run {:,} due at once", "schedules:due"),
        ("Store and handle {:,} events", "events:handled"),
        ("Start with {:,} recipients and tell each", "events:recipients"),
    ):
        large, small = Run(workload, 10 * few), Run(workload, few)
        yield Line(work.format(large.size), large, "seconds", "s", small, f"ours, {few:,}", most=12)


def people(scaled: Scaled) -> Iterator[Line]:
    few, many = (Run("people:hosted", scaled(size)) for size in (1000, 100_000))
    for work, figure, unit, most in (
        ("1% active: time to start", "start", "ms", 2),
        ("1% active: memory", "memory", "MB", 2),
        ("sign-ups", "sign_ups", "/s", None),
        ("all due at once: loaded and woken", "all_due", "/s", None),
        ("all due at once: peak memory", "peak", "MB", None),
    ):
        work = f"With `load` and {many.size:,} people, {work}"
        yield Line(work, many, figure, unit, few, f"ours, {few.size:,}", most=most)


def history(scaled: Scaled) -> Iterator[Line]:
    short, tenth, long = (
        Run("history:calls", size) for size in (1000, scaled(100_000), 10 * scaled(100_000))
    )
    for work, figure, unit, other, most in (
        ("Start and 600 calls", "seconds", "s", tenth, 12),
        ("`status`", "status", "ms", short, _NOISE),
        ("One wake", "wake", "ms", short, _NOISE),
    ):
        work = f"{work} with {long.size:,} journal lines"
        yield Line(work, long, figure, unit, other, f"ours, {other.size:,}", most=most)


def storage(scaled: Scaled) -> Iterator[Line]:
    for store, where in (("SQLite", ""), ("PostgreSQL", " postgres=1")):
        if where and not postgres_version():
            continue
        for kind, options, most in (
            ("a schedule's", "events=0", 200),
            ("a sender's, with a key and a line of text", "events=1", 200),
            ("a sender's, with a key and 1,000 characters", "events=1 prose=1000", None),
            ("a schedule's, with a retention that was set", "chosen=1", None),
        ):
            ours = Run("storage:silences", scaled(10), options + where)
            yield Line(f"{store}, kept for each old silent wake: {kind}", ours, "bytes", "B", most=most)


def flood(scaled: Scaled) -> Iterator[Line]:
    ours = Run("events:flood", scaled(10_000))
    yield Line("An alarm, from `emit` to the sink", ours, "calm", "ms")
    for figure in ("median", "worst"):
        yield Line(f"An alarm during another agent's {ours.size:,} events: {figure}", ours, figure, "ms")


def postgres(scaled: Scaled) -> Iterator[Line]:
    one, two = (Run("replicas:shared", scaled(10_000), f"replicas={count}") for count in (1, 2))
    for work, figure, unit in (
        ("events stored", "events", "/s"),
        ("silent wakes", "wakes", "/s"),
        ("messages", "messages", "/s"),
        (f"start with {one.size:,} recipients", "startup", "s"),
        ("a replica's memory for each recipient", "memory", "B"),
        ("store for each recipient", "recipient_bytes", "B"),
        ("store for each silent wake", "wake_bytes", "B"),
        ("store for each wake with a message", "message_bytes", "B"),
    ):
        yield Line(f"PostgreSQL, two replicas: {work}", two, figure, unit, one, "one replica")


ROWS = {
    row.__name__: row
    for row in (
        register,
        due,
        lateness,
        events,
        webhooks,
        idle,
        imports,
        scaling,
        people,
        history,
        storage,
        flood,
        postgres,
    )
}
SLOW = {"idle", "people", "storage"}
"""These run once, unless a number of runs is given."""
