"""Finds the messages that are new, also after the server has numbered a folder afresh."""

from datetime import UTC, date, datetime
from statistics import median

import msgspec

from reactor.triggers.mail.connection import Connection, Folder
from reactor.triggers.mail.message import Header

_REMEMBERED = 1000
_AT_ONCE = 5000
_DAY = 86400


class Place(msgspec.Struct):
    """The cursor of a folder."""

    validity: int
    last_uid: int
    known: dict[str, int]
    """The marks of the latest messages, each with its time."""

    @property
    def floor(self) -> float:
        """Where `known` cannot hold the whole folder, the time before which no message is new."""
        return median(self.known.values()) if len(self.known) >= _REMEMBERED else 0


def find(connection: Connection, folder: Folder, place: Place | None) -> tuple[list[Header], Place]:
    """Return what has come since that place, and the new place. With none, nothing is new."""
    if place is None:
        uids = connection.newest(folder, _REMEMBERED)
        return [], Place(folder.validity, max(uids, default=0), _with({}, connection.headers(uids)))
    return (
        _since(connection, place)
        if place.validity == folder.validity
        else _renumbered(connection, folder, place)
    )


def _since(connection: Connection, place: Place) -> tuple[list[Header], Place]:
    """Go by the numbers. A message that is known, or arrived long ago, has only been moved here."""
    uids = connection.after(place.last_uid)[:_AT_ONCE]
    headers, floor, known, new = connection.headers(uids), place.floor, set(place.known), []
    for each in headers:
        is_old = each.arrived is not None and each.arrived.timestamp() < floor
        if not (is_old or (each.has_id and each.mark in known)):
            new.append(each)
            known.add(each.mark)
    return new, Place(place.validity, max(uids, default=place.last_uid), _with(place.known, headers))


def _renumbered(connection: Connection, folder: Folder, place: Place) -> tuple[list[Header], Place]:
    """Go by the marks and times, since the numbers say nothing any more."""
    last_uid, floor = max(connection.newest(folder, 1), default=0), place.floor
    headers = connection.headers([uid for uid in connection.since(_day_before(floor)) if uid <= last_uid])
    new = [each for each in headers if each.mark not in place.known and each.time >= floor]
    return new, Place(folder.validity, last_uid, _with(place.known, new))


def _with(known: dict[str, int], headers: list[Header]) -> dict[str, int]:
    together = known | {each.mark: int(each.time) for each in headers}
    return dict(list(together.items())[-_REMEMBERED:])


def _day_before(time: float) -> date | None:
    """A server searches by days in a zone of its own, so a search starts a day early."""
    return datetime.fromtimestamp(time - _DAY, UTC).date() if time else None
