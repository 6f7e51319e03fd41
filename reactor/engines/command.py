"""An engine that is any program: prompt on stdin, reply on stdout."""

import os
import re
from collections.abc import Iterable, Sequence

from reactor.engines.program_output import Run, read_any
from reactor.errors import EngineError, ReactorError
from reactor.model.records import Wake, guarded_of
from reactor.system.program import Program
from reactor.system.sandbox import Sandbox
from reactor.system.subprocesses import Finished
from reactor.text import redact
from reactor.values import Location

_SECRET = re.compile("KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|HEADERS|(HTTPS?|ALL)_PROXY", re.IGNORECASE)


class Command:
    """Runs `argv` once a wake, with no shell. `env` names the variables it gets beyond a small base."""

    unmeasured = dict.fromkeys(
        ("tokens", "cost"),
        "A command need not report its usage. Limit its wakes, or use claude-code, codex or gemini-cli as the engine.",
    )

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
            done = await self._program.run(self._program.argv, guarded_of(wake), wake.prompt)
        except ReactorError as error:
            raise EngineError(str(error)) from None
        return settle(self._program, done, read_any(done) or Run(reply=done.stdout), wake)


def settle(program: Program, done: Finished, run: Run, wake: Wake, *, login: str = "Log in with it.") -> str:
    """Charge a run to its wake, then return its reply or raise its error. `login` says how to mend a missing one."""
    wake.usage.tokens_in += run.tokens_in
    wake.usage.tokens_out += run.tokens_out
    wake.usage.cost += run.cost
    if run.error:
        what = f"has no valid login. {login} It said" if run.lacks_login else "failed"
        raise EngineError(
            f"{program.argv[0]!r} {what}{program.last_words(run.error)}", transient=run.transient
        )
    if done.code:
        raise EngineError(program.failure(done))
    # An agent CLI may print "Invalid API key …" and still exit with 0.
    return without_secrets(run.reply, program.env)


def without_secrets(text: str, variables: Iterable[str]) -> str:
    """Redact the variables whose names suggest a secret. The others may belong in a reply."""
    return redact(text, [os.environ.get(name, "") for name in variables if _SECRET.search(name)])
