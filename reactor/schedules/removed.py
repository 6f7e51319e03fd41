"""Remembers the schedules that a person has removed, so that the agent cannot make them again."""

from datetime import datetime

from reactor.attention.matters import gist
from reactor.attention.rewording import rewording
from reactor.errors import ConfigError
from reactor.kernel import Turn, kv
from reactor.model.ids import joined
from reactor.schedules.spec import Spec, read_spec
from reactor.store.people import is_one_person
from reactor.store.rows import ScheduleRow

_MOST_REMEMBERED = 100
_LONGEST_TEXT = 1000
_ONE_OFF_IS_OVER = 7 * 86400
"""So long after its time, the same words are another occasion."""


async def remember(turn: Turn, row: ScheduleRow) -> None:
    spec, known = read_spec(row.spec), await kv.recall(turn, _owner(row.agent))
    until = max(spec.at, turn.now) + _ONE_OFF_IS_OVER if spec.kind == "at" else None
    oldest = sorted(known, key=lambda name: known[name]["at"], reverse=True)[_MOST_REMEMBERED - 1 :]
    record = {"at": turn.now, "until": until, "text": spec.text[:_LONGEST_TEXT]}
    kv.remember(turn, _owner(row.agent), dict.fromkeys(oldest) | {row.name: record})


async def check_not_removed(turn: Turn, agent: str, name: str, spec: Spec) -> None:
    """Refuse a schedule that has a removed one's text in these or nearly these words, or a recurring one's name."""
    text = spec.text[:_LONGEST_TEXT]
    for old_name, old in (await kv.recall(turn, _owner(agent))).items():
        # A one-off often has a name such as "reminder", which says nothing.
        same_name = old["until"] is None and gist(old_name) == gist(name)
        alike = same_name or gist(old["text"]) == gist(text) or rewording(old["text"], text)
        if alike and (old["until"] is None or turn.now < old["until"]):
            how = " with `reactor schedule add`" if await is_one_person(turn.tx) else ""
            raise ConfigError(
                f"the person removed {old_name!r} on {datetime.fromtimestamp(old['at'], spec.zone):%Y-%m-%d}, so do "
                f"not make that job again. If they want it back, they can add it{how}."
            )


def _owner(agent: str) -> str:
    return joined(agent, "", "removed")
