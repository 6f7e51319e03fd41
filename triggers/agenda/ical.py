"""Reads the appointments in an iCalendar text. Each series is read by itself, so a broken one hides no other."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from reactor.errors import ConfigError, ReactorError
from reactor.system import http
from reactor.text import one_line
from reactor.triggers.agenda import owner
from reactor.triggers.poll import plain_text
from reactor.triggers.poll.poller import fingerprint

_MOST_APPOINTMENTS = 2000
_MOST_WARNINGS = 5
_STEPS_A_DAY = {"HOURLY": 24, "MINUTELY": 1440, "SECONDLY": 86400}
_MOST_A_DAY, _MOST_STEPS = 150, 300_000
_RECENT = timedelta(days=90)
"""Single entries older than this are not parsed. The recent ones help to tell whose calendar it is."""
_LINKS = ("X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL", "CONFERENCE")
_CANCELLED = re.compile(
    r"(?i)(cancell?ed|declined|abgesagt|annulé|annullat[oa]|cancelad[oa]|geannuleerd"
    r"|anulowan[eo]|отменено|已取消) ?[:：]"
)


class Appointment(msgspec.Struct, frozen=True, omit_defaults=True):
    """One occurrence of an entry."""

    uid: str
    title: str
    start: float
    end: float
    all_day: bool = False
    accepted: bool = True
    place: str = ""
    link: str = ""
    notes: str = ""


@dataclass(frozen=True, slots=True)
class Calendar:
    appointments: list[Appointment]
    warnings: list[str]
    left_out: list[str]
    """Those of the warnings that name an entry which cannot be read."""


def read(data: bytes, charset: str | None, start: datetime, end: datetime, me: owner.Hints) -> Calendar:
    """Return what takes place between two times. Dates and times with no zone are in that of the first."""
    text = _unfolded(data, charset)
    series, usual_zone = _series(_with_own_zones(text), start - _RECENT), _property(text, "X-WR-TIMEZONE")
    entries = [entry for each in series.entries.values() for entry in each]
    mine, is_sure = owner.addresses(me, _property(text, "X-WR-CALNAME"), entries)
    found, left_out, remarks = [], series.left_out, series.remarks
    if not is_sure:
        remarks.append("it is unclear which guest of its meetings you are. Set me to your address")
    if "\ufffd" in text:
        remarks.append("some letters are lost, since it is not saved as UTF-8")
    for uid, own in series.entries.items():
        try:
            occurrences = _occurrences(own, usual_zone, start, end)
            found += [each for entry in occurrences if (each := _appointment(uid, entry, start.tzinfo, mine))]
        except Exception:
            left_out.append(f"{_title(own[0])!r} is left out, since its times or repeats cannot be read")
    found = sorted(
        (each for each in found if each.end >= start.timestamp()), key=lambda each: (each.start, each.title)
    )
    if len(found) > _MOST_APPOINTMENTS:
        remarks.append(f"only its first {_MOST_APPOINTMENTS:,} appointments are read")
    remarks = list(dict.fromkeys(left_out + remarks))
    more = [f"…and {len(remarks) - _MOST_WARNINGS} more of the kind"] if len(remarks) > _MOST_WARNINGS else []
    return Calendar(found[:_MOST_APPOINTMENTS], remarks[:_MOST_WARNINGS] + more, left_out[:_MOST_WARNINGS])


def _unfolded(data: bytes, charset: str | None) -> str:
    """Join folded lines, before decoding, since a fold may lie within a letter."""
    text = plain_text.decoded(re.sub(rb"\r?\n[ \t]", b"", data), charset)
    text = re.sub(r"[ \t]*(?:\r\n|\r|\n)", "\n", re.sub(r"\r?\n[ \t]", "", re.sub(r"[ \t]{200,}", " ", text)))
    if not re.search(r"(?im)^BEGIN:VCALENDAR$", text):
        raise ConfigError(
            "it gives no iCalendar, but perhaps a login page. Check that this is the address or file "
            "of one calendar, often ending in .ics, and whether it needs username and password_env"
        )
    if not re.search(r"(?im)^END:VCALENDAR$", text):
        raise ReactorError("the calendar is cut off before its end")
    return text


def _blocks(text: str, name: str) -> Iterator[str]:
    """Give each component of a kind. One that lacks its END line ends where the next begins."""
    for rest in re.split(rf"(?im)^BEGIN:{name}\n", text)[1:]:
        lines = re.split(rf"(?im)^END:(?:{name}|VCALENDAR)$", rest, maxsplit=1)[0]
        yield f"BEGIN:{name}\n{lines}END:{name}\n"


def _property(block: str, name: str) -> str:
    found = re.search(rf"(?im)^{name}(?:;[^:\n]*)?:(.*)", block)
    return found[1] if found else ""


def _with_own_zones(text: str) -> str:
    """Register the zones that only this text defines, each under a name made from its rules.

    icalendar keeps such zones by name for the whole process, and Outlook calls many "Customized Time Zone".
    """
    from icalendar import Calendar as Parsed
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    for block in _blocks(text, "VTIMEZONE"):
        written = _property(block, "TZID")
        name, own = written.replace("\\", "").strip('"'), f"zone-{fingerprint(block)}"
        if name and name not in WINDOWS_TO_OLSON and not _is_zone(name):
            with suppress(Exception):  # its entries then count as being in an unknown zone
                Parsed.from_ical(f"BEGIN:VCALENDAR\n{block.replace(written, own)}END:VCALENDAR\n")
                spellings = f"{re.escape(name)}|{re.escape(written)}"
                text = re.sub(rf';TZID="?(?:{spellings})"?(?=[:;])', f";TZID={own}", text)
    return text


def _is_zone(name: str) -> bool:
    with suppress(KeyError, ValueError, OSError):
        return bool(ZoneInfo(name))
    return False


@dataclass(frozen=True, slots=True)
class _Series:
    entries: dict[str, list[Any]]
    """By UID: an entry, and the changes to single occurrences of it."""
    left_out: list[str]
    remarks: list[str]


def _series(text: str, since: datetime) -> _Series:
    from icalendar import Event

    found = _Series({}, [], [])
    for block in _blocks(text, "VEVENT"):
        if _is_long_over(block, since):
            continue
        try:
            entry: Any = Event.from_ical(_mended(block))
            start = entry["DTSTART"].dt
        except Exception:
            title = one_line(_property(block, "SUMMARY"), 80) or "an entry"
            found.left_out.append(f"{title!r} is left out, since it has no start that can be read")
            continue
        if isinstance(start, datetime) and not start.tzinfo and (zone := entry["DTSTART"].params.get("TZID")):
            found.remarks.append(
                f"the time zone {one_line(str(zone), 80)!r} is unknown, so it is read as yours"
            )
        entry["UID"] = uid = str(entry.get("UID") or fingerprint(_title(entry), str(start)))
        found.entries.setdefault(uid, []).append(entry)
    return found


def _mended(block: str) -> str:
    """Mend two slips that real programs make: a time or rule with no value, and spaces within a rule."""
    block = re.sub(r"(?im)^(?:RRULE|EXDATE|RDATE|DTEND|DURATION)(?:;[^:\n]*)?:\n", "", block)
    return re.sub(r"(?im)^RRULE:.*", lambda rule: rule[0].replace(" ", ""), block)


def _is_long_over(block: str, since: datetime) -> bool:
    """Tell cheaply that an entry is of no use. Parsing years of them at each look would take many seconds."""
    if re.search(r"(?im)^(RRULE|RDATE|DURATION)[:;]|THISANDFUTURE", block):
        return False
    days = re.findall(r"(?im)^(?:DTSTART|DTEND|RECURRENCE-ID)\b.*:(\d{8})", block)
    return bool(days) and max(days) < f"{since:%Y%m%d}"


def _occurrences(entries: list[Any], usual_zone: str, start: datetime, end: datetime) -> list[Any]:
    import icalendar
    import recurring_ical_events

    calendar = icalendar.Calendar()
    if _is_zone(usual_zone):
        calendar["X-WR-TIMEZONE"] = usual_zone
    for entry in entries:
        rules = entry.get("RRULE", [])
        for rule in rules if isinstance(rules, list) else [rules]:
            _check_rule(rule, years=end.year - entry["DTSTART"].dt.year + 1)
        calendar.add_component(entry)
    # A day more at each end, for dates and times that have no zone.
    day = timedelta(days=1)
    return list(recurring_ical_events.of(calendar).between(start - day, end + day))


def _check_rule(rule: Any, years: int) -> None:
    """Refuse a rule that would take too long to work out, or for ever. Anyone can send an invitation."""
    interval = rule.get("INTERVAL", [1])[0]
    a_day = max(1, _STEPS_A_DAY.get(rule["FREQ"][0].upper(), 1) / interval)
    a_day *= math.prod(len(rule.get(part, [0])) for part in ("BYHOUR", "BYMINUTE", "BYSECOND"))
    if interval < 1 or a_day > _MOST_A_DAY or a_day * years * 365 > _MOST_STEPS:
        raise ValueError("it repeats too often")


def _appointment(uid: str, entry: Any, zone: tzinfo | None, mine: set[str]) -> Appointment | None:
    """Make the appointment of an occurrence, unless it is cancelled or declined."""
    answer, title = owner.answer(entry, mine), _title(entry)
    # Outlook keeps a cancelled meeting, and only changes its title.
    if answer == "declined" or _text(entry, "STATUS").upper() == "CANCELLED" or _CANCELLED.match(title):
        return None
    start, end = entry["DTSTART"].dt, entry["DTEND"].dt
    if isinstance(start, datetime) and _text(entry, "X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE":
        start, end = start.date(), end.date()
    all_day = not isinstance(start, datetime)
    if all_day:
        end = max(end, start + timedelta(days=1))
    return Appointment(
        uid=one_line(uid, 200),
        title=title,
        start=_moment(start, zone),
        end=_moment(end, zone),
        all_day=all_day,
        accepted=answer == "accepted",
        place=one_line(_text(entry, "LOCATION"), 300),
        link=next((link for name in _LINKS if http.is_address(link := _text(entry, name))), "")[:1000],
        notes=one_line(_text(entry, "DESCRIPTION"), 300),
    )


def _moment(value: date, zone: tzinfo | None) -> float:
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()


def _text(entry: Any, name: str) -> str:
    value = entry.get(name, "")
    return str(value[0] if isinstance(value, list) else value).strip()


def _title(entry: Any) -> str:
    return one_line(_text(entry, "SUMMARY"), 200) or "(no title)"
