"""Acting on a button under a message."""

from msgspec.structs import replace

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.attention.threads import thread_of
from reactor.commands.table import COMMANDS, command
from reactor.delivery import buttons, escalation
from reactor.errors import ConfigError, NotFound
from reactor.kernel import Turn, asker
from reactor.model.ids import joined
from reactor.runtime.instance import Instance
from reactor.store.query_names import Q
from reactor.store.rows import Actor, ExchangeRow, MessageRow
from reactor.text import clip

_LONGEST_ANSWER = 180


@command(says=lambda answer, _: str(answer))
async def press(instance: Instance, data: str, *, recipient: str = DEFAULT_RECIPIENT) -> str:
    """Act on a button under one of this person's messages. Returns a short answer to show, whatever the data."""
    return await act_on(instance, data, recipient) or buttons.UNKNOWN


async def act_on(instance: Instance, data: str, recipient: str, key: str | None = None) -> str | None:
    """Ask the command behind a button. Returns its answer, or None if it is no button of this person's.

    A press with a known `key` only gets its answer again. Any press shows that the person has seen an alarm.
    """
    person = instance.registry.recipient(recipient)
    if (pressed := buttons.read_press(data)) is None:
        return None
    (button, id, number), identity = pressed, key and joined(person.name, key)

    async def work(within: Instance, turn: Turn) -> str | None:
        if known := await known_exchange(turn, identity):
            return known.answer
        messages = await turn.tx.fetch(MessageRow, Q.MESSAGES, ids=[id])
        if not any(each.recipient == person.name and button.suits(each) for each in messages):
            return None
        answer = await _ask(within, button, messages[0], number)
        if asker.get() == Actor.PERSON:
            await escalation.acknowledge(turn, person.name, await thread_of(turn.tx, person.name, id))
        if key:
            turn.tx.put(
                ExchangeRow(turn.new_id("h"), person.name, turn.now, "", identity=identity, answer=answer)
            )
        return answer

    return await instance.in_one_turn(work)


async def known_exchange(turn: Turn, identity: str | None) -> ExchangeRow | None:
    """Find the press or the words that were stored with this identity, so that they count once."""
    rows = await turn.tx.fetch(ExchangeRow, Q.KNOWN_EXCHANGE, identity=identity) if identity else []
    return rows[0] if rows else None


async def _ask(instance: Instance, button: buttons.Button, message: MessageRow, number: int | None) -> str:
    if number:
        message = replace(message, topic=" ".join((message.topic or "").split()[number - 1 : number]))
    asked, arguments = COMMANDS[button.command], button.arguments(message)
    try:
        answer = asked.in_words(await asked(instance, **arguments), arguments, brief=True)
    except (ConfigError, NotFound) as error:
        answer = f"{buttons.NOT_DONE}: {error}"
    return clip(answer, _LONGEST_ANSWER)
