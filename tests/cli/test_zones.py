"""Zones, quiet hours by day and escalation, in a workspace."""

import json

import pytest

from reactor import ConfigError, Escalation
from reactor.app import instance_of
from reactor.model.records import ActionClass
from reactor.workspace.workspace import Workspace

ESCALATING = """
timezone = "Europe/Rome"
sinks = [{ type = "console" }, { type = "ntfy", name = "phone", topic_env = "NOT_SET_ANYWHERE" }]

[policy]
quiet_hours = { mon-fri = "22:00-07:00", sat = "23:00-09:00", sun = false }
escalate = { every = "10m", times = 2, then = "phone" }

[agents.home]
chat_action = "read"
"""


@pytest.mark.parametrize("daemon", [False, True])
def test_a_chosen_zone_holds_for_every_command(cli, daemon):
    cli.write("agents/home/HEARTBEAT.md", "## Agenda (daily at 6:00)\n- Check the agenda\n")
    if daemon:
        cli.daemon()
    assert "Did you mean 'Asia/Tokyo'?" in cli("tz", "tokio", status=1).stderr
    assert cli("tz", "tokyo").stdout.startswith("The time zone is Asia/Tokyo. It is ")
    assert cli.json("tz")["source"] == "chosen"
    assert "09:00 +09:00" in cli("remind", "Call", "tomorrow 9:00").stdout
    assert "06:00 +09:00" in cli("schedule", "list").stdout
    assert json.loads(cli("plan", "--json").stdout)["tasks"][0]["tz"] == "Asia/Tokyo"
    assert "+01:00" not in cli("status", "--json").stdout
    assert json.loads(cli("log", "--json").stdout.splitlines()[-1])["at"].endswith("+09:00")


def test_a_new_workspace_follows_the_machine_and_its_comments_can_be_taken_in(cli):
    file = cli.root / "reactor.toml"
    file.unlink()
    cli("init")
    assert instance_of(Workspace.load(cli.root).reactor()).resources.follows_machine
    text = file.read_text()
    for start in ("timezone", "escalate", "quiet_hours = {"):
        text = text.replace(f"# {start}", start)
    file.write_text(text)
    instance = instance_of(Workspace.load(cli.root).reactor())
    assert not instance.resources.follows_machine
    assert instance.registry.recipient("default").policy.escalate.times == Escalation().times


def test_the_file_takes_tables_for_quiet_hours_and_escalation(cli):
    cli.write("reactor.toml", ESCALATING)
    agent = instance_of(Workspace.load(cli.root).reactor(live=False)).registry.agent("home")
    assert agent.recipient.policy.quiet_hours == {"mon-fri": "22:00-07:00", "sat": "23:00-09:00", "sun": None}
    assert (agent.recipient.policy.escalate.then, agent.config.chat_action) == ("phone", ActionClass.READ)
    scenario = cli.write("week.toml", '[[events]]\nat = "Mon 03:00"\ntext = "Fire"\nurgency = 5\n')
    assert "Fire" in cli("simulate", "--scenario", str(scenario)).stdout


@pytest.mark.parametrize(
    ("right", "wrong", "error"),
    [
        ("times = 2", "times = -1", r"policy\.escalate\.times"),
        ("times = 2", "time = 2", r"policy\.escalate\.time.*times"),
        ('"10m"', "10", r"policy\.escalate\.every"),
        ('"10m"', '"0s"', r"policy\.escalate\.every"),
        ("sat =", "sta =", r"policy\.quiet_hours.*'sta'"),
        ("sat =", "fri =", r"policy\.quiet_hours.*Friday twice"),
        ('"read"', '"all"', r"agents\.home\.chat_action"),
    ],
)
def test_an_error_names_its_key(cli, right, wrong, error):
    cli.write("reactor.toml", ESCALATING.replace(right, wrong))
    with pytest.raises(ConfigError, match=error):
        Workspace.load(cli.root)
