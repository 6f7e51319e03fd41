"""What tells one time that a matter is raised from the next. `attention.done` compares these."""

import re
from collections.abc import Sequence
from datetime import datetime

from reactor.agents.registry import HostedAgent
from reactor.attention.done import Occasion
from reactor.attention.matters import digest, gist, share_a_subject
from reactor.attention.rewording import rewording
from reactor.store.rows import EventRow
from reactor.store.wake import WakeRow

_REMINDER = re.compile(r"(?im)^(?!.*\b(?:if|when|unless|whether|until|any\w*)\b).*\bremind me to\b(.*)")


def occasion_of(agent: HostedAgent, wake: WakeRow, events: Sequence[EventRow], text: str) -> Occasion | None:
    """Return the occasion of a nudge, if its matter is a sender's or a task's own. An engine may tell of anything."""
    last = events[-1]
    if wake.schedule:
        day = datetime.fromtimestamp(wake.slot or wake.created_at, agent.zone).date()
        if not agent.engine_of(wake) or _asks_for(last.text, text):
            return Occasion(key=f"{day}")
        return Occasion(key=f"week {day.isocalendar().week}") if wake.options.rare else None
    if not (wake.topic or all(event.text in text for event in events)):
        return None
    own_key = last.key if last.cause is None else None  # what an agent sends always has one
    return Occasion(key=digest(own_key) if own_key else "", words=digest(last.text))


def _asks_for(task: str, text: str) -> bool:
    """Whether a task is to say this each time, as "Take your pill" or "Remind me to take my pill" is."""
    if gist(text) == gist(task) or rewording(task, text):
        return True
    return any(share_a_subject(wanted, text) for wanted in _REMINDER.findall(task))
