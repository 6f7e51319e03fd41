"""An engine that is any program: prompt on stdin, reply on stdout."""

import re
from collections.abc import Sequence

from reactor.errors import EngineError, ReactorError
from reactor.model.records import Wake, guarded_of
from reactor.system.program import Program
from reactor.system.sandbox import Sandbox
from reactor.text import redact
from reactor.values import Location

_SECRET = re.compile("KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH", re.IGNORECASE)


class Command:
    """Runs `argv` once a wake, with no shell. `env` names the variables it gets beyond a small base."""

    unmeasured = dict.fromkeys(("tokens", "cost"), "A command reports no usage, so limit its wakes instead.")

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
            reply = await self._program.output(self._program.argv, guarded_of(wake), wake.prompt)
        except ReactorError as error:
            raise EngineError(str(error)) from None
        # An agent CLI may print "Invalid API key …" and still exit with 0. Other variables may belong in a reply.
        named = zip(self._program.env, self._program.secrets(), strict=True)
        return redact(reply, [value for name, value in named if _SECRET.search(name)])
