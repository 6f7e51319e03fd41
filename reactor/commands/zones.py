"""Saying which time zone a person is in."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.commands.table import command
from reactor.errors import ConfigError
from reactor.kernel import Turn
from reactor.runtime import zones
from reactor.runtime.instance import Instance
from reactor.text import nearest, one_line

_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+]) ?(\d\d?)(?:[:.]?([0-5]\d))?")
_REGIONS = re.compile(r"(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/")
# IANA's own "EST" and "MST" have no summer time, which is seldom what a person means.
_ALSO_CALLED = {
    "America/New_York": "et, est, edt, eastern, nyc, boston, washington, miami",
    "America/Chicago": "ct, cdt, central",
    "America/Denver": "mt, mst, mdt, mountain",
    "America/Los_Angeles": "pt, pst, pdt, pacific, la, san francisco, seattle",
    "Europe/London": "uk, bst",
    "CET": "cest",
    "Asia/Kolkata": "india, delhi, new delhi, mumbai, bangalore",
    "Asia/Shanghai": "china, beijing",
    "Asia/Tokyo": "jst",
    "UTC": "utc, gmt, z",
}
_SOURCES = {"chosen": "", "configured": ", as configured", "machine": ", as on this machine"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Zone:
    """The zone that a person is in."""

    recipient: str
    name: str
    source: Literal["chosen", "configured", "machine"]
    now: datetime


def _in_words(zone: Zone, asked: Mapping[str, Any]) -> str:
    now = zone.now.astimezone(ZoneInfo(zone.name))
    name = f"UTC{now:%Z} (with no summer time)" if re.match("Etc/GMT[-+][1-9]", zone.name) else zone.name
    return f"The time zone is {name}{_SOURCES[zone.source]}. It is {now:%a %H:%M} there."


@command(says=_in_words, only_a_person="change the time zone")
async def set_zone(instance: Instance, zone: str | None, *, recipient: str | None = None) -> Zone:
    """Move a person's quiet hours, their review and every recurring schedule that named no zone.

    `zone` is an IANA name, a city or an offset. None or "auto" goes back to the configured zone, or the
    machine's. Empty text changes nothing, and only asks.
    """
    person, resources = instance.registry.recipient(recipient or DEFAULT_RECIPIENT), instance.resources
    typed = "auto" if zone is None else str(zone).strip()
    chosen = None if typed.lower() in ("", "auto") else read_zone(typed, instance.now())

    async def work(turn: Turn) -> Zone:
        place = await (
            zones.choose(turn, resources, person, chosen)
            if typed
            else zones.place_of(turn, resources, person)
        )
        return Zone(
            recipient=person.name,
            name=place.zone,
            source="chosen" if place.chosen else "configured" if place.configured else "machine",
            now=datetime.fromtimestamp(turn.now, ZoneInfo(place.zone)),
        )

    return await instance.write(work)


def read_zone(text: str, now: datetime) -> str:
    """Return the IANA name for what a person has typed, such as "tokyo" or "UTC+2"."""
    text = one_line(text, 100).strip("\"'“”. ")
    if offset := _OFFSET.fullmatch(re.sub("[−–]", "-", text.lower())):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return _at_offset(-length if offset[1] == "-" else length, text, now)
    known = _spellings()
    if not (names := known.get(_plain(text))):
        raise ConfigError(f"unknown time zone {text!r}.{_hint(text)}")
    if len({now.astimezone(ZoneInfo(name)).utcoffset() for name in names}) > 1:
        raise ConfigError(f"{text!r} may be {' or '.join(names)}. Say which.")
    return names[0]


def _at_offset(offset: timedelta, text: str, now: datetime) -> str:
    hours, rest = divmod(offset, timedelta(hours=1))
    if not rest and -12 <= hours <= 14:
        return f"Etc/GMT{-hours:+}" if hours else "UTC"  # these names count westwards
    places = (name for name in sorted(available_timezones()) if _REGIONS.match(name))
    there = [name for name in places if now.astimezone(ZoneInfo(name)).utcoffset() == offset]
    raise ConfigError(f"for {text!r}, name a place, such as {' or '.join(there[:4]) or 'Europe/Rome'}.")


def _hint(text: str) -> str:
    known = _spellings()
    if close := nearest(_plain(text), [each for each in known if len(each) > 3]):
        return f" Did you mean {known[close][0]!r}?"
    return ' Name a large city, such as "Rome", or "UTC+2".'


@cache
def _spellings() -> dict[str, list[str]]:
    """Zones by their whole name, by their city, and by what else they are called."""
    names = sorted(available_timezones() - {"localtime", "Factory"})
    cities = defaultdict(list)
    for name in filter(_REGIONS.match, names):
        cities[_plain(name.rpartition("/")[2])].append(name)
    others = {word: [name] for name, words in _ALSO_CALLED.items() for word in words.split(", ")}
    return {_plain(name): [name] for name in names} | cities | others


def _plain(text: str) -> str:
    """Drop case, accents and separators, but not the sign of "Etc/GMT-2"."""
    letters = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return " ".join(re.sub(r"[_/,]|-(?!\d)", " ", letters.casefold()).split())
