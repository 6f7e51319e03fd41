"""Checks a program's agents and recipients, and enters them in the registry."""

from collections import Counter
from dataclasses import replace
from zoneinfo import ZoneInfo

from reactor import values
from reactor.agents.agent import DEFAULT_POLICY, Agent, Recipient
from reactor.agents.registry import HostedAgent, HostedRecipient, uniquely_named
from reactor.agents.trigger import Trigger
from reactor.attention import routing
from reactor.errors import ConfigError
from reactor.runtime.resources import Resources
from reactor.sinks.options import same_sink
from reactor.triggers import Calendar, Stream
from reactor.triggers.calendar.entries import Entry


def enrol_recipient(resources: Resources, recipient: Recipient, *, declared: bool = True) -> HostedRecipient:
    registry = resources.registry
    if declared and recipient.name in registry.recipients:
        raise ConfigError(f"two recipients are named {recipient.name!r}")
    names = (str(getattr(sink, "name", None) or type(sink).__name__.lower()) for sink in recipient.sinks)
    sinks = uniquely_named(zip(names, recipient.sinks, strict=True))
    policy = recipient.policy
    if (least := routing.check_sinks(sinks, policy)) > (policy.min_urgency or 1):  # or it would go nowhere
        policy = replace(policy, min_urgency=least)
    zone = values.zone(recipient.tz or resources.home)
    hosted = HostedRecipient(recipient.name, zone, policy, sinks, recipient, declared)
    if recipient.name in registry.recipients:
        resources.inbound.remove(recipient.name)
    resources.inbound.add(hosted)
    registry.recipients[recipient.name] = hosted
    return hosted


def enrol_agent(resources: Resources, agent: Agent) -> tuple[HostedAgent, list[HostedRecipient]]:
    """Enrol an agent. Also returns its recipient, if that is new."""
    registry = resources.registry
    if not isinstance(agent, Agent):
        raise ConfigError(f"a reactor takes Agent objects, one argument each, not {agent!r}")
    if agent.name in registry.agents:
        raise ConfigError(f"two agents are named {agent.name!r}")
    triggers, wanted, new = _triggers_of(agent), agent.recipient, []
    if isinstance(wanted, Recipient) and _is_new(resources, wanted):
        new.append(enrol_recipient(resources, wanted, declared=False))
    recipient = registry.recipient(wanted if isinstance(wanted, str) else wanted.name)
    registry.add_agent(hosted := HostedAgent(agent.name, agent, recipient, triggers))
    resources.guarded.read_only.update(each.instructions for each in triggers.values() if each.instructions)
    return hosted, new


def _is_new(resources: Resources, wanted: Recipient) -> bool:
    """Whether an agent's recipient is yet to be enrolled. It may replace only one that nothing else needs."""
    registry = resources.registry
    if not (known := registry.recipients.get(wanted.name)):
        return True
    if not (part := _difference(wanted, known, resources.home)):
        return False
    if known.declared or any(agent.recipient is known for agent in registry.agents.values()):
        raise ConfigError(
            f"two recipients are named {wanted.name!r}, and they differ in {part}. Give all of a person's "
            f"agents the same Recipient object, or only its name: recipient={wanted.name!r}."
        )
    return True


def _difference(wanted: Recipient, known: HostedRecipient, home: ZoneInfo) -> str | None:
    """Name a setting that `wanted` gives, and in which it differs."""
    sinks = known.config.sinks
    if wanted.sinks and not (len(wanted.sinks) == len(sinks) and all(map(same_sink, wanted.sinks, sinks))):
        return "their sinks"
    if wanted.tz not in (None, known.config.tz or home.key):
        return "their zone"
    return None if wanted.policy is DEFAULT_POLICY or wanted.policy == known.config.policy else "their policy"


def _triggers_of(agent: Agent) -> dict[str, Trigger]:
    entries = [trigger for trigger in agent.triggers if isinstance(trigger, Entry)]
    others = [trigger for trigger in agent.triggers if not isinstance(trigger, Entry)]
    triggers = [each if isinstance(each, Trigger) else Stream(each) for each in others]  # type: ignore[arg-type]
    if entries:
        triggers.append(Calendar(entries))
    declared = Counter(name for each in triggers if isinstance(each, Calendar) for name in each.entries)
    for name, times in declared.items():
        if times > 1:
            raise ConfigError(f"the agent {agent.name!r} has two schedules named {name!r}")
    return uniquely_named((trigger.name, trigger) for trigger in triggers)
