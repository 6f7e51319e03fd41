"""Events from one agent to another."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reactor import values
from reactor.agents.registry import HostedAgent, Registry
from reactor.agents.trigger import Trigger
from reactor.attention import decisions
from reactor.errors import ConfigError
from reactor.kernel import JournalKind, Turn, Writer, kv
from reactor.model.ids import joined
from reactor.model.records import ALARM, Event
from reactor.text import one_line, storable
from reactor.waking import nudges
from reactor.waking.contracts import Claim
from reactor.waking.intake import Accept, Arrival, check_event

LONGEST_CHAIN = 5
_MOST_FROM_A_WAKE = 100

_DIRECT = Trigger("agent")


@dataclass(frozen=True)
class AgentEvents:
    registry: Registry
    accept: Accept
    writer: Writer
    decider: decisions.Decider


class Outgoing:
    """What one wake sends."""

    def __init__(self, between: AgentEvents, claim: Claim) -> None:
        self._between, self._claim = between, claim
        self._sent: Counter[str] | None = None

    def neighbours(self) -> list[str]:
        """The other agents that work for the same person."""
        sender, agents = self._claim.agent, self._between.registry.agents.values()
        return [each.name for each in agents if each.recipient is sender.recipient and each is not sender]

    async def send(self, agent: str, event: Event) -> list[str]:
        target = self._between.registry.agent(agent)
        return await self._deliver([(target, f"from {self._claim.agent.name}", _DIRECT)], event)

    async def publish(self, event: Event, among: Sequence[str] | None = None) -> list[str]:
        agents, topic = self._between.registry.agents, values.label(event.topic or "", "topic")
        candidates = agents.values() if among is None else [agents[name] for name in among if name in agents]
        others = [agent for agent in candidates if agent is not self._claim.agent]
        triggers = [(agent, name, trigger) for agent in others for name, trigger in agent.triggers.items()]
        subscribers = [(agent, name, each) for agent, name, each in triggers if each.subscribes(topic)]
        return await self._deliver(subscribers, event)

    async def _deliver(self, targets: list[tuple[HostedAgent, str, Trigger]], event: Event) -> list[str]:
        check_event(event)
        causes, wake = self._claim.events, self._claim.wake
        key = self._key(event)
        event = replace(event, key=event.key or key, untrusted=any(e.untrusted for e in causes))
        if event.urgency and (allowed := nudges.ceiling(wake.options, causes)) < event.urgency:
            claimed, event = event.urgency, replace(event, urgency=allowed)
            await self._between.writer.call(lambda turn: self._note_cap(turn, claimed, allowed))
        if (depth := max(cause.depth for cause in causes) + 1) > LONGEST_CHAIN:
            if targets:
                await self._between.writer.call(lambda turn: self._cut(turn, targets[0][0], event))
            return []
        ids = []
        for agent, source, trigger in targets:
            arrival = Arrival(agent, source, trigger, [event], cause=wake.id, depth=depth)
            ids += await self._between.accept(arrival)
        return ids

    def _key(self, event: Event) -> str:
        """Make an event's key. A wake that is run again sends the same things again, and they must arrive once."""
        self._sent = self._sent or Counter()
        if self._sent.total() >= _MOST_FROM_A_WAKE:
            raise ConfigError(f"one wake may send at most {_MOST_FROM_A_WAKE} events")
        content = ascii((event.text, event.topic, event.data)).encode()
        digest = hashlib.blake2s(content, digest_size=8).hexdigest()
        self._sent[digest] += 1
        return f"{self._claim.wake.id} {digest} {self._sent[digest]}"

    async def _note_cap(self, turn: Turn, claimed: int, allowed: int) -> None:
        nudges.note_cap(turn, self._claim.wake, claimed, allowed)

    async def _cut(self, turn: Turn, target: HostedAgent, event: Event) -> None:
        sender, wake = self._claim.agent, self._claim.wake
        text = storable(event.text)
        turn.note(JournalKind.CHAIN_CUT, sender.name, wake.id, to=target.name, text=text[:2000])
        if event.urgency == ALARM:
            alarm = decisions.from_outside(turn, target, text, ALARM, event.topic)
            await self._between.decider.consider(turn, [alarm])
        if await kv.is_news(turn, joined(sender.name, ""), "chain cut", turn.day(sender.zone)):
            told = (
                f"A chain of agents waking each other was cut after {LONGEST_CHAIN} steps. {sender.name} was about "
                f"to tell {target.name}: {one_line(text, 200)}\nSee: reactor why {wake.id}"
            )
            await self._between.decider.consider(turn, [decisions.notice(turn, sender, told)])
