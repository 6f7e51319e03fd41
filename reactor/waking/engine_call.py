"""Runs an agent's engine over a wake, and reads what it says."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from reactor import values
from reactor.agents.agent import Agent
from reactor.agents.registry import HostedAgent
from reactor.attention.composing import public
from reactor.errors import ConfigError, EngineError, log_if_unexpected
from reactor.model import records
from reactor.model.protocols import Clock, Engine
from reactor.model.records import ActionClass, Event, Guarded, Reading, Reply, Sender, Usage, Wake
from reactor.model.when import END_OF_DAY, MORNING, read_when
from reactor.silence.all_clear import names_trouble
from reactor.silence.classify import read_answer, read_reply, read_report
from reactor.silence.lone_word import bracketed_word
from reactor.silence.tool_markup import without_tool_calls
from reactor.store.rows import OVERTAKEN, RESOLUTION, EventRow
from reactor.system import user_code
from reactor.text import clip, one_line, storable
from reactor.tools import permissions
from reactor.tools.base import Binding, Toolset
from reactor.waking import chat, notes, nudges
from reactor.waking.agent_events import AgentEvents, Outgoing
from reactor.waking.contracts import Claim
from reactor.waking.nudges import Answer
from reactor.waking.prompt import write_prompt
from reactor.waking.prompt_chat import write_chat_prompt

Ask = Callable[[HostedAgent, str, str, dict[str, Any]], Awaitable[str]]
"""Asks the person to approve a call, given the agent, the wake's id, the tool and its arguments."""

_SILENCE = Answer(Reading("silent"))
_READERS = {"if_needed": read_reply, "always": read_report, "work": read_report}
_JUDGE_TIMEOUT = 60
_LONGEST_SUBJECT = 300


@dataclass(eq=False)
class Thinker:
    agent_events: AgentEvents
    ask: Ask
    clock: Clock
    reports: Path
    guarded: Guarded
    chat_tools: Sequence[Toolset]
    """What a chat wake has beside its agent's tools, unless those include one of the same kind."""

    async def think(self, claim: Claim, usage: Usage, timeout: float) -> Answer:
        agent = claim.agent.config
        if agent.engine is None:
            if claim.talk:
                return Answer(Reading("message", chat.apology(agent.name, chat.WITHOUT_ENGINE)))
            words = [nudges.own_words(claim.events), *(output.strip() for _, output in claim.context)]
            return Answer(Reading("message", storable("\n".join(words))))
        sender = Outgoing(self.agent_events, claim)
        wake = self._wake(claim, usage, sender)
        call = partial(self._call_with_tools, claim, sender) if agent.tools or claim.talk else user_code.call
        reply = await user_code.within(timeout, self.clock, call(agent.engine, wake))
        if reply is None:
            return _SILENCE
        speak = claim.wake.options.speak
        answer = _read(reply, read_answer if claim.talk else _READERS[speak], wake)
        if answer.reading.notes is not None:
            claim.new_notes = notes.bounded(answer.reading.notes)
        if claim.talk:
            return answer
        if said := claim.attention.matter_named(answer.reading.same_as or ""):
            answer = replace(answer, same_as=said.nudge)
        if word := bracketed_word(answer.reading.text):
            answer = await self._settle_word(claim, wake, answer, word)
        elif speak == "if_needed":
            answer = await self._settle_doubt(agent, wake, answer)
        if speak == "work" and answer.reading.kind != "silent":
            answer = await self._file(agent, wake, answer)
        return answer

    async def _call_with_tools(self, claim: Claim, sender: Sender, engine: Engine, wake: Wake) -> object:
        # It may have acted on an earlier part of its context.
        claim.binding = binding = replace(self.binding(claim, sender), acted=claim.acted)
        own = claim.agent.config.tools
        added = [each for each in self.chat_tools if not any(isinstance(other, type(each)) for other in own)]
        async with permissions.allowed([*own, *added] if claim.talk else own, binding) as tools:
            wake.tools = [permissions.offer(tool, binding) for tool in tools.values()]
            return await user_code.call(engine, wake)

    def binding(self, claim: Claim, sender: Sender | None = None) -> Binding:
        wake, terms = claim.wake, claim.wake.options
        by_hand = terms.forced if wake.schedule else wake.source == "emit"
        # In a chat the person is there, and sees what is done.
        by_person = terms.forced if claim.talk else by_hand and not (terms.by_agent or claim.untrusted)
        return Binding(
            wake.agent,
            claim.agent.zone,
            self.agent_events.writer,
            ActionClass(terms.action),
            self.guarded,
            untrusted=claim.untrusted,
            by_person=by_person,
            about=claim.talk.exchange.about if claim.talk else None,
            wake_id=wake.id,
            schedule=wake.schedule and wake.source,
            follower=terms.follower,
            sender=sender,
            ask=partial(self.ask, claim.agent, wake.id),
        )

    def _wake(self, claim: Claim, usage: Usage, sender: Sender) -> Wake:
        row, zone, talk = claim.wake, claim.agent.zone, claim.talk
        wake = Wake(
            id=row.id,
            agent=row.agent,
            name=row.source,
            now=self.clock.now().astimezone(zone),
            slot=values.moment(row.slot, zone),
            events=[_event(event, zone) for event in claim.events],
            action=ActionClass(row.options.action),
            usage=usage,
            recipient=claim.agent.recipient.name,
            about=public(talk.about, zone) if talk and talk.about else None,
            notes=claim.current_notes,
        )
        write = partial(write_chat_prompt, claim, talk) if talk else partial(write_prompt, claim)
        return records.equip(wake, write, self.guarded, sender, chat=bool(talk), tainted=row.options.tainted)

    async def _settle_word(self, claim: Claim, wake: Wake, answer: Answer, word: str) -> Answer:
        """Settle a lone word in brackets, and add what it answers: by itself it tells the person nothing."""
        if names_trouble(word):
            reading = replace(answer.reading, kind="message")
        else:
            reading = (await self._settle_doubt(claim.agent.config, wake, answer)).reading
        if reading.kind == "silent":
            return replace(answer, reading=reading)
        subject = one_line(nudges.own_words(claim.events), _LONGEST_SUBJECT)
        text = f'The agent replied only "{word}" to: {subject}'
        return replace(answer, reading=replace(reading, text=text), lone_word=True)

    async def _settle_doubt(self, agent: Agent, wake: Wake, answer: Answer) -> Answer:
        reading, verdict = answer.reading, None
        if reading.kind == "message" and len(reading.text) < agent.min_reply_chars:
            reading = replace(reading, kind="unsure")
        if reading.kind != "unsure":
            return answer
        if reading.urgency == records.ALARM:  # no judge may silence that
            return replace(answer, reading=replace(reading, kind="message"))
        if agent.judge:
            try:
                verdict = await user_code.within(
                    _JUDGE_TIMEOUT, self.clock, agent.judge.judge(reading.text, wake)
                )
            except Exception as error:  # a judge that fails settles nothing, and the reply is kept
                log_if_unexpected(error, f"the judge of {agent.name}")
        if verdict is not None:
            reading = replace(reading, kind="message" if verdict else "silent")
        return replace(answer, reading=reading)

    async def _file(self, agent: Agent, wake: Wake, answer: Answer) -> Answer:
        folder = agent.reports or self.reports / _file_name(agent.name)
        path = folder / f"{wake.now:%Y-%m-%d}-{_file_name(wake.name)}.md"
        try:
            await user_code.call(_append, path, f"## {wake.now:%H:%M}\n\n{answer.reading.text}\n\n")
        except OSError as error:  # then the reply goes to the policy, and is not lost
            text = f"{answer.reading.text}\n\n(The report {path} could not be written: {error.strerror}.)"
            return replace(answer, reading=replace(answer.reading, text=text))
        return replace(answer, report=storable(str(path)))


def _read(reply: object, read: Callable[[str], Reading], wake: Wake) -> Answer:
    if isinstance(reply, str):
        reply = Reply(reply)
    if not isinstance(reply, Reply):
        raise EngineError(f"an engine returns a Reply, a string or None, not {type(reply).__name__}")
    raw = storable(reply.text)
    reading, now = _without_tool_calls(read(raw), read, wake), wake.now
    reading = replace(
        reading,
        text=storable(reading.text),
        urgency=reply.urgency or reading.urgency,
        same_as=reply.same_as or reading.same_as,
        notes=reading.notes if reply.notes is None else reply.notes,
    )
    return Answer(
        reading,
        clip(raw, records.LONGEST_TEXT),
        reply.topic,
        expires_at=reply.expires_at or _written_time(reading.expires_at, now, END_OF_DAY),
        deadline=reply.deadline or _written_time(reading.deadline, now, MORNING),
    )


def _without_tool_calls(reading: Reading, read: Callable[[str], Reading], wake: Wake) -> Reading:
    """Take printed tool calls out of a reply. If it says nothing else, the task was not done, and the wake fails."""
    if reading.kind == "silent":
        return reading
    if (words := without_tool_calls(reading.text, [tool.__name__ for tool in wake.tools])) == reading.text:
        return reading
    if (rest := read(words)).kind == "silent":
        raise EngineError("the model printed a tool call as text; its server may not know this model's calls")
    given = {name: value for name, value in asdict(rest).items() if value is not None}
    return replace(reading, **given)


def _written_time(text: str | None, now: datetime, usual: timedelta) -> datetime | None:
    """Read a time that a model gave. One that is unclear or past is a slip, which must not cost the message."""
    with suppress(ConfigError):
        if text and (found := read_when(text, now, "", usual=usual)) > now:
            return found
    return None


def _event(row: EventRow, zone: ZoneInfo) -> Event:
    return Event(
        row.text,
        topic=row.topic,
        urgency=row.urgency,
        key=row.key,
        data=None if row.data is None else json.loads(row.data),
        expires_at=values.moment(row.expires_at, zone),
        deadline=values.moment(row.deadline, zone),
        resolves=row.resolves in (RESOLUTION, OVERTAKEN),
        untrusted=bool(row.untrusted),
        id=row.id,
        at=values.moment(row.at, zone),
        trigger=row.source,
    )


def _file_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name)[:60]


def _append(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
