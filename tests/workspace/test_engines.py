"""Gates, fallbacks and the engines of tasks and triggers, as reactor.toml names them."""

import json
import socket

import pytest

from reactor import ConfigError
from reactor.workspace.workspace import Workspace

HEAD = """
timezone = "Europe/Rome"
policy = { quiet_hours = false, min_gap = false, max_per_day = false }
sinks = [{ type = "file", path = "messages.jsonl" }]

[agents.home]
"""


def program(name, reply=""):
    """An engine that leaves a file of that name, and fails if it has no reply."""
    script = f"touch called-{name}; " + (f"echo {reply}" if reply else "exit 1")
    return f'{{ type = "command", argv = ["sh", "-c", "{script}"] }}'


@pytest.fixture
def household(cli):
    cli.write("agents/home/HEARTBEAT.md", "## Prices (every 12 hours)\nCheck the prices.\n")
    cli.write(
        "reactor.toml",
        HEAD
        + f"""
gate = {program("gate", "HEARTBEAT_OK")}
fallback = {program("fallback", "Covered")}
heartbeat.tasks.prices.engine = {program("prices", "Cheaper")}
triggers = [
    {{ type = "every", name = "news", text = "Read", interval = "1d", engine = {program("news")} }},
    {{ type = "every", name = "d", text = "?", interval = "1d", context = [["true"]], engine = {program("disk")} }},
    {{ type = "subscribe", topics = ["x"], engine = {program("x")} }},
]
""",
    )
    return cli


def called(cli):
    return sorted(path.name.removeprefix("called-") for path in cli.root.glob("called-*"))


def test_each_engine_of_the_file_plays_its_part_and_the_report_shows_the_gate(household):
    household("run", "--once")
    assert called(household) == ["fallback", "gate", "news", "prices"]
    sent = (household.root / "messages.jsonl").read_text()
    assert "Cheaper" in sent and "Covered" in sent
    assert "The gate stopped 1 wake." in household("report").stdout
    assert json.loads(household("report", "--json").stdout)["gate"]["stopped"] == 1


def test_a_simulation_calls_no_engine_and_its_outage_goes_to_the_fallback(household):
    scenario = household.write(
        "scenario.toml",
        """
        replies = [{ task = "news", text = "Scripted news" }]
        outages = [{ down = "engine", at = "Mon 00:00", until = "Wed 00:00" }]
        """,
    )
    shown = household("simulate", "--days", "1", "--from", "2027-01-04", "--scenario", str(scenario)).stdout
    assert "Scripted news" in shown and "has been failing" in shown, shown
    assert called(household) == []


def test_doctor_tries_every_chat_table(cli):
    def chat(model):
        return f'{{ type = "chat", base_url = "http://127.0.0.1:{port}/v1", model = "{model}" }}'

    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        port = unheard.getsockname()[1]
        cli.write("agents/home/HEARTBEAT.md", "## Prices (every 12 hours)\nCheck the prices.\n")
        cli.write(
            "reactor.toml",
            f"""{HEAD}
gate = {chat("a")}
fallback = {chat("b")}
heartbeat.tasks.prices.engine = {chat("c")}
triggers = [{{ type = "subscribe", topics = ["x"], engine = {chat("d")} }}]
""",
        )
        shown = cli("doctor", status=1).stdout
    for where in ("home.gate:", "home.fallback:", "prices.engine:", "].engine:"):
        assert where in shown


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ('gate = "small"', r"gate: must be a table with a type"),
        ('heartbeat.tasks.a.engine = { type = "chatt" }', r"tasks.a.engine.type: unknown type 'chatt'"),
        ('fallback = { type = "command", argv = ["true"] }', r"fallback: fallback needs an engine"),
    ],
)
def test_a_wrong_engine_is_refused_at_its_key(tmp_path, line, error):
    (tmp_path / "reactor.toml").write_text(HEAD + line)
    with pytest.raises(ConfigError, match=error):
        Workspace.load(tmp_path)


def test_a_trigger_whose_secret_is_not_set_still_counts_as_having_its_engine(tmp_path):
    hook = f'{{ type = "webhook", name = "h", auth = "bearer", secret_env = "NOT_SET", engine = {program("h")} }}'
    (tmp_path / "reactor.toml").write_text(f"{HEAD}gate = {program('gate')}\ntriggers = [{hook}]")
    assert len(Workspace.load(tmp_path).agents) == 1
