"""examples/hosted, as two uvicorn processes on one PostgreSQL."""

import json
import os
import re
import sys
import threading
import time
import uuid
from contextlib import ExitStack
from copy import copy
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from signal import SIGTERM
from zoneinfo import ZoneInfo

import httpx
import pytest

from tests.cli.harness import PATIENCE, Background
from tests.support import HOUR

ROOT = Path(__file__).parent.parent
LEASE = "4s"
TICKING = "## Tick (every 2 seconds) — always report\nRead the meter."
TICK, NEWS, ALARM = "The meter is read", "The parcel has come", "The cellar is flooding\n\nClose the valve"


def wait_until(condition):
    """Ask seldom, since each question is a request that the replicas must serve."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


class Model(ThreadingHTTPServer):
    """A chat server. It leaves the prompts about `hangs_on` unanswered, and keeps them in `hanging`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ModelHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.prompts, self.hanging, self.hangs_on, self.closed = [], [], (), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()


class ModelHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        prompt = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1]["content"]
        self.server.prompts.append(prompt)
        if questions := re.findall(r"Question (\d)", prompt):  # a chat's prompt has the earlier ones too
            subject, text = "chat", f"Answer {max(questions)}"
        elif "Read the meter" in prompt:
            subject, text = "tick", TICK
        elif "The cellar is flooding" in prompt:
            subject, text = "alarm", "Close the valve"
        else:
            subject, text = "news", NEWS
        if subject in self.server.hangs_on:
            self.server.hanging.append(subject)
            self.server.closed.wait()
            return
        reply = text if subject == "chat" else json.dumps({"urgency": 4, "message": text})
        body = json.dumps({"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Replica(Background):
    """The example, with a model of its own, so that a test sees which replica runs a wake."""

    def __init__(self, database, log):
        self.model, self.http = Model(), httpx.Client(timeout=PATIENCE, trust_env=False)
        env = {
            "DATABASE_URL": database.url,
            "REACTOR_URL": f"{database.url}?lease={LEASE}",
            "MODEL_URL": self.model.url,
            "MODEL": "stand-in",
        }
        argv = [sys.executable, "-m", "uvicorn", "--app-dir", ROOT / "examples/hosted", "app:app"]
        super().__init__([*argv, "--port", "0", "--no-access-log"], log, cwd=log.parent, env=os.environ | env)

    def connect(self):
        self.wait_for("Press CTRL+C")
        self.http.base_url = re.search(r"running on (\S+)", self.output)[1]

    def close(self):
        self.kill()
        self.http.close()
        self.model.close()

    def ask(self, user, route, status=None, **body):
        """Call a route as a user. It must succeed, or give `status`."""
        headers = {"Authorization": f"Bearer {user['token']}"} if user else {}
        response = self.http.request(*route.split(), json=body or None, headers=headers)
        assert response.status_code == status if status else response.is_success, response.text + self.output
        return response.json() if response.content else None

    def sign_up(self, **settings):
        return self.ask(None, "POST /users", **{"quiet_hours": None} | settings)

    def hook(self, user, text, status=202, **fields):
        self.ask({"token": user["hook_secret"]}, f"POST {user['hook']}", status, text=text, **fields)

    def cards(self, user):
        return [card["text"] for card in self.ask(user, "GET /me/cards")]

    def stored(self, user, table):
        return self.ask(user, "GET /me/export")["reactor"][table]

    def chat(self, user, text):
        """Say something, and return the answer."""

        def answers():
            return [card["text"] for card in self.ask(user, "GET /me/cards") if card["kind"] == "answer"]

        before = len(answers())
        self.ask(user, "POST /me/chat", text=text, key=uuid.uuid4().hex)
        [answer] = wait_until(lambda: answers()[before:])
        return answer

    @property
    def complaints(self):
        """What it has logged, but for the stalls of a busy machine, which the short lease takes for faults."""
        expected = "INFO: |ERROR:reactor:cannot use the store|WARNING:reactor:this replica was taken for dead"
        return [line for line in self.output.splitlines() if not re.match(expected, line)]


def warm_up(replicas):
    """A process's first wake imports and compiles much. On a busy machine that can outlast the short lease."""
    users = [replica.sign_up() for replica in replicas]
    for replica, user in zip(replicas, users, strict=True):
        replica.hook(user, "A parcel")
    wait_until(lambda: all(replicas[0].cards(user) for user in users))


@pytest.fixture
def database(postgres_server):
    """A database of its own, so that every table in it is the example's."""
    name, own = f"t{uuid.uuid4().hex}", copy(postgres_server)
    postgres_server.execute(f"CREATE DATABASE {name}")
    own.url = f"{postgres_server.url.rpartition('/')[0]}/{name}"
    yield own
    postgres_server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def replicas(database, tmp_path):
    with ExitStack() as stack:
        both = []
        for name in ("one", "other"):
            both.append(Replica(database, tmp_path / f"{name}.log"))
            stack.callback(both[-1].close)
        for replica in both:
            replica.connect()
        warm_up(both)
        yield both


def tables_with(database, *words):
    """Name the tables, in any schema, that have a row with one of these words, as text or as bytes."""
    tables = database.execute(
        "SELECT schemaname || '.' || tablename FROM pg_tables "
        "WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
    )
    rows = database.execute(
        " UNION ALL ".join(f"SELECT '{name}', t::text FROM {name} t" for (name,) in tables)
    )
    forms = [*words, *(word.encode().hex() for word in words)]
    return {name for name, row in rows if any(form in row for form in forms)}


def refuse_strangers_and_bad_input(one, other, ann, bob):
    paths = one.ask(None, "GET /openapi.json")["paths"]
    routes = [f"{method.upper()} {path}" for path in paths for method in paths[path] if path != "/users"]
    assert len(routes) == 8
    for route in routes:
        for stranger in (None, {"token": ann["hook_secret"]}):
            one.ask(stranger, route, 401)
    one.hook(bob | {"hook_secret": ann["hook_secret"]}, "Hello", 401)
    one.ask(None, "POST /users", 422, tz="Nowhere")
    one.ask(ann, "PUT /me/settings", 422, quiet_hours="at night")
    one.ask(ann, "PUT /me/schedules/bins", 422, when="now and then", text="Put out the bins")
    one.ask(ann, "PUT /me/heartbeat", 422, text="\x00")
    [card, *_] = other.ask(ann, "GET /me/cards")
    one.ask(bob, "POST /me/chat", 404, text="/why", key="why", about=card["message_id"])


def held_by(replica, user):
    return [nudge["rule"] for nudge in replica.stored(user, "nudges") if nudge["state"] == "held"]


def slots_told(replica, user):
    told = [wake for wake in replica.stored(user, "wakes") if wake["slot"] and wake["outcome"] == "message"]
    return [datetime.fromisoformat(wake["slot"]) for wake in told]


def change_settings(one, other, ann):
    """Both replicas have ann in memory. Each is told of changes, and the other one must follow."""
    now = datetime.now(ZoneInfo("Asia/Tokyo"))
    one.ask(ann, "PUT /me/settings", tz="Asia/Tokyo", quiet_hours=f"{now - HOUR:%H:%M}-{now + HOUR:%H:%M}")
    wait_until(lambda: "Asia/Tokyo" in other.chat(ann, "/tz"))
    other.hook(ann, "A parcel")
    assert wait_until(lambda: held_by(other, ann)) == ["quiet_hours"]
    other.ask(ann, "PUT /me/settings", tz="Asia/Tokyo", quiet_hours=None)
    wait_until(lambda: NEWS in one.cards(ann))
    plan = one.ask(
        ann, "PUT /me/heartbeat", text="## Rules\n- Call me Captain.\n\n## Tax (Sundays 9:00)\nCheck it."
    )
    assert list(plan["tasks"]) == ["tax"]


def hold_news_in_a_meeting(replica, bob):
    replica.ask(bob, "PUT /me/meeting", minutes=60)
    replica.hook(bob, "A parcel")
    wait_until(lambda: held_by(replica, bob) == ["rule:in_a_meeting"])


def kill_in_the_middle_of_work(one, other, ann, bob):
    """Only `one` has bob in memory, so his wakes run there, and `other` must load him by itself."""
    one.ask(bob, "PUT /me/heartbeat", text=TICKING)
    wait_until(lambda: TICK in other.cards(bob))
    one.model.hangs_on = ("alarm", "chat")
    one.hook(bob, "The cellar is flooding", urgency=5)
    one.ask(bob, "POST /me/chat", text="Question 2", key="two")
    wait_until(lambda: sorted(one.model.hanging) == ["alarm", "chat"])
    one.kill()
    killed_at = datetime.now(UTC)
    assert not {ALARM, "Answer 2"} & {*other.cards(bob)}

    def follows_anns_new_rule():
        assert other.chat(ann, "Question 3") == "Answer 3"
        return any("Question 3" in prompt and "Call me Captain" in prompt for prompt in other.model.prompts)

    wait_until(follows_anns_new_rule)
    wait_until(lambda: {ALARM, "Answer 2"} <= {*other.cards(bob)})
    other.ask(bob, "POST /me/chat", text="Question 2", key="two")  # as a client does that is not sure
    wait_until(lambda: sum(slot > killed_at for slot in slots_told(other, bob)) >= 2)


def check_that_all_was_shown_once(replica, ann, bob):
    replica.ask(bob, "PUT /me/heartbeat", text="")
    wait_until(lambda: all(wake["ended_at"] for wake in replica.stored(bob, "wakes")))
    slots = slots_told(replica, bob)
    wait_until(lambda: replica.cards(bob).count(TICK) >= len(slots))
    assert replica.cards(bob).count(TICK) == len(slots) == len(set(slots))
    assert sorted(text for text in replica.cards(bob) if text != TICK) == ["Answer 2", ALARM]
    assert len(held_by(replica, bob)) == 1  # the news that came in the meeting
    answers = [exchange["answer"] for exchange in replica.stored(ann, "exchanges")]
    assert sorted(replica.cards(ann)) == sorted([NEWS, *answers])


def export_and_delete(replica, database, ann, bob):
    replica.ask(bob, "PUT /me/schedules/bins", when="Mondays at 19:00", text="Put out the bins")
    words = [bob["id"], "cellar", "valve", "Question 2", "Answer 2", "meter", "the bins"]
    exported = json.dumps(replica.ask(bob, "GET /me/export"))
    assert [word for word in words if word not in exported] == []
    assert [word for word in (ann["id"], "Question 1", bob["hook_secret"]) if word in exported] == []
    assert tables_with(database, *words) > {"host.users", "host.cards", "reactor.journal", "reactor.events"}

    replica.model.hangs_on = ("alarm",)
    replica.hook(bob, "The cellar is flooding again", urgency=5)
    wait_until(lambda: replica.model.hanging)
    replica.ask(bob, "DELETE /me")
    replica.ask(bob, "GET /me/cards", 401)
    replica.hook(bob, "Hello", 404)
    assert replica.chat(ann, "Question 4") == "Answer 4"
    assert replica.stop() in (0, -SIGTERM)  # so that it has written all that it will
    assert tables_with(database, *words, bob["hook_secret"]) == set()


def test_users_come_change_and_leave_on_two_replicas_of_which_one_is_killed(replicas, database):
    one, other = replicas
    ann, bob = one.sign_up(tz="Europe/Rome"), one.sign_up()
    assert other.chat(ann, "Question 1") == "Answer 1"
    refuse_strangers_and_bad_input(one, other, ann, bob)
    change_settings(one, other, ann)
    hold_news_in_a_meeting(one, bob)
    kill_in_the_middle_of_work(one, other, ann, bob)
    check_that_all_was_shown_once(other, ann, bob)
    export_and_delete(other, database, ann, bob)
    assert one.complaints == other.complaints == []
