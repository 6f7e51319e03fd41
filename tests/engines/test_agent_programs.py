"""The engines for Claude Code, Codex and Gemini CLI, on scripts that print what the real programs do."""

import json
import os
import re
import sys
import tomllib
from pathlib import Path

import pytest

from reactor import ActionClass, Agent, Budget, Event, Reactor
from reactor.engines import ClaudeCode, Codex, Command, GeminiCli
from reactor.errors import ConfigError, EngineError
from reactor.model.records import guarded_of
from reactor.workspace.workspace import Workspace

pytestmark = pytest.mark.anyio

SCRIPT = """
import json, os, pathlib, sys
here = pathlib.Path(__file__).parent
files = [pathlib.Path(word) for word in sys.argv[1:] if word.endswith((".json", ".toml"))]
if "GEMINI_CLI_HOME" in os.environ:
    files += pathlib.Path(os.environ["GEMINI_CLI_HOME"], ".gemini").iterdir()
seen = dict(argv=sys.argv[1:], env=dict(os.environ), stdin=sys.stdin.read())
(here / "seen").write_text(json.dumps(seen | {file.name: file.read_text() for file in files}))
out, err, code = json.loads((here / "play").read_text())
print(out, end=""), print(err, end="", file=sys.stderr), sys.exit(code)
"""


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def claude(text, **more):
    models = {
        "big": {
            "inputTokens": 500,
            "cacheCreationInputTokens": 90,
            "cacheReadInputTokens": 400,
            "outputTokens": 45,
        },
        "small": {"inputTokens": 10, "outputTokens": 5},
    }
    result = {"type": "result", "subtype": "success", "is_error": False, "session_id": "s", "result": text}
    return lines(result | {"total_cost_usd": 0.02, "usage": {"input_tokens": 0}, "modelUsage": models} | more)


def codex(text, error=None):
    usage = {
        "input_tokens": 1000,
        "cached_input_tokens": 400,
        "output_tokens": 50,
        "reasoning_output_tokens": 20,
    }
    return lines(
        {"type": "thread.started", "thread_id": "t"},
        {"type": "error", "message": "Reconnecting... 1/5 (unexpected status 503)"},
        {"type": "item.completed", "item": {"type": "error", "message": "Falling back to HTTPS"}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "I will look."}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.failed", "error": {"message": error}}
        if error
        else {"type": "turn.completed", "usage": usage},
    )


def gemini(text, error=None):
    stats = {"total_tokens": 1050, "input_tokens": 1000, "cached": 400, "output_tokens": 30}
    ending = {"status": "error", "error": {"message": error}} if error else {"status": "success"}
    return lines(
        {"type": "init", "session_id": "s", "model": "m"},
        {"type": "message", "role": "user", "content": "The prompt"},
        {"type": "message", "role": "assistant", "content": "I will look.", "delta": True},
        {"type": "tool_use", "tool_name": "glob"},
        *({"type": "message", "role": "assistant", "content": piece} for piece in (text[:3], text[3:])),
        {"type": "result", "stats": stats, **ending},
    )


def gemini_whole(text, **more):
    tokens = {"prompt": 1000, "input": 600, "cached": 400, "candidates": 30, "thoughts": 20}
    return json.dumps(
        {"session_id": "s", "response": text, "stats": {"models": {"m": {"tokens": tokens}}}, **more},
        indent=2,
    )


def claude_error(text, status=None):
    return claude(text, is_error=True, api_error_status=status)


def command(program, **options):
    return Command([program], **options)


NAMED = [(ClaudeCode, claude), (Codex, codex), (GeminiCli, gemini)]
FORMS = [
    *NAMED,
    (GeminiCli, gemini_whole),
    *((command, form) for form in (claude, codex, gemini, gemini_whole)),
]


class Script:
    def __init__(self, root):
        self.path, self.home, self.folder = root / "program", root / "home", root / "workspace"
        self.path.write_text(f"#!{sys.executable} -IS{SCRIPT}")
        self.path.chmod(0o755)
        self.folder.mkdir()

    def plays(self, out, err="", code=0):
        self.path.with_name("play").write_text(json.dumps([out, err, code]))

    def engine(self, make, *play, **options):
        self.plays(*play)
        return make(program=str(self.path), cwd=self.folder, **options)

    def has(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    @property
    def seen(self):
        return json.loads(self.path.with_name("seen").read_text())

    @property
    def codex_settings(self):
        argv = self.seen["argv"]
        return tomllib.loads("\n".join(argv[at + 1] for at, word in enumerate(argv) if word == "-c"))

    def gemini_decides(self, tool, path=""):
        rules = sorted(tomllib.loads(self.seen["policy.toml"])["rule"], key=lambda rule: -rule["priority"])
        arguments = json.dumps({"file_path": path}, separators=",:")
        fitting = (rule for rule in rules if {tool, "*"} & {*rule["toolName"]})
        return next(rule["decision"] for rule in fitting if re.search(rule.get("argsPattern", ""), arguments))

    def may(self, make):
        """Whether the last run could write, and whether it had the web."""
        if make is Codex:
            files = self.codex_settings["permissions"]["reactor"]["filesystem"]
            return files[str(self.folder)] == "write", self.codex_settings["web_search"] != "disabled"
        if make is GeminiCli:
            return self.gemini_decides("write_file") == "allow", self.gemini_decides("web_fetch") == "allow"
        tools = self.seen["argv"][self.seen["argv"].index("--tools") + 1]
        return "Write" in tools, "WebFetch" in tools


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return Script(tmp_path)


async def failure(engine, wake):
    with pytest.raises(EngineError) as caught:
        await engine(wake)
    return caught.value


@pytest.mark.parametrize(("make", "form"), FORMS)
async def test_the_last_message_is_the_reply_and_all_tokens_are_counted(script, wake, make, form):
    reply = '{"urgency": 4, "message": "It thaws:\\n-2 °C"}'
    assert await script.engine(make, form(reply), "A warning")(wake) == reply
    assert (wake.usage.tokens_in, wake.usage.tokens_out) == (1000, 50)
    assert wake.usage.cost == (0.02 if form is claude else 0)
    assert script.seen["stdin"] == wake.prompt


@pytest.mark.parametrize(("make", "form"), NAMED[1:])
@pytest.mark.parametrize(
    ("cached", "cost"), [({}, 0.0025), ({"price_cached": 0.5}, 0.0019), ({"price_cached": 0}, 0.0017)]
)
async def test_prices_give_the_cost_where_the_program_reports_none(script, wake, make, form, cached, cost):
    await script.engine(make, form("Hi"), price_in=2, price_out=10, **cached)(wake)
    assert wake.usage.cost == pytest.approx(cost)


@pytest.mark.parametrize("make", [Codex, GeminiCli])
def test_a_limit_on_cost_needs_prices_unless_the_program_reports_it(make):
    Agent("home", ClaudeCode(), budget=Budget(cost_per_day=1))
    Agent("home", make(), budget=Budget(tokens_per_day=1000))
    Agent("home", make(price_in=1, price_out=2), budget=Budget(cost_per_day=1))
    with pytest.raises(ConfigError, match="price_in"):
        Agent("home", make(), budget=Budget(cost_per_day=1))


FAILURES = [
    (ClaudeCode, (claude_error("API Error: 529 Overloaded", 529), "", 1), "Overloaded", True),
    (ClaudeCode, (claude_error("API Error: Connection refused (ECONNREFUSED)"), "", 1), "refused", True),
    (ClaudeCode, (claude_error("Credit balance is too low", 400), "", 1), "too low", False),
    (ClaudeCode, (claude_error("Prompt is too long"), "", 0), "too long", False),
    (ClaudeCode, (claude_error("Not logged in · Please run /login"), "", 1), "no valid login", False),
    (ClaudeCode, (claude(None, subtype="error_max_budget_usd", errors=["Spent"]), "", 1), "Spent", False),
    (ClaudeCode, (claude("Half a", stop_reason="max_tokens"),), "max_tokens", False),
    (ClaudeCode, (claude("HEARTBEAT_OK"), "crashed", 3), "status 3: crashed", False),
    (Codex, (codex("Hi", "exceeded retry limit, last status: 429 Too Many Requests"), "", 1), "429", True),
    (Codex, (codex("Hi", "unexpected status 429: insufficient_quota"), "", 1), "quota", False),
    (Codex, (codex("Hi", "unexpected status 401 Unauthorized"), "", 1), "no valid login", False),
    (Codex, (codex("Hi", "The model does not exist"), "", 1), "not exist", False),
    (GeminiCli, (gemini("", "[API Error: Busy]"), "_ApiError\n  status: 503\n", 1), "Busy", True),
    (GeminiCli, (gemini("", "[API Error: Bad]"), "status 503. Retrying\n  status: 400", 144), "Bad", False),
    (GeminiCli, (gemini_whole("", error={"message": "An empty response"}),), "empty response", False),
    (
        GeminiCli,
        ("", 'A trace\n{\n  "session_id": "s",\n  "error": {"message": "Set one", "code": 41}\n}', 41),
        "no valid login",
        False,
    ),
]


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize(("make", "play", "words", "transient"), FAILURES)
async def test_an_error_is_no_reply_and_says_whether_it_will_pass(
    script, wake, by_name, make, play, words, transient
):
    error = await failure(script.engine(make if by_name else command, *play), wake)
    assert words in str(error) and "session_id" not in str(error)
    assert error.transient == transient


async def test_a_failed_run_is_charged(script, wake):
    await failure(script.engine(ClaudeCode, claude_error("API Error: 529", 529), "", 1), wake)
    await failure(script.engine(GeminiCli, gemini("", "[API Error]"), "", 1, price_in=1), wake)
    assert (wake.usage.tokens_in, wake.usage.tokens_out, wake.usage.cost) == (2000, 100, pytest.approx(0.021))


async def test_work_that_codex_does_not_count_is_estimated(script, wake):
    wake.prompt = "word" * 100
    await failure(script.engine(Codex, codex("Hi", "It broke"), "", 1), wake)
    assert wake.usage.tokens_in == 100


@pytest.mark.parametrize(("make", "form"), NAMED)
async def test_output_without_a_result_is_never_silence_or_a_reply(script, wake, make, form):
    for out in ("", "HEARTBEAT_OK", form("HEARTBEAT_OK")[:-20], "[\n" * 100_000):
        assert await failure(script.engine(make, out), wake)


async def test_a_missing_login_names_the_fix(script, wake):
    error = await failure(script.engine(GeminiCli, "", "You must specify a key.", 41), wake)
    assert "sign in, or set GEMINI_API_KEY" in str(error)


@pytest.mark.parametrize("make", [ClaudeCode, Codex, GeminiCli])
async def test_a_missing_or_old_program_names_its_package(script, wake, make):
    assert "npm install -g @" in str(await failure(make(program="no-such-program"), wake))
    old = script.engine(make, "", "error: unknown option '--restricted'", 1)
    assert "update it with `npm install -g @" in str(await failure(old, wake))


@pytest.mark.parametrize(
    ("make", "form", "key"),
    [(*each, key) for each, key in zip(NAMED, ("ANTHROPIC", "CODEX", "GEMINI"), strict=True)],
)
async def test_only_its_own_login_is_passed_on_and_is_never_repeated(
    script, wake, monkeypatch, make, form, key
):
    for name in ("ANTHROPIC", "CODEX", "GEMINI", "TELEGRAM"):
        monkeypatch.setenv(f"{name}_API_KEY", f"secret-of-{name}")
    assert await script.engine(make, form(f"It is secret-of-{key}"))(wake) == "It is [redacted]"
    assert [value for value in script.seen["env"].values() if "secret-of" in value] == [f"secret-of-{key}"]
    error = str(await failure(script.engine(make, "", f"bad key secret-of-{key}", 1), wake))
    assert "bad key [redacted]" in error and "not set" not in error


@pytest.mark.parametrize(("make", "form"), NAMED)
async def test_the_class_of_a_trusted_wake_decides_what_the_tools_may_do(script, wake, make, form):
    engine, rights = script.engine(make, form("Hi")), []
    for wake.action in ActionClass:
        await engine(wake)
        rights.append(script.may(make))
    assert rights == [(False, False), (True, False), (True, True), (True, True)]
    wake.events = [Event("A mail", untrusted=True)]
    await engine(wake)
    assert script.may(make) == (False, False)


async def test_claude_code_keeps_the_persons_login_and_bans_but_not_their_hooks_or_grants(script, wake):
    permissions = {"allow": ["Bash"], "deny": ["Read(./diary)"]}
    script.has(
        ".claude/settings.json", json.dumps({"apiKeyHelper": "pass", "hooks": {}, "permissions": permissions})
    )
    guarded_of(wake).hidden.add(script.folder / "state.db")
    await script.engine(ClaudeCode, claude("Hi"))(wake)
    settings = json.loads(script.seen["settings.json"])
    assert (settings["apiKeyHelper"], "hooks" in settings, settings["permissions"]["allow"]) == (
        "pass",
        False,
        [],
    )
    assert {"Read(./diary)", f"Read(/{script.folder}/state.db-wal)"} <= {*settings["permissions"]["deny"]}
    assert not Path(script.seen["argv"][-1]).parent.exists()


async def test_codex_keeps_the_persons_provider_and_puts_no_secret_in_its_arguments(
    script, wake, monkeypatch
):
    provider = 'base_url = "http://127.0.0.1/v1"\nenv_key = "MINE"\nexperimental_bearer_token = "hunter2"'
    script.has(
        ".codex/config.toml",
        f'model_provider = "my.own"\nnotify = ["x"]\n[model_providers."my.own"]\n{provider}',
    )
    monkeypatch.setenv("MINE", "hunter2")
    await script.engine(Codex, codex("Hi"))(wake)
    assert script.codex_settings["model_providers"]["my.own"]["base_url"] == "http://127.0.0.1/v1"
    assert "notify" not in script.codex_settings and "hunter2" not in str(script.seen["argv"])
    assert script.seen["env"]["MINE"] == "hunter2"


async def test_codex_is_told_each_secret_and_instruction_that_exists_once(script, wake):
    for name in (".reactor/a.env", "app/.env", "app/auth.json", "app/HEARTBEAT.md"):
        (script.folder / name).parent.mkdir(exist_ok=True)
        (script.folder / name).touch()
    wake.action = ActionClass.WRITE_LOCAL
    await script.engine(Codex, codex("Hi"))(wake)
    files = script.codex_settings["permissions"]["reactor"]["filesystem"]
    within = {
        os.path.relpath(path, script.folder): access
        for path, access in files.items()
        if f"{script.folder}/" in path
    }
    assert within == {".reactor": "deny", "app/.env": "deny", "app/HEARTBEAT.md": "read"}


async def test_gemini_cli_gets_a_home_with_only_the_persons_login(script, wake):
    script.has(".gemini/oauth_creds.json", "the login")
    own = '{"security": {"auth": {"selectedType": "a//b"}}, // mine\n "mcpServers": {"mail": {}}}'
    script.has(".gemini/settings.json", own)
    await script.engine(GeminiCli, gemini("Hi"))(wake)
    settings = json.loads(script.seen["settings.json"])
    assert (settings["security"], "mcpServers" in settings) == ({"auth": {"selectedType": "a//b"}}, False)
    assert script.seen["oauth_creds.json"] == (script.home / ".gemini/oauth_creds.json").read_text()
    paths = ("my.reactor.txt", ".reactor/secrets", "/a/.REACTOR/x", "%2ereactor/x", "a/mail.env")
    assert [script.gemini_decides("read_file", path) for path in paths] == ["allow", *["deny"] * 4]


async def test_an_at_sign_names_no_file_to_gemini_cli_and_comes_back_plain(script, wake):
    wake.prompt = "ann@example.org: see @.env"
    assert await script.engine(GeminiCli, gemini("From ann\\@example.org"))(wake) == "From ann@example.org"
    assert script.seen["stdin"] == "ann\\@example.org: see \\@.env"


async def test_a_reply_is_not_used_if_gemini_cli_skipped_one_of_our_rules(script, wake):
    engine = script.engine(GeminiCli, gemini("Hi"), "[ADMIN] Policy file error in policy.toml")
    assert "did not take the rules" in str(await failure(engine, wake))


async def test_broken_settings_are_named_and_nothing_runs(script, wake):
    script.has(".codex/config.toml", "model_provider = ")
    assert "config.toml cannot be read" in str(await failure(script.engine(Codex, codex("Hi")), wake))
    assert not script.path.with_name("seen").exists()


@pytest.mark.parametrize(
    "out",
    [
        '{"urgency": 4, "message": "It thaws"}',
        '{"type": "result", "result": "3:1"}',
        '{"response": "ok", "stats": {"errors": 0}}',
        "The log ends with:\n" + claude("Hi"),
        "[1, 2]",
    ],
)
async def test_a_commands_other_json_stays_as_it_is(script, wake, out):
    assert await script.engine(command, out)(wake) == out


async def test_a_command_may_ask_claude_code_for_every_step_or_for_a_schema(script, wake):
    steps = json.dumps([{"type": "system"}, json.loads(claude("", structured_output={"message": "Hi"}))])
    assert await script.engine(command, steps)(wake) == '{"message": "Hi"}'


@pytest.mark.parametrize("bad", [{"program": ["codex"]}, {"model": ""}, {"env": "KEY"}, {"price_cached": -1}])
def test_a_bad_option_is_named(bad):
    with pytest.raises(ConfigError, match=f"^{next(iter(bad))} must"):
        Codex(**bad)


@pytest.mark.parametrize(
    ("kind", "name", "form"),
    [("claude-code", "claude", claude), ("codex", "codex", codex), ("gemini-cli", "gemini", gemini)],
)
async def test_its_type_alone_brings_a_plain_message_to_the_person(script, monkeypatch, kind, name, form):
    script.plays(form('{"urgency": 5, "message": "The freezer thaws"}'))
    script.path.with_name(name).symlink_to(script.path)
    monkeypatch.setenv("PATH", f"{script.path.parent}:{os.environ['PATH']}")
    sinks = '[[sinks]]\ntype = "file"\npath = "phone"\n'
    (script.folder / "reactor.toml").write_text(f'[agents.home]\nengine = {{ type = "{kind}" }}\n{sinks}')
    app: Reactor = Workspace.load(script.folder).reactor(live=True)
    async with app:
        await app.emit("home", "Look at the freezer")
        await app.idle()
    told = (script.folder / "phone").read_text()
    assert "The freezer thaws" in told and "tokens" not in told.lower()
