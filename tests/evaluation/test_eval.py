import json
import os
import pty
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

# It does what the text that it is given says: "SAY-4 words" is a message of urgency 4.
BRAIN = """
import asyncio, json, os, re
from reactor import EngineError, Reply

async def think(wake):
    with open(os.environ["WAKES"], "a") as log:
        log.write(json.dumps([wake.prompt, len(wake.tools), wake.action, wake.notes]) + "\\n")
    print("thinking")
    wake.usage.tokens_in, wake.usage.cost = 100, 0.25
    if "CRASH" in wake.prompt:
        raise KeyError("broken")
    if "DOWN" in wake.prompt:
        raise EngineError("overloaded", transient=True)
    if "HANG" in wake.prompt:
        await asyncio.Event().wait()
    if "FORWARD" in wake.prompt:
        await wake.emit("other", "SAY-5 forwarded", urgency=5)
    if found := re.search(r"SAY-(\\d) ([\\w ]+)", wake.prompt):
        return Reply(found[2], urgency=int(found[1]), notes="a note")

def quiet(wake):
    return None

def tool():
    "Leave a mark."
    open("tool-ran", "w")
"""
ENGINE = 'engine = { type = "python", target = "brain:think" }\n'


def case(seen, want, **more):
    return {"task": "Look.", "seen": seen, "want": want, **more}


def write_cases(cli, *cases):
    cli.write("cases.jsonl", "".join(json.dumps(each) + "\n" for each in cases))


def results(found, engine=0):
    return [row["got"] for row in found["engines"][engine]["results"]]


@pytest.fixture
def wakes(cli, tmp_path):
    """Gives the agent its engine. Call it for each wake's prompt, tools, action and notes since the last call."""
    log = tmp_path / "wakes.jsonl"
    log.touch()
    cli.env["WAKES"] = str(log)
    cli.write("brain.py", BRAIN)
    cli.configure(ENGINE)

    def taken():
        lines = log.read_text().splitlines()
        log.write_text("")
        return list(map(json.loads, lines))

    taken.log = log
    return taken


@pytest.fixture
def server():
    """A chat server. Its model "loud" tells everything, "unknown" is refused, and any other stays silent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            model = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["model"]
            stand_in.asked.append((self.path.split("/")[1], model, self.headers["Authorization"]))
            text = '{"urgency": 4, "message": "The disk is full"}' if model == "loud" else "HEARTBEAT_OK"
            usage = {"prompt_tokens": 90, "completion_tokens": 10}
            self.send_response(404 if model == "unknown" else 200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"choices": [{"message": {"content": text}}], "usage": usage}).encode()
            )

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as stand_in:
        stand_in.asked, stand_in.url = [], f"http://127.0.0.1:{stand_in.server_port}"
        threading.Thread(target=stand_in.serve_forever, args=(0.01,), daemon=True).start()
        yield stand_in
        stand_in.shutdown()


def test_each_figure_counts_what_reached_the_person(cli, wakes):
    write_cases(
        cli,
        case("all well", "silent"),
        case("SAY-4 Disk Full", "tell", says=["disk full"]),
        case("SAY-4 Disk Full", "tell", says=["sda1"]),
        case("SAY-2 minor", "tell"),
        case("SAY-5 fire", "alarm"),
        case("SAY-4 flood", "alarm"),
        case("nothing", "alarm"),
        case("SAY-5 panic", "silent"),
        case("CRASH", "silent"),
        case("DOWN", "tell"),
    )
    [score] = cli.json("eval", status=1)["engines"]
    expected = {"precision": 4 / 5, "recall": 4 / 7, "findings": 2, "findings_named": 1, "alarms": 3}
    expected |= {"alarms_sent": 2, "sent_as_alarms": 1, "false_alarms": 1, "failures": 2}
    expected |= {"tokens": 1000, "cost": 2.5}
    assert {key: score[key] for key in expected} == expected
    done = cli("eval", status=1)
    assert "Missed (2):\n  line 4, want tell" in done.stdout and "below the minimum of 3" in done.stdout
    assert "Failed (2):\n  line 9" in done.stdout and "KeyError: 'broken'" in done.stdout
    assert "0.80 (4 of 5 sent)" in done.stdout
    assert set(done.stderr.split()) == {"thinking"}  # and no progress bar


def test_a_case_gets_the_rules_and_the_lever_and_nothing_of_another_case(cli, wakes):
    cli.write("agents/home/HEARTBEAT.md", "## Never report\n- The weather.\n")
    policy = 'policy = { min_urgency = 4, max_per_day = 0, quiet_hours = "00:00-23:59" }'
    cli.write("reactor.toml", f"{policy}\n[agents.home]\nbudget.wakes_per_day = 1\n{ENGINE}")
    write_cases(cli, case("SAY-4 first", "tell", never="Adverts."), case("SAY-3 second", "tell"))
    assert results(cli.json("eval")) == ["tell", "silent"]
    (first, *_), (second, _, _, notes) = wakes()
    assert "The weather." in first and "Adverts." in first
    assert "The weather." in second and "Adverts." not in second and "SAY-4" not in second and not notes


def test_nothing_of_the_workspace_runs_or_changes(cli, wakes):
    cli.write("HEARTBEAT.md", "## Look (every 5 minutes)\nLook.\n")
    cli.configure(f"""
        {ENGINE}
        tools = ["brain:tool"]
        heartbeat = {{ path = "HEARTBEAT.md", tasks.look = {{ context = [["touch", "context-ran"]] }} }}
        [[agents.home.triggers]]
        type = "poll"
        name = "news"
        command = ["touch", "poll-ran"]
        action = "irreversible"
        text = "Mind the penguins."
        [agents.other]
        {ENGINE}
    """)
    event = {"text": "SAY-5 news", "untrusted": True}
    write_cases(
        cli, case("FORWARD", "silent", source="look"), {"events": [event], "source": "news", "want": "tell"}
    )
    before = sorted(cli.root.rglob("*"))
    assert results(cli.json("eval")) == ["silent", "tell"]  # outside text raises no alarm
    assert sorted(cli.root.rglob("*")) == before
    task, events = wakes()
    assert task[1:3] == events[1:3] == [0, 0] and "Mind the penguins." in events[0]


def test_a_new_workspace_is_scored_on_the_starter_set_and_told_how_to_go_on(cli):
    said = cli("eval").stdout
    assert "60 cases of the starter set" in said and "0.45 (27 of 60 sent)" in said
    assert "no engine" in said and "cases.jsonl" in said and "--from-ratings" in said


def test_two_agents_engines_are_compared_case_by_case(cli, wakes):
    cli.configure(ENGINE + '[agents.other]\nengine = { type = "python", target = "brain:quiet" }')
    write_cases(cli, case("fine", "silent"), case("SAY-4 leak", "tell"), case("x", "tell", agent="other"))
    done = cli("eval", "--against", "other")
    assert "They differ on 1 case:\n  line 2" in done.stdout and "Left out: 1 case" in done.stderr
    assert "home (python) told: leak\n    other (python) kept silent" in done.stdout


def test_the_gate_takes_part_and_the_fallback_hides_no_failure(cli, wakes):
    quiet = '{ type = "python", target = "brain:quiet" }'
    write_cases(cli, case("SAY-4 leak", "tell"), case("DOWN", "silent"))
    cli.configure(f"{ENGINE}gate = {quiet}")
    [row, _] = cli.json("eval")["engines"][0]["results"]
    assert (row["got"], row["reason"], wakes()) == ("silent", "the gate stopped the wake", [])
    cli.configure(f"{ENGINE}fallback = {quiet}")
    assert results(cli.json("eval", status=1)) == ["tell", "failed"]
    cli.configure(f"engine = {quiet}\n{ENGINE.replace('engine', 'gate')}")
    assert results(cli.json("eval", status=1)) == ["silent", "failed"]


def test_a_task_or_trigger_keeps_its_own_engine_unless_another_is_scored(cli, wakes, server):
    cli.configure(f"""
        engine = {{ type = "python", target = "brain:quiet" }}
        triggers = [
            {{ type = "cron", name = "look", text = "Look.", expr = "0 4 * * *", {ENGINE.strip()} }},
            {{ type = "poll", name = "news", command = ["true"], text = "Read.", {ENGINE.strip()} }},
        ]
    """)
    news = {"events": "SAY-4 news", "source": "news", "want": "tell"}
    write_cases(cli, case("SAY-4 leak", "tell", source="look"), news, case("SAY-4 leak", "tell"))
    found = cli.json("eval", "--against", "calm", "--against-url", server.url)
    assert (results(found), results(found, 1)) == (["tell", "tell", "silent"], ["silent"] * 3)


def test_another_model_gets_the_key_only_on_the_agents_own_server(cli, server):
    cli.env["KEY"] = "secret-key"
    keys = f'base_url = "{server.url}/own", model = "calm", api_key_env = "KEY", price_in = 1000'
    cli.configure(f'engine = {{ type = "chat", {keys} }}')
    write_cases(cli, case("99%", "tell"), case("3%", "silent"))
    found = cli.json("eval", "--against", "loud")
    assert (results(found), results(found, 1), found["differences"]) == (["silent"] * 2, ["tell"] * 2, [1, 2])
    assert [(each["tokens"], each["cost"]) for each in found["engines"]] == [(200, 0.18), (200, 0)]
    cli("eval", "--against", "loud", "--against-url", f"{server.url}/far")
    own = {("own", model, "Bearer secret-key") for model in ("calm", "loud")}
    assert set(server.asked) == {*own, ("far", "loud", None)}


def test_an_address_and_a_model_need_no_workspace(cli, server):
    (cli.root / "reactor.toml").unlink()
    assert "--base-url" in cli("eval", status=1).stderr
    write_cases(cli, case("99%", "tell", says="disk"))
    [score] = cli.json("eval", "--base-url", server.url, "--model", "loud")["engines"]
    assert (score["recall"], score["findings_named"], len(server.asked)) == (1, 1, 1)


def test_an_engine_that_never_answers_gets_an_error_and_no_score(cli, server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        cli.configure(f'engine = {{ type = "chat", base_url = "{url}", model = "m", backoff = "1m" }}')
        done = cli("eval", status=1)
    assert url in done.stderr and not done.stdout
    done = cli("eval", "--base-url", server.url, "--model", "loud", "--against", "unknown", status=1)
    assert "404" in done.stderr and len(server.asked) == 4


def test_an_outage_midway_ends_the_run_with_what_is_done(cli, wakes):
    write_cases(cli, case("SAY-4 leak", "tell"), *[case("DOWN", "silent")] * 5)
    found = cli.json("eval", status=1)
    assert results(found) == ["tell", "failed", "failed", "failed"] and not found["complete"]


def test_ctrl_c_prints_what_is_done_and_a_terminal_shows_progress(cli, wakes):
    write_cases(cli, case("SAY-4 leak", "tell"), case("HANG", "tell"), case("never reached", "tell"))
    ours, theirs = pty.openpty()
    argv, env = [sys.executable, "-m", "reactor", "eval", "--json"], cli.env | {"TERM": "xterm"}
    with subprocess.Popen(argv, cwd=cli.root, env=env, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        try:
            shown = b""
            while b"1/3" not in shown or "HANG" not in wakes.log.read_text():
                shown += os.read(ours, 4096)
            process.send_signal(signal.SIGINT)
            with suppress(OSError):  # as a closed terminal ends
                while more := os.read(ours, 4096):
                    shown += more
            found = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
            os.close(ours)
    assert (process.returncode, results(found), found["complete"]) == (130, ["tell"], False)
    assert b"Interrupted" in shown and b"Traceback" not in shown


def test_ratings_become_cases_once_beside_a_daemon_which_notices_nothing(cli, wakes):
    cli.daemon()
    cli("schedule", "add", "check", "SAY-4 from a task", "--cron", "0 4 1 * *")
    cli("schedule", "run", "check")
    cli.messages(1)
    for number, text in enumerate(["SAY-4 sofa sale", "SAY-3 rent due"], 2):
        cli("emit", "home", text, "--data", '{"n": 1}')
        cli.messages(number)
    task, sale, rent = (message["id"] for message in cli.messages())
    for id, verdict in ((task, "noise"), (sale, "noise"), (rent, "useful")):
        cli("rate", id, "--verdict", verdict)
    cli("miss", "The parcel came")
    found = cli.json("eval", "--from-ratings")
    [skipped] = found["skipped"]
    assert found["added"] == 3 and skipped["text"] == "from a task" and "not stored" in skipped["reason"]
    assert (cli.root / "cases.jsonl").stat().st_mode & 0o077 == 0
    cli("rate", rent, "--verdict", "noise")
    again = cli("eval", "--from-ratings").stdout
    assert "Added 0 cases" in again and "2 ratings already" in again and '"want": "tell"' in again
    journal = cli("log", "--lines", "1000").stdout
    rows = cli.json("eval")["engines"][0]["results"]
    assert [(row["want"], row["got"]) for row in rows] == [
        ("silent", "tell"),
        ("tell",) * 2,
        ("tell", "silent"),
    ]
    assert cli("log", "--lines", "1000").stdout == journal and len(cli.messages()) == 3


def test_the_doctor_points_to_it_once_there_is_an_engine(cli, wakes):
    assert "`reactor eval`" in cli("doctor").stdout
    cli.configure()
    assert "reactor eval" not in cli("doctor").stdout


def test_the_doctor_takes_a_tasks_or_triggers_own_engine_for_an_engine(cli, wakes):
    cli.write("HEARTBEAT.md", "## Look (daily at 7:00)\nLook.\n")
    cli.configure(f"""
        heartbeat = {{ path = "HEARTBEAT.md", tasks.look = {{ {ENGINE.strip()} }} }}
        triggers = [{{ type = "files", path = ".", text = "Read.", {ENGINE.strip()} }}]
    """)
    said = cli("doctor").stdout
    assert "`reactor eval`" in said and "no engine" not in said
