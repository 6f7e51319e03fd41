"""Run another program: no shell, few variables, bounded output, and nothing left behind."""

import asyncio
import os
import re
import signal
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import anyio

from reactor.errors import ConfigError, ReactorError

MOST_OUTPUT = 4_000_000
"""The bytes that a program may write, to stdout and to stderr each."""

STARTED_BY_US = "REACTOR_CHILD"
"""Set for every program that we run, so that the command line can refuse it what only a person may do."""

_LINGER = 1.0
_BASE = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TZ|TMPDIR|LANG|LANGUAGE|SSL_CERT_(FILE|DIR)|XDG_(CONFIG|CACHE|DATA|STATE)_HOME"
    r"|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)"
)
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True, slots=True)
class Finished:
    code: int
    """The exit status, or minus the signal that ended the program."""
    stdout: str
    stderr: str

    @property
    def ending(self) -> str:
        """How the program ended, in words that follow its name."""
        if self.code < 0:
            return f"was ended by signal {-self.code} ({signal.strsignal(-self.code)})"
        return f"exited with status {self.code}"


def check_argv(argv: Sequence[str], what: str) -> tuple[str, ...]:
    """Check a program and its arguments. The error quotes none of them, since one may be a secret."""
    form = f'{what} must be a list of strings, the program and then each argument, such as ["df", "-h", "/"]'
    if isinstance(argv, str):
        raise ConfigError(f'{form}. No shell splits it; to use one, write ["sh", "-c", "…"]')
    parts = argv if isinstance(argv, Sequence) else ()
    words = tuple(os.fspath(part) if isinstance(part, os.PathLike) else part for part in parts)
    if not words or not all(isinstance(word, str) and "\0" not in word for word in words) or not words[0]:
        raise ConfigError(form)
    return words


def check_env(env: Sequence[str], what: str) -> tuple[str, ...]:
    listed = isinstance(env, Sequence) and not isinstance(env, str)
    if not listed or not all(isinstance(name, str) and _VARIABLE.fullmatch(name) for name in env):
        raise ConfigError(f'{what} must list names of variables, without values, such as ["API_KEY"]')
    return tuple(env)


def environment(env: Sequence[str]) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if name in env or _BASE.fullmatch(name)}
    return variables | {STARTED_BY_US: "1"}


async def run(
    argv: Sequence[str],
    *,
    stdin: str = "",
    cwd: str | os.PathLike[str] | None = None,
    env: Sequence[str] = (),
) -> Finished:
    """Run a program to its end. Its process group is killed then, or when the caller is cancelled."""
    # Cancelled halfway, the start would leave a process whose id we never learnt.
    with anyio.CancelScope(shield=True):
        transport, child = await _start(argv, cwd, env)
    feed = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
    try:
        feed.write(stdin.encode(errors="replace"))
        feed.close()
        await child.done.wait()
        # A filter such as tee needs a moment to flush; a background job may hold the pipes for ever.
        with anyio.move_on_after(_LINGER):
            await child.drained.wait()
    finally:
        await _end(transport, feed, child)
    if child.flooded:
        raise ReactorError(f"{argv[0]!r} wrote more than {MOST_OUTPUT // 10**6} MB to {child.flooded}")
    stdout, stderr = (child.output[fd].decode("utf-8-sig", errors="replace") for fd in (1, 2))
    return Finished(cast(int, transport.get_returncode()), stdout, stderr)


class _Child(asyncio.SubprocessProtocol):
    """Tells a program's exit from the closing of its pipes, which `Process.wait` does not."""

    def __init__(self) -> None:
        self.output = {1: bytearray(), 2: bytearray()}
        self.open = {1, 2}
        self.flooded = ""
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self.done = asyncio.Event()  # exited or flooded

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.output[fd]) + len(data) <= MOST_OUTPUT:
            self.output[fd] += data
            return
        self.flooded = "stdout" if fd == 1 else "stderr"
        self.done.set()
        self.drained.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.open.discard(fd)
        if not self.open:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()
        self.done.set()


async def _start(
    argv: Sequence[str], cwd: str | os.PathLike[str] | None, env: Sequence[str]
) -> tuple[asyncio.SubprocessTransport, _Child]:
    program = os.path.expanduser(argv[0])
    folder = None if cwd is None else os.path.expanduser(cwd)
    try:
        return await asyncio.get_running_loop().subprocess_exec(
            _Child, program, *argv[1:], cwd=folder, env=environment(env), start_new_session=True
        )
    except OSError as error:
        raise ReactorError(f"cannot start {argv[0]!r}: {_cause(error, program, folder)}") from None
    except ValueError:
        raise ReactorError(f"cannot start {argv[0]!r}: an argument holds a NUL or is not text") from None


def _cause(error: OSError, program: str, folder: str | None) -> str:
    if folder is not None and error.filename == folder != program:
        return f"its working folder {folder!r} cannot be entered ({error.strerror})"
    if isinstance(error, FileNotFoundError):
        if os.path.isfile(os.path.join(folder or "", program)):
            if "/" not in program:
                return f"it is not on the PATH; write './{program}'"
            return "its #! line names a missing interpreter, or ends in a Windows line break"
        return "no such program; check the PATH, or give its full path"
    if isinstance(error, PermissionError):
        return "permission denied; make it executable with chmod +x"
    return str(error.strerror)


async def _end(transport: asyncio.SubprocessTransport, feed: asyncio.WriteTransport, child: _Child) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(transport.get_pid(), signal.SIGKILL)
    try:
        with anyio.move_on_after(5, shield=True):
            await child.exited.wait()
    finally:
        if feed.get_write_buffer_size():
            feed.abort()
        with suppress(PermissionError):
            transport.close()
