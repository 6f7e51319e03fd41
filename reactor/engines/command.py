"""An engine that is any program: prompt on stdin, reply on stdout."""

import os
import signal
from collections.abc import Sequence

from reactor import processes
from reactor.errors import ConfigError, EngineError, ReactorError
from reactor.quoting import quotable
from reactor.records import Wake
from reactor.values import Location

_QUOTED = 500


class Command:
    """Runs `argv` once a wake, with no shell. `env` names the variables it gets beyond a small base."""

    def __init__(self, argv: Sequence[str], *, env: Sequence[str] = (), cwd: Location | None = None) -> None:
        if not isinstance(cwd, str | os.PathLike | None):
            raise ConfigError(f"cwd must be the path of a folder, not {cwd!r}")
        self._argv = processes.check_argv(argv, "argv")
        self._env = processes.check_env(env, "env")
        self._cwd = cwd

    def __repr__(self) -> str:
        return f"<Command {self._argv[0]!r}>"

    async def __call__(self, wake: Wake) -> str:
        try:
            done = await processes.run(self._argv, stdin=wake.prompt, cwd=self._cwd, env=self._env)
        except ReactorError as error:
            raise EngineError(str(error)) from None
        if done.code:
            raise EngineError(self._explain(done))
        return done.stdout

    def _explain(self, done: processes.Finished) -> str:
        ending = f"exited with status {done.code}"
        if done.code < 0:
            ending = f"was ended by signal {-done.code} ({signal.strsignal(-done.code)})"
        if unset := [name for name in self._env if name not in os.environ]:
            ending += f" (not set in the environment: {', '.join(unset)})"
        # Some agent CLIs print their failure to stdout.
        said = quotable(done.stderr.strip() or done.stdout, (os.environ.get(name, "") for name in self._env))
        if len(said) > _QUOTED:
            said = "…" + said[-_QUOTED:]
        return f"{self._argv[0]!r} {ending}" + (f": {said}" if said else "")
