"""An engine with no model: one plain function for each task in HEARTBEAT.md.

It keeps no memory of what it has said. Not saying it twice, or at night, is the reactor's job.
"""

import shutil
from datetime import date, timedelta
from pathlib import Path

from reactor import EngineError, Reply, Wake

HERE = Path(__file__).parent
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


async def think(wake: Wake) -> Reply | str | None:
    if wake.name == "files":
        return await inbox(wake)
    if wake.slot is None:  # from the threshold or `reactor emit`: pass it on as it is
        return "\n".join(event.text for event in wake.events)
    if wake.name not in CHECKS:
        raise EngineError(f"checks.py has no check for {wake.name!r}; add one, or swap in a model")
    return CHECKS[wake.name](wake)


async def inbox(wake: Wake) -> Reply | None:
    """An empty file is a scan or download that failed, and worth a word. The rest is the archive's business."""
    added = [event.data for event in wake.events if event.data["change"] == "added"]
    if arrived := [Path(file["path"]).name for file in added if file["size"]]:
        await wake.publish("inbox.arrived", f"New in the inbox: {', '.join(arrived[:20])}", urgency=2)
    empty = [Path(file["path"]).name for file in added if not file["size"]]
    return Reply(f"Arrived empty: {', '.join(empty[:20])}", urgency=3) if empty else None


def disk(wake: Wake) -> Reply | None:
    free = shutil.disk_usage(HERE).free / 1e9
    if free >= 1:
        return None
    # The topic makes this one matter, however the figure moves.
    return Reply(f"Only {free:.2f} GB of disk space is free.", urgency=4, topic="disk")


def agenda(wake: Wake) -> Reply | None:
    lines = (HERE / "agenda.txt").read_text(encoding="utf-8-sig").splitlines()
    entries = [line.split(maxsplit=1) for line in lines if line.strip() and not line.lstrip().startswith("#")]
    plans = [entry[-1].strip() for entry in entries if falls_on(entry[0], wake.now.date())]
    if not plans:
        return None
    midnight = wake.now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    return Reply(f"For {wake.now:%A %d %B}: {'; '.join(plans)}", urgency=4, expires_at=midnight)


def falls_on(when: str, day: date) -> bool:
    when = when.lower().rstrip(":")
    if when == "daily" or when in WEEKDAYS:
        return when in ("daily", WEEKDAYS[day.weekday()])
    try:
        return date.fromisoformat(when) == day
    except ValueError:
        raise EngineError(f'agenda.txt: {when!r} is not "daily", a weekday or a date (2027-03-31)') from None


CHECKS = {"disk": disk, "agenda": agenda}
