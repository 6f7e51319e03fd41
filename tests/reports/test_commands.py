import json


def test_status_before_any_run_shows_tasks_and_meets_new_agents(cli):
    cli.write("agents/home/HEARTBEAT.md", "## Every morning (7:00)\n- Look at the agenda\n")
    assert cli("log").stdout == ""
    text = cli("status").stdout
    assert text.startswith("Not running.") and "07:00" in text
    cli.configure("[agents.new]")
    found = cli.json("status")
    assert [(a["name"], a["tasks"], a["mode"]) for a in found["agents"]] == [
        ("home", 1, "scheduled"),
        ("new", 0, "unscheduled"),
    ]


def test_the_reports_work_beside_a_daemon_and_after_its_crash(cli):
    following = cli.start("log", "--follow", "--json")
    daemon = cli.daemon()
    cli("emit", "home", "The [red]freezer[/red] is warm")
    following.wait_for("message_delivered")
    assert f"Running: process {daemon.process.pid} " in cli("status").stdout
    daemon.kill()
    kinds = [json.loads(line)["kind"] for line in following.output.splitlines()]
    assert kinds[0] == "event_accepted" and len(kinds) == len(set(kinds)) == 6
    found, [message] = cli.json("status"), cli.messages()
    assert (found["running"], found["agents"][0]["last_wake"]["outcome"]) == (False, "message")
    assert cli("log", "-n", 1).stdout.endswith(f"home  delivered by file  [{message['id']}]\n")
    assert "> The [red]freezer[/red] is warm" in cli("why", message["id"]).stdout
    assert "Did you mean 'home'?" in cli("log", "--agent", "hom", status=1).stderr
