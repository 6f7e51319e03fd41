"""Worked examples of a decision, as earlier turns of the conversation. A small model follows these better than rules.

They are in no set that is scored. Each finding keeps to the words that were seen, so that none is made up.
"""

import json
from typing import NamedTuple

from reactor.waking.prompt import fenced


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


def _turns(example: _Example) -> list[dict[str, str]]:
    rules = f"# Standing rules\nNever report:\n- {example.never}\n\n" if example.never else ""
    asked = f"# Task\n{example.task}\n\n{rules}# Seen\n{fenced(example.seen.splitlines())}"
    answer = json.dumps({"finding": example.finding, "verdict": example.verdict})
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]


TURNS = [turn for example in _EXAMPLES for turn in _turns(example)]
