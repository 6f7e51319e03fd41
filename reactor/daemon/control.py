"""Runs a method of Reactor in the workspace's daemon, or in this process when none is running.

Over the socket the daemon greets, the command asks and the daemon answers, in a line each. Nothing is asked
before the greeting, so a command that meets a stopping daemon knows that it may safely go the other way.
"""

import json
import logging
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_type_hints

import anyio
from anyio.abc import SocketListener, SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from reactor import Reactor, errors
from reactor.commands.wire import jsonable
from reactor.errors import ConfigError, ReactorError, StoreBusy, StoreError
from reactor.store import is_url
from reactor.store.holder import replicas
from reactor.workspace.builder import Builder, NoSecret
from reactor.workspace.loader import STATE, assemble
from reactor.workspace.workspace import Workspace, read_store, root_of

log = logging.getLogger(__name__)

METHODS = {
    "_add_described",
    "_find_schedule",
    "_notify_unsent",
    "_to_rate",
    "_use_calendar_tool",
    "approvals",
    "approve",
    "disable",
    "emit",
    "enable",
    "reject",
    "get_schedule",
    "miss",
    "mute",
    "notify",
    "list_schedules",
    "login_link",
    "pause_schedule",
    "rate",
    "remove_schedule",
    "resolve",
    "resume_schedule",
    "retry",
    "review",
    "run_schedule",
    "schedule_cron",
    "send_review",
    "snooze",
    "unmute",
    "unrated",
}

_SENDING = {"notify", "retry", "send_review"}

_SOCKET = "control.sock"
_GREETING = b"reactor\n"
_LARGEST_REQUEST = 64_000_000
_LONGEST_ADDRESS = 100
_ANSWER_WITHIN = 60.0
_ASK_WITHIN = 5.0
# Outlasts a daemon that is starting, or stopping with the usual grace.
_PATIENCE = 6.0
_HUNG_UP = (OSError, anyio.BrokenResourceError, anyio.IncompleteRead, anyio.DelimiterNotFound)


class NoDaemon(Exception):
    """Nothing listens on the socket, and nothing was asked."""


def call(workspace: Workspace, method: str, /, **args: Any) -> Any:
    """The method's result, shaped as JSON. Errors are the same whether or not a daemon runs."""
    return _call(workspace, method, args)[0]


def route(workspace: Workspace, method: str, /, **args: Any) -> tuple[Any, bool]:
    """Like `call`, and also whether a daemon runs: here, or as a replica elsewhere."""
    result, running = _call(workspace, method, args)
    if not running and is_url(workspace.store):
        with suppress(StoreError):  # what was asked is done
            running = bool(anyio.run(read_store, workspace, replicas))
    return result, running


def _call(workspace: Workspace, method: str, args: dict[str, Any]) -> tuple[Any, bool]:
    deadline = time.monotonic() + _PATIENCE
    while True:
        with suppress(NoDaemon):
            return ask_daemon(workspace.root, method, **args), True
        try:
            app = workspace.reactor(live=False, **_real_sinks(workspace) if method in _SENDING else {})
            return anyio.run(_perform, app, _request(method, args)), False
        except StoreBusy as error:
            if time.monotonic() > deadline:
                raise StoreBusy(
                    f"{error} That process has no control socket in {workspace.root / STATE}. "
                    "If it is a program that embeds the reactor, make the change through its own API."
                ) from None


def reach(folder: Path | None, method: str, /, **args: Any) -> tuple[Any, bool]:
    """Like `route`, but the daemon is tried before reactor.toml is read: a slip there must not cost an alarm."""
    try:
        return ask_daemon(root_of(folder), method, **args), True
    except NoDaemon:
        return route(Workspace.load(folder), method, **args)


def can_send(workspace: Workspace) -> bool:
    """Whether this process has the sinks' secrets."""
    try:
        _real_sinks(workspace)
    except NoSecret:
        return False
    return True


def _real_sinks(workspace: Workspace) -> dict[str, Any]:
    """Sending takes the sinks' secrets, but not those of engines and triggers."""
    file, people = workspace._file, ("sinks", "recipients")
    part = file.holding({key: value for key, value in file.table().items() if key in people})
    _, options = assemble(part, Builder(workspace.root, live=True))
    return {key: options[key] for key in people if key in options}


def ask_daemon(root: Path, method: str, /, **args: Any) -> Any:
    """Needs no reactor.toml, so it works while that file is being edited."""
    request = _request(method, args)
    try:
        with _greeted(root / STATE) as line, line.makefile("rb") as answers:
            line.sendall(request)
            answer = json.loads(answers.readline())
    except PermissionError:
        raise ReactorError(f"only the owner of {root / STATE} may control this workspace") from None
    except (OSError, ValueError):
        raise ReactorError(
            f"the daemon of {root} gave no answer. See `reactor log` for whether it did what was asked."
        ) from None
    if "error" in answer:
        raise getattr(errors, answer["error"], ReactorError)(answer["message"])
    return answer["result"]


@contextmanager
def _greeted(state: Path) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(_ANSWER_WITHIN)
        try:
            with _address(state) as address:
                line.connect(address)
            greeting = line.recv(len(_GREETING))
        except (FileNotFoundError, NotADirectoryError, ConnectionError, BlockingIOError):
            raise NoDaemon from None
        if greeting != _GREETING:
            raise NoDaemon
        yield line


def _request(method: str, args: dict[str, Any]) -> bytes:
    request = _line({"method": method, "args": args})
    if len(request) > _LARGEST_REQUEST:
        raise ConfigError(f"a command can pass on at most {_LARGEST_REQUEST // 1_000_000} MB")
    return request


def _line(value: object) -> bytes:
    return json.dumps(jsonable(value)).encode() + b"\n"


async def _perform(app: Reactor, request: bytes) -> Any:
    asked = json.loads(request)
    if asked["method"] not in METHODS:
        raise ReactorError(f"{asked['method']!r} cannot be called from the command line")
    method, args = getattr(app, asked["method"]), asked["args"]
    for name, hint in get_type_hints(method).items():
        if isinstance(args.get(name), str) and datetime in (hint, *get_args(hint)):
            args[name] = datetime.fromisoformat(args[name])
    return jsonable(await method(**args))


def daemon_listens(workspace: Workspace) -> bool:
    with socket.socket(socket.AF_UNIX) as line, _address(workspace.state) as address:
        line.setblocking(False)
        try:
            line.connect(address)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return True


@asynccontextmanager
async def listening(workspace: Workspace, app: Reactor) -> AsyncIterator[None]:
    """Answer commands. Whoever holds the store owns the socket, and replaces one that a crash left."""
    path = workspace.state / _SOCKET
    bound = _bind(path)
    ours = path.stat()
    async with await SocketListener.from_socket(bound) as listener, anyio.create_task_group() as group:
        group.start_soon(listener.serve, partial(_answer, app))
        try:
            yield
        finally:
            with suppress(OSError):
                if path.stat().st_ino == ours.st_ino:
                    path.unlink()
            group.cancel_scope.cancel()


def _bind(path: Path) -> socket.socket:
    bound = socket.socket(socket.AF_UNIX)
    try:
        path.unlink(missing_ok=True)
        with _address(path.parent) as address:
            bound.bind(address)
        path.chmod(0o600)  # nobody can connect before `listen`
        bound.listen(128)
    except OSError as error:
        bound.close()
        raise ReactorError(f"cannot make the control socket {path}: {error.strerror}") from None
    return bound


async def _answer(app: Reactor, stream: SocketStream) -> None:
    """Shielded, so that a daemon that is stopping still answers whom it has greeted."""
    with anyio.move_on_after(_ASK_WITHIN, shield=True) as scope, suppress(*_HUNG_UP):
        async with stream:
            await stream.send(_GREETING)
            request = await BufferedByteReceiveStream(stream).receive_until(b"\n", _LARGEST_REQUEST)
            scope.deadline = anyio.current_time() + _ANSWER_WITHIN
            await stream.send(await _outcome(app, request))


async def _outcome(app: Reactor, request: bytes) -> bytes:
    try:
        return _line({"result": await _perform(app, request)})
    except ReactorError as error:
        return _line({"error": type(error).__name__, "message": str(error)})
    except Exception as error:
        log.exception("a command failed")
        return _line({"error": "ReactorError", "message": errors.describe(error)})


@contextmanager
def _address(state: Path) -> Iterator[str]:
    """A socket's address holds about a hundred bytes, so a deep folder is reached through a short link."""
    if len(bytes(state / _SOCKET)) <= _LONGEST_ADDRESS:
        yield str(state / _SOCKET)
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        Path(short, "state").symlink_to(state)
        yield f"{short}/state/{_SOCKET}"
