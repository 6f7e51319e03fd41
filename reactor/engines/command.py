"""An engine that is any program: prompt on stdin, reply on stdout."""

from collections.abc import Sequence

from reactor.errors import EngineError, ReactorError
from reactor.programs import Program
from reactor.records import Wake
from reactor.sandbox import Sandbox
from reactor.values import Location


class Command:
    """Runs `argv` once a wake, with no shell. `env` names the variables it gets beyond a small base."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        env: Sequence[str] = (),
        cwd: Location | None = None,
        sandbox: bool | Sandbox = False,
    ) -> None:
        self._program = Program(argv, env, cwd, sandbox)

    def __repr__(self) -> str:
        return f"<Command {self._program.argv[0]!r}>"

    async def __call__(self, wake: Wake) -> str:
        try:
            return await self._program.output(self._program.argv, wake._guarded, wake.prompt)
        except ReactorError as error:
            raise EngineError(str(error)) from None
