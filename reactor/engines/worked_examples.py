"""Worked examples of a decision, as earlier turns of the conversation. A small model follows these better than rules.

They are in no set that is scored. Each finding keeps to the words that were seen, so that none is made up.
"""

import json
from typing import NamedTuple

from reactor.model.records import Wake
from reactor.waking.prompt import ON_EVENTS, fenced, titled


class _Example(NamedTuple):
    task: str
    seen: str
    finding: str
    verdict: str
    never: str = ""


_EXAMPLES = (
    _Example(
        "Storage (every hour)\nWarn me when the NAS fills up.",
        "volume1: 38% used\nvolume2: 61% used",
        "Nothing unusual.",
        "fine",
    ),
    _Example(
        "Did the database dump work?",
        "dump started\nerror: permission denied\nno file written",
        "Permission denied, no file written.",
        "problem",
    ),
    _Example(
        "Read my messages.",
        "From: Sports Outlet. Subject: ACT NOW, boots at half price",
        "Only an advert.",
        "fine",
        never="Adverts.",
    ),
    _Example(
        "Every morning (7:00)\nKeep an eye on my lessons.",
        "guitar: Monday as usual\npiano: changed to Wednesday 17:30",
        "Piano: changed to Wednesday 17:30.",
        "problem",
    ),
    _Example(
        "Is the heating working?",
        "kitchen 20 C\nliving room 3 C and falling, pipes freezing",
        "Living room 3 C and falling, pipes freezing.",
        "emergency",
    ),
    _Example(
        "Trips (Fridays, 18:00)\nTell me if the ferry costs under 80.",
        "now 91, last week 95",
        "Nothing unusual.",
        "fine",
    ),
    _Example(
        "Read my messages.",
        "From: the coach. Subject: Tell me by tomorrow if you play on Saturday",
        "The coach: tell me by tomorrow if you play on Saturday.",
        "problem",
        never="Adverts.",
    ),
)
_OF_EVENTS = (
    _Example(ON_EVENTS, "[Mon 08:10, printer] Job 31 printed", "Nothing unusual.", "fine"),
    _Example(
        ON_EVENTS,
        "[Sat 21:02, sync] Music copied\n[Sat 21:03, sync] Photos not copied: login expired",
        "Photos not copied: login expired.",
        "problem",
    ),
)


def turns_before(wake: Wake) -> list[dict[str, str]]:
    """Choose the examples for a wake. Those of events come last, so that all wakes share one cached prefix."""
    examples = _EXAMPLES + (_OF_EVENTS if ON_EVENTS in wake.prompt else ())
    return [turn for example in examples for turn in _turns(example)]


def _turns(example: _Example) -> list[dict[str, str]]:
    sections = {
        "Task": example.task,
        "Standing rules": example.never and f"Never report:\n- {example.never}",
        "Seen": fenced(example.seen.splitlines()),
    }
    answer = json.dumps({"finding": example.finding, "verdict": example.verdict})
    return [{"role": "user", "content": titled(sections)}, {"role": "assistant", "content": answer}]
