"""The real command and a real daemon, in a workspace of the test's own."""

import json
import os
import subprocess
import sys
import textwrap
import time

PATIENCE = 60
PLAIN = """
timezone = "Europe/Rome"
policy = { quiet_hours = false, min_gap = false, max_per_day = false }
sinks = [{ type = "file", path = "messages.jsonl" }]

[agents.home]
"""


def wait_until(condition, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited in vain. {explain()}"
        time.sleep(0.02)
    return found


class Background:
    """A command that keeps running. Its stdout and stderr go to `output`."""

    def __init__(self, argv, log, **options):
        self._log = log
        with log.open("wb") as file:
            self.process = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.STDOUT, **options
            )

    @property
    def output(self):
        return self._log.read_text("utf-8", "replace")

    def wait_for(self, text):
        wait_until(lambda: self.process.poll() is not None or text in self.output, lambda: self.output)
        assert text in self.output

    def stop(self):
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait(PATIENCE)


class Cli:
    """Call it to run a command in `root`: at first one agent, `home`, with no engine and a file sink."""

    wait_until = staticmethod(wait_until)

    def __init__(self, scratch):
        self.root, self.env, self.started = scratch / "workspace", dict(os.environ), []
        self._scratch = scratch
        self.configure()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), "utf-8")
        return path

    def configure(self, more=""):
        """Writes the plain reactor.toml, with `more` at its end, under [agents.home]."""
        self.write("reactor.toml", PLAIN + textwrap.dedent(more))

    def __call__(self, *args, status=0, stdin="", cwd=None):
        done = subprocess.run(
            self._argv(args),
            cwd=cwd or self.root,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def start(self, *args):
        log = self._scratch / f"output-{len(self.started)}.txt"
        self.started.append(Background(self._argv(args), log, cwd=self.root, env=self.env))
        return self.started[-1]

    def daemon(self):
        """Starts `reactor run`, and returns once it takes commands."""
        daemon = self.start("run")
        daemon.wait_for("Running ")
        return daemon

    def messages(self, at_least=0):
        """What the file sink has taken, once there are so many."""
        path = self.root / "messages.jsonl"

        def lines():
            return path.read_bytes().split(b"\n")[:-1] if path.exists() else []

        wait_until(lambda: len(lines()) >= at_least, lambda: [each.output for each in self.started])
        return [json.loads(line) for line in lines()]

    def _argv(self, args):
        return [sys.executable, "-m", "reactor", *map(str, args)]
