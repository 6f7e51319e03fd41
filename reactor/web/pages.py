"""Gathers what each page shows. Every list has a bound."""

import math
from collections.abc import Mapping
from datetime import date, timedelta
from functools import partial
from typing import Any

from reactor import values
from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.attention.state import attention_of
from reactor.commands import attention, safety
from reactor.errors import ConfigError
from reactor.learning import ratings
from reactor.model.policy import quiet_hours_for
from reactor.model.quiet_hours import QuietHours
from reactor.reports import week
from reactor.reports.status import Status, read_status
from reactor.reports.story import read_story
from reactor.runtime.instance import Instance
from reactor.safety import switches
from reactor.schedules import manage
from reactor.store.protocol import Transaction

_AGENTS, _FEW_SCHEDULES, _SCHEDULES, _REQUESTS, _SENT, _RECIPIENTS = 25, 20, 100, 20, 30, 50


class Visit:
    """One request for a page, about one recipient. Each public method is a page, and has a template."""

    def __init__(self, instance: Instance, query: Mapping[str, str]) -> None:
        registry = instance.registry
        first = next(iter(registry.agents.values()), None)
        usual = first.recipient.name if first else DEFAULT_RECIPIENT
        self._instance, self._read, self._query = instance, instance.read, query
        self._person = registry.recipient(query.get("recipient") or usual)
        self._agents = instance.agents_of(self._person)
        self._names = sorted(each.name for each in self._agents)
        self._now = instance.now().astimezone(self._person.zone)

    async def frame(self) -> dict[str, Any]:
        """Gather what every page has."""
        theirs, people = set(self._names), self._instance.registry.recipients
        asked = await safety.approvals_of(self._instance, self._names)
        return {
            "now": self._now,
            "person": self._person,
            "recipients": list(people)[:_RECIPIENTS],
            "recipient_count": len(people),
            "agent_count": len(theirs),
            "approvals": asked[:_REQUESTS],
            "approval_count": len(asked),
        }

    async def week(self) -> dict[str, Any]:
        person, quiet = self._person, self._quiet_hours()
        days = [self._now.date() - timedelta(days=ago) for ago in reversed(range(7))]

        async def hours(day: date, tx: Transaction) -> list[week.Hour]:
            return await week.read_hours(tx, person.name, day, person.zone, quiet)

        state = await self._read(lambda tx: attention_of(tx, person.name))
        snoozed = values.moment(state.snoozed_until, person.zone)
        return {
            "days": days,
            "hours": [await self._read(partial(hours, day)) for day in days],
            "reports": await self._read(lambda tx: week.read_days(tx, person.name, days)),
            "status": await self._status(self._names[:_AGENTS]),
            "sent_today": state.sent_today(self._now.timestamp(), person.zone),
            "snoozed": snoozed if snoozed and snoozed > self._now else None,
            "quiet": quiet,
            "kinds": week.KINDS,
            "most_an_hour": week.MOST_AN_HOUR,
        }

    async def day(self) -> dict[str, Any]:
        query, name, zone = self._query, self._person.name, self._person.zone
        try:
            day = date.fromisoformat(query.get("date") or self._now.date().isoformat())
            before = (float(query["at"]), query["before"]) if "before" in query else None
            if not 1970 < day.year < 9999 or (before and not math.isfinite(before[0])):
                raise ValueError
        except (ValueError, KeyError):
            raise ConfigError("that is not a day; give one such as date=2027-01-04") from None
        wakes, earlier = await self._read(lambda tx: week.read_wakes(tx, name, day, zone, before))
        return {"day": day, "wakes": wakes, "earlier": earlier}

    async def agents(self) -> dict[str, Any]:
        """Gather a page of agents with their first schedules or, given `agent`, a page of that one's schedules."""
        one, find = self._query.get("agent"), self._query.get("find", "")
        number = self._query.get("page", "1")
        page = values.whole(int(number[:9]) if number.isdecimal() else 0, "page", 1, 100_000)
        found = [name for name in self._names if find.casefold() in name.casefold()]
        if one:
            names, most = [self._instance.registry.agent(one).name], _SCHEDULES
        else:
            names, most = found[(page - 1) * _AGENTS : page * _AGENTS], _FEW_SCHEDULES

        async def schedules(tx: Transaction) -> dict[str, list[manage.Schedule]]:
            skipped = (page - 1) * most if one else 0
            return {name: await manage.page_of(tx, name, most + 1, skipped) for name in names}

        rows = await self._read(schedules)
        return {
            "status": await self._status(names),
            "schedules": {name: rows[name][:most] for name in names},
            "cut": {name for name in names if len(rows[name]) > most},
            "all_off": bool(await self._read(lambda tx: switches.off_among(tx, [switches.EVERYTHING]))),
            "more": len(rows[one]) > most if one else len(found) > page * _AGENTS,
            "searchable": len(self._names) > _AGENTS,
            "one": one,
            "find": find,
            "number": page,
        }

    async def review(self) -> dict[str, Any]:
        person, start = self._person, (self._now - timedelta(days=7)).timestamp()
        review = await attention.review(self._instance, recipient=person.name)
        return {
            "review": review,
            "verdicts": await self._verdicts([item.id for item in review.items]),
            "sent": await self._read(lambda tx: ratings.lately_sent(tx, person, start, _SENT)),
        }

    async def why(self) -> dict[str, Any]:
        story = await self._read(lambda tx: read_story(tx, self._query.get("id"), self._person.zone))
        ids = [nudge.id for nudge in story.nudges]
        raters = await self._read(lambda tx: ratings.raters_of(tx, ids))
        return {"story": story, "verdicts": await self._verdicts(ids), "raters": raters}

    async def _verdicts(self, ids: list[str]) -> dict[str, str]:
        return await self._read(lambda tx: ratings.verdicts_of(tx, ids))

    async def _status(self, names: list[str]) -> Status:
        return await self._read(lambda tx: read_status(tx, self._now, names, self._instance.budgets()))

    def _quiet_hours(self) -> QuietHours | None:
        """Return the quiet hours of the person's HEARTBEAT.md files if all agree, else the policy's."""
        own = {each.quiet_hours for each in self._agents}
        return quiet_hours_for(self._person.policy, own.pop() if len(own) == 1 else None)
