import os
import signal
import subprocess
import sys
from pathlib import Path

import anyio
import pytest

from reactor.errors import ConfigError, ReactorError
from reactor.system import subprocesses
from reactor.system.subprocesses import Finished, check_argv, check_env, run

pytestmark = pytest.mark.anyio


async def until_gone(pid):
    with anyio.fail_after(30):
        while subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout.strip(
            b"ZNs+<l \n"
        ):
            await anyio.sleep(0.01)


async def test_a_program_gives_its_code_and_both_outputs():
    done = await run(["sh", "-c", "cat; echo oops >&2; exit 3"], stdin="zażółć 日本")
    assert done == Finished(3, "zażółć 日本", "oops\n")


async def test_arguments_meet_no_shell():
    assert (await run(["echo", "$HOME; *"])).stdout == "$HOME; *\n"


async def test_a_large_input_passes_through_whole():
    text = "é" * 1_000_000
    assert (await run(["cat"], stdin=text)).stdout == text


async def test_a_program_need_not_read_its_input():
    assert (await run(["echo", "hi"], stdin="x" * 3_000_000)).stdout == "hi\n"


async def test_a_byte_order_mark_and_stray_bytes_do_no_harm():
    assert (await run(["printf", r"\357\273\277a\377"], stdin="\ud800")).stdout == "a\ufffd"


async def test_a_background_job_that_holds_the_pipes_is_killed(monkeypatch):
    monkeypatch.setattr(subprocesses, "_LINGER", 0.05)
    done = await run(["sh", "-c", "sleep 300 & echo $!"])
    await until_gone(int(done.stdout))


async def test_a_daemon_that_holds_all_three_pipes_causes_no_hang(monkeypatch):
    monkeypatch.setattr(subprocesses, "_LINGER", 0.05)
    code = "import subprocess; print(subprocess.Popen(['sleep', '300'], start_new_session=True).pid)"
    done = await run([sys.executable, "-c", code], stdin="x" * 1_000_000)
    os.kill(int(done.stdout), signal.SIGKILL)
    assert done.code == 0


async def test_a_filter_may_finish_after_the_program(monkeypatch):
    monkeypatch.setattr(subprocesses, "_LINGER", 60)
    assert (await run(["sh", "-c", "(sleep 0.05; echo late) &"])).stdout == "late\n"


async def test_cancelling_kills_the_whole_group(tmp_path):
    script = "trap '' TERM; sleep 300 & echo $$ $! > tmp; mv tmp pids; wait"
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: run(["sh", "-c", script], cwd=tmp_path))
        while not (tmp_path / "pids").exists():
            await anyio.sleep(0.01)
        group.cancel_scope.cancel()
    for pid in (tmp_path / "pids").read_text().split():
        await until_gone(pid)


@pytest.mark.parametrize(("script", "stream"), [("yes", "stdout"), ("yes >&2", "stderr")])
async def test_endless_output_is_an_error(script, stream):
    with pytest.raises(ReactorError, match=f"'sh' wrote more than 4 MB to {stream}"):
        await run(["sh", "-c", script])


async def test_only_the_base_and_the_named_variables_are_passed(monkeypatch):
    for name in ("NAMED", "OTHER", "TZ"):
        monkeypatch.setenv(name, "UTC")
    names = {line.partition("=")[0] for line in (await run(["env"], env=["NAMED", "UNSET"])).stdout.split()}
    assert names & {"NAMED", "OTHER", "UNSET", "TZ", "PATH"} == {"NAMED", "TZ", "PATH"}


@pytest.mark.parametrize(
    ("program", "folder", "cause"),
    [
        ("no-such-program", ".", "no such program"),
        ("./plain", ".", "chmod"),
        ("./windows", ".", "Windows line break"),
        ("windows", ".", "write './windows'"),
        ("true", "gone", "working folder"),
    ],
)
async def test_a_program_that_cannot_start_is_named_with_the_cause(tmp_path, program, folder, cause):
    (tmp_path / "plain").touch()
    (tmp_path / "windows").write_bytes(b"#!/bin/sh\r\necho hi\r\n")
    (tmp_path / "windows").chmod(0o755)
    with pytest.raises(ReactorError, match=f"cannot start '{program}': .*{cause}"):
        await run([program], cwd=tmp_path / folder)


@pytest.mark.parametrize("argv", ["ls -l", [], [""], ["sleep", 1], ["a\0"], None, b"ls", {"ls": 1}])
def test_a_bad_argv_is_shown_the_list_form(argv):
    with pytest.raises(ConfigError, match=r'probe must be a list .* \["df"'):
        check_argv(argv, "probe")


def test_an_argv_may_hold_paths_and_empty_arguments():
    assert check_argv([Path("/bin/ls"), ""], "argv") == ("/bin/ls", "")


@pytest.mark.parametrize("env", ["KEY", ["KEY=hunter2"], {"KEY": "hunter2"}, [1]])
def test_env_takes_names_and_never_quotes_a_value(env):
    with pytest.raises(ConfigError, match="names of variables") as caught:
        check_env(env, "env")
    assert "hunter2" not in str(caught.value)
