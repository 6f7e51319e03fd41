import pytest

from reactor.engines import Command
from reactor.errors import ConfigError, EngineError

pytestmark = pytest.mark.anyio


async def failure(script, wake, **options):
    with pytest.raises(EngineError) as caught:
        await Command(["sh", "-c", script], **options)(wake)
    return str(caught.value)


async def test_the_prompt_goes_in_and_stdout_comes_back_as_it_is(wake):
    assert await Command(["sh", "-c", "cat; echo; echo working >&2"])(wake) == wake.prompt + "\n"


async def test_the_program_is_found_and_run_in_its_folder(wake, tmp_path):
    (tmp_path / "agent").write_text("#!/bin/sh\nls\n")
    (tmp_path / "agent").chmod(0o755)
    assert await Command(["./agent"], cwd=tmp_path)(wake) == "agent\n"


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("echo HEARTBEAT_OK; echo no login >&2; exit 2", "'sh' exited with status 2: no login"),
        ("echo no credit; exit 1", "'sh' exited with status 1: no credit"),
        (r"printf '\033[31mred\033[0m\a\nline' >&2; exit 1", "'sh' exited with status 1: red line"),
        ("exit 1", "'sh' exited with status 1"),
    ],
)
async def test_a_failure_gives_the_status_and_the_programs_words(wake, script, error):
    assert await failure(script, wake) == error


async def test_a_killed_program_is_a_failure(wake):
    assert "signal 9" in await failure("echo half; kill -9 $$", wake)


async def test_only_the_end_of_a_long_stderr_is_quoted(wake):
    error = await failure("seq 9999 >&2; exit 1", wake)
    assert error.endswith("9998 9999") and len(error) < 600


@pytest.mark.parametrize("secret", ["hunter2", "Q" * 900, "line one\nline two\n", "a.*(b"])
async def test_named_values_are_redacted_whole(wake, monkeypatch, secret):
    monkeypatch.setenv("KEY", secret)
    monkeypatch.setenv("DEBUG", "1")
    error = await failure('echo "401 for $KEY" >&2; exit 1', wake, env=["DEBUG", "KEY"])
    assert error == "'sh' exited with status 1: 401 for [redacted]"


async def test_a_failure_points_out_a_named_variable_that_is_not_set(wake):
    assert "not set in the environment: NEVER_SET" in await failure("exit 1", wake, env=["NEVER_SET"])


async def test_a_missing_program_is_an_engine_error(wake):
    with pytest.raises(EngineError, match="cannot start 'no-such-agent'"):
        await Command(["no-such-agent"])(wake)


@pytest.mark.parametrize("bad", [{"argv": "agent --print"}, {"env": "KEY"}, {"cwd": 3}])
def test_a_bad_option_is_named(bad):
    with pytest.raises(ConfigError, match=f"^{next(iter(bad))} must"):
        Command(**{"argv": ["agent"], **bad})


def test_the_repr_shows_no_argument():
    assert repr(Command(["agent", "--key", "hunter2"])) == "<Command 'agent'>"


async def test_a_key_that_the_program_prints_stays_out_of_its_reply(wake, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-123456789")
    monkeypatch.setenv("MY_TOWN", "Casalborgone")
    reply = await Command(["sh", "-c", "echo $MY_TOWN: invalid key $MY_KEY"], env=["MY_KEY", "MY_TOWN"])(wake)
    assert (reply.startswith("Casalborgone: invalid key"), "sk-1" in reply) == (True, False)
