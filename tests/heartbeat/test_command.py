import json

import pytest
import typer
from typer.testing import CliRunner

from reactor.cli.plan import plan
from reactor.errors import ConfigError

TEXT = """## Ferry [bold] (6:40 JST)
- Look it up

## Every 2 hours
- Read the kiln

## Weekly
- Sweep

## Never report
- Quiet hours: 22:00-07:00 [red]\x1b[2J
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "HEARTBEAT.md").write_text(TEXT)
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(plan)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_json_gives_each_task_its_next_slots_in_its_own_zone(run):
    found = json.loads(run("--json", "--tz", "Europe/Rome", "--from", "2027-01-04T12:00", "--count", "2"))
    assert [(task["tz"], task["seconds"], task["next"]) for task in found["tasks"]] == [
        ("Asia/Tokyo", None, ["2027-01-05T06:40:00+09:00", "2027-01-06T06:40:00+09:00"]),
        ("Europe/Rome", 7200, ["2027-01-04T12:00:00+01:00", "2027-01-04T14:00:00+01:00"]),
        ("Europe/Rome", None, ["2027-01-11T09:00:00+01:00", "2027-01-18T09:00:00+01:00"]),
    ]
    assert found["quiet_hours"] == {"start": "22:00", "end": "07:00"}
    assert [warning[:7] for warning in found["warnings"]] == ["line 7:"]


def test_the_table_shows_slots_and_warnings_and_keeps_text_as_text(run):
    shown = run("--tz", "UTC", "--from", "2027-01-04T12:00Z")
    for part in ("ferry", "Tue 2027-01-05 06:40 JST", "every 2h", "(assumed)", "line 7:", "[red]"):
        assert part in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["other.md"], "cannot read other.md"),
        (["--tz", "Europe/Roma"], "Did you mean 'Europe/Rome'"),
        (["--from", "soon"], "--from must be a time"),
        (["--count", "-1"], "--count must be"),
    ],
)
def test_bad_input_says_how_to_correct_it(run, arguments, message):
    with pytest.raises(ConfigError, match=message):
        run(*arguments)
