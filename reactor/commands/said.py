"""What a typed command is given beside its words."""

import re
from dataclasses import dataclass
from datetime import datetime

from reactor.agents.registry import HostedRecipient
from reactor.attention.state import Attention, attention_of
from reactor.commands import matters
from reactor.commands.table import COMMANDS, Command, P, R
from reactor.errors import ConfigError
from reactor.runtime.instance import Instance
from reactor.store.rows import NudgeRow


@dataclass(frozen=True)
class Said:
    """Who typed a command, in reply to what, and when."""

    instance: Instance
    person: HostedRecipient
    about: str | None
    quoted: str
    """The text that they replied to or forwarded, if that is no message of ours."""
    at: datetime

    async def ask(self, command: Command[P, R], /, *args: P.args, **kwargs: P.kwargs) -> str:
        """Ask a command for this person, and return its result in words."""
        given = command.signature.bind(*args, **kwargs).arguments
        if "recipient" in command.signature.parameters:
            given["recipient"] = self.person.name
        return command.in_words(await COMMANDS[command.name](self.instance, **given), given)

    def last(self) -> str:
        """Name the last message, for a command that is no reply."""
        if self.quoted:
            raise ConfigError("that is not one of my messages. Reply to the one that you mean.")
        return "last"

    async def replied_to(self) -> list[NudgeRow]:
        """Return the nudges of the message that was replied to, if any."""
        if not (about := self.about):
            return []
        return await self.instance.read(lambda tx: matters.nudges_named(tx, self.person, about))

    async def state(self) -> Attention:
        return await self.instance.read(lambda tx: attention_of(tx, self.person.name))


def has_words(text: str, words: str) -> bool:
    """Whether a text has all the words by which a person names it."""
    there, wanted = (set(re.findall(r"\w+", each.casefold())) for each in (text, words))
    return wanted - {"the", "my"} <= there
