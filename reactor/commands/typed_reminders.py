"""/remind and /cancel."""

from datetime import datetime

from reactor.attention.threads import thread_of
from reactor.commands import matters, schedules
from reactor.commands.said import Said, has_words
from reactor.errors import ConfigError, NotFound
from reactor.model.when_in_words import RECURS, split_time
from reactor.schedules import manage
from reactor.schedules.spec import read_spec
from reactor.store.rows import Kind, ScheduleRow
from reactor.text import one_line

_HOW = "/remind 17:00 call the bank, or reply to a message with /remind tomorrow 9:00"


async def remind(said: Said, words: str) -> str:
    if RECURS.search(words):
        raise ConfigError("a reminder comes once. For one that recurs, ask your agent in plain words.")
    at, text = split_time(words, said.at)
    if at and not text and (moved := await confirmed(said)):
        text = read_spec(moved.spec).text
        answer = await _add(said, text, at)
        await said.ask(schedules.remove_schedule, moved.name, agent=moved.agent)
        return answer
    if said.about and not text:
        heard_late = at and said.at < at < said.instance.now()
        return await said.ask(matters.later, said.about, said.instance.now() if heard_late else at)
    if at and (text or said.quoted):
        return await _add(said, text or said.quoted, at)
    if words:
        raise ConfigError(f"say {'of what' if at else 'when'}, as in {_HOW}")
    lines = [f"• {_in_words(said, row)}" for row in await coming(said)]
    return "\n".join([*(lines or ["You have no reminders."]), f"To set one: {_HOW}"])


async def _add(said: Said, text: str, at: datetime) -> str:
    """Set a reminder. One that was heard after its time comes at once, and says that it is late."""
    made = await schedules.add_reminder(said.instance, said.person, text, at, asked_at=said.at)
    return _confirmation(_when_and_what(made.at, made.text))


async def cancel(said: Said, words: str) -> str:
    rows = await coming(said)
    if said.about:
        rows = (
            [row]
            if (row := await confirmed(said))
            else [r for r in rows if read_spec(r.spec).about == said.about]
        )
    elif words:
        rows = [row for row in rows if has_words(_in_words(said, row), words)]
    else:
        rows = sorted(rows, key=lambda row: row.planned_at)[-1:]
    if not rows:
        raise NotFound("there is no such reminder. /remind lists them.")
    if len(rows) > 1:
        raise ConfigError(
            f"that may be: {'; '.join(_in_words(said, row) for row in rows[:5])}. Add its time."
        )
    await said.ask(schedules.remove_schedule, rows[0].name, agent=rows[0].agent)
    return f"Cancelled the reminder for {_in_words(said, rows[0])}"


async def confirmed(said: Said) -> ScheduleRow | None:
    """Return the reminder whose confirmation the person has replied to."""
    if not (about := said.about):
        return None
    thread = await said.instance.read(lambda tx: thread_of(tx, said.person.name, about))
    answers = {nudge.text for nudge in thread if nudge.kind == Kind.ANSWER}
    rows = await coming(said) if answers else []
    return next((row for row in rows if _confirmation(_in_words(said, row)) in answers), None)


async def coming(said: Said) -> list[ScheduleRow]:
    """Return the person's reminders, the next first."""
    agents = [agent.name for agent in said.instance.agents_of(said.person)]
    rows = await said.instance.read(lambda tx: manage.rows_of(tx, agents))
    rows = [row for row in rows if row.next_slot is not None and read_spec(row.spec).reminder]
    return sorted(rows, key=lambda row: row.next_slot or 0)


def _confirmation(reminder: str) -> str:
    # Telegram makes a command a link that sends only its first word, so the hint must work without the rest.
    return f"You will be reminded on {reminder}\nTo take it back: /cancel"


def _in_words(said: Said, row: ScheduleRow) -> str:
    spec = read_spec(row.spec)
    return _when_and_what(datetime.fromtimestamp(spec.at, said.person.zone), spec.text)


def _when_and_what(at: datetime, text: str) -> str:
    return f"{at:%a %d %b at %H:%M}: {one_line(text, 100)}"
