"""Acting on a button under a message."""

from msgspec.structs import replace

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.commands.table import COMMANDS, command
from reactor.delivery import buttons
from reactor.errors import ConfigError, NotFound
from reactor.runtime.instance import Instance
from reactor.store.query_names import Q
from reactor.store.rows import MessageRow
from reactor.text import clip

_LONGEST_ANSWER = 180


@command(says=lambda answer, _: str(answer))
async def press(instance: Instance, data: str, *, recipient: str = DEFAULT_RECIPIENT) -> str:
    """Act on a button under one of this person's messages. Returns a short answer to show, whatever the data."""
    return await act_on(instance, data, recipient) or buttons.UNKNOWN


async def act_on(instance: Instance, data: str, recipient: str) -> str | None:
    """Ask the command behind a button. Returns its answer, or None if it is no button of this person's."""
    person = instance.registry.recipient(recipient)
    if (pressed := buttons.read_press(data)) is None:
        return None
    button, id, number = pressed
    for message in await instance.write(lambda turn: turn.tx.fetch(MessageRow, Q.MESSAGES, ids=[id])):
        if message.recipient == person.name and button.suits(message):
            if number:
                message = replace(message, topic=" ".join((message.topic or "").split()[number - 1 : number]))
            asked, arguments = COMMANDS[button.command], button.arguments(message)
            try:
                answer = asked.in_words(await asked(instance, **arguments), arguments, brief=True)
            except (ConfigError, NotFound) as error:
                answer = f"Not done: {error}"
            return clip(answer, _LONGEST_ANSWER)
    return None
