"""Decides which appointments are due, and remembers them. No I/O."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import msgspec

from reactor.model.records import Event
from reactor.model.when import MORNING
from reactor.triggers.agenda import wording
from reactor.triggers.agenda.ical import Appointment
from reactor.triggers.poll.poller import fingerprint

DAY = 86400
_MOST_A_DAY = 30
"""Others can write to a calendar, so only this many reminders in 24 hours pass the levers."""
_OF_USE_FOR = 3600


class State(msgspec.Struct):
    """The cursor of an agenda."""

    read_at: float
    """When the calendar was last read. What had begun by then is told, or is no news."""
    appointments: list[Appointment] = []
    """As last read, so that reminders go on while the calendar cannot be reached."""
    told: dict[str, float] = {}
    """The marks of appointments, each with its start."""
    reminded_at: list[float] = []


@dataclass(slots=True)
class Due:
    reminders: list[Event] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    next_at: float | None = None


def take(state: State, before: float, now: datetime, after_quiet_hours: Callable[[float], float]) -> Due:
    """Return what is due among the state's appointments, and note it there as told."""
    due, moment = Due(), now.timestamp()
    state.reminded_at = [at for at in state.reminded_at if 0 <= moment - at < DAY]
    for each in state.appointments:
        # By its title too, since some calendars make up new ids at each download, or list an entry twice.
        marks = (
            fingerprint(each.uid, each.start),
            fingerprint(each.title, each.place, each.start, each.accepted),
        )
        begins, at = each.start, each.start - before
        if each.all_day:  # midnight is no time to be told of it
            begins = after_quiet_hours(_morning(each, 0, now))
            at = after_quiet_hours(_morning(each, int(before // DAY), now))
        if begins <= state.read_at or any(mark in state.told for mark in marks):
            continue
        if at > moment:
            due.next_at = min(due.next_at or at, at)
            continue
        state.told |= dict.fromkeys(marks, each.start)
        can_wait = each.all_day and after_quiet_hours(moment) > moment
        is_over = _end_of_use(each) <= moment
        passes = each.accepted and not (can_wait or is_over) and len(state.reminded_at) < _MOST_A_DAY
        (due.reminders if passes else due.events).append(_event(each, marks[0], now))
    if due.reminders:
        state.reminded_at.append(moment)
    state.told = {mark: start for mark, start in state.told.items() if start > state.read_at - 2 * DAY}
    return due


def _morning(appointment: Appointment, days_before: int, now: datetime) -> float:
    midnight = datetime.fromtimestamp(appointment.start, now.tzinfo)
    return (midnight - timedelta(days=days_before) + MORNING).timestamp()


def _end_of_use(appointment: Appointment) -> float:
    return appointment.end if appointment.end > appointment.start else appointment.start + _OF_USE_FOR


def _event(appointment: Appointment, key: str, now: datetime) -> Event:
    """Make an appointment's event. One that is over has expired, and so goes to the review with no model call."""
    start, end = (datetime.fromtimestamp(each, now.tzinfo) for each in (appointment.start, appointment.end))
    data = {"title": appointment.title, "start": start.isoformat(), "end": end.isoformat()}
    more = {"place": appointment.place, "notes": appointment.notes, "all_day": appointment.all_day}
    return Event(
        wording.reminder(appointment, now),
        key=key,
        data=data | {name: value for name, value in more.items() if value},
        expires_at=datetime.fromtimestamp(_end_of_use(appointment), now.tzinfo),
    )
