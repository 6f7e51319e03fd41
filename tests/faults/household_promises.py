"""Holds three promises against a household's record. It never looks into the store."""

from collections import defaultdict
from datetime import timedelta
from itertools import pairwise

from tests.faults.household import DIARY, tags
from tests.support import DAY, HOUR, MINUTE, SECOND

SINKS = {"default": ("phone", "mail"), "lodger": ("lodger",)}


def broken_promises(record):
    seen = Seen(record)
    return [*an_alarm_arrives(seen), *it_keeps_watching(seen), *nothing_goes_unseen(seen)]


class Seen:
    def __init__(self, record):
        self.record, self.told, self.read = record, defaultdict(list), defaultdict(list)
        for time, sink, message in record.received:
            for tag in tags(message.text):
                self.told[tag].append((time, sink, message))
        for time, found in record.read:
            for tag in found:
                self.read[tag].append(time)

    def sent(self, *kinds):
        return [each for each in self.record.sent if each.kind in kinds]

    def stretches(self, holds):
        """The longest spans of time in which the reactor runs, has its store, and the faults pass a test."""
        spans = []
        for (start, faults), (end, _) in pairwise(self.record.states):
            if not {"reactor", "store"} & faults.keys() and holds(faults):
                start = spans.pop()[0] if spans and spans[-1][1] == start else start
                spans.append((start, end))
        return spans

    def deadline(self, since, length, holds):
        """The end of the first span of that length, from `since` on, in which the faults pass a test."""
        starts = (
            max(start, since) for start, end in self.stretches(holds) if max(start, since) + length <= end
        )
        return next(starts, self.record.states[-1][0]) + length

    def within(self, since, length, to):
        """The deadline for a message: so long after one of the recipient's sinks works."""
        return min(
            self.deadline(since, length, lambda f, s=sink: f.get(s) in (None, "choosy")) for sink in SINKS[to]
        )

    def messages(self, kind, words, start, end):
        found = [(time, m) for time, sink, m in self.record.received if sink != "lodger" and m.kind == kind]
        return {m.id for time, m in found if words in m.text and start <= m.at <= end}

    def first(self, tag, *, reading=False):
        times = [time for time, _, message in self.told[tag] if message.kind != "review"]
        return min([*times, *(self.read[tag] if reading else ())], default=None)


def an_alarm_arrives(seen):
    alarms = seen.sent("alarm")
    for alarm in alarms:
        # An engine may take a minute first, and a storm five.
        slow = any(
            start <= alarm.at <= end for start, end in seen.stretches(lambda f: f.get("engine") == "slow")
        )
        began = seen.deadline(alarm.at, timedelta(0), lambda faults: True)
        near = [
            each for each in alarms if each.to == alarm.to and -20 * MINUTE <= each.at - alarm.at <= MINUTE
        ]
        wait = MINUTE * slow + 5 * MINUTE * (len(near) > 3)
        ready = seen.deadline(began, wait, lambda faults: True)
        arrived = seen.first(alarm.tag)
        if not arrived or arrived > seen.within(ready, MINUTE + 3 * SECOND, alarm.to):
            yield f"alarm {'late' if arrived else 'lost'}: {alarm}, arrived {arrived}"
    for each in seen.record.sent:
        if any(sink not in SINKS[each.to] for _, sink, _ in seen.told[each.tag]):
            yield f"told to someone else: {each}"
    for topic in ("house", "site"):
        story = [each for each in seen.sent("alarm", "all-clear") if each.topic == topic]
        for each, following in pairwise([*story, None]):
            # One that a new alarm follows before the morning is no longer true by then.
            stands = following is None or following.at - each.at > 3 * DAY
            if each.kind == "all-clear" and stands and not seen.first(each.tag):
                yield f"end of an alarm not told: {each}"


def it_keeps_watching(seen):
    for start, end in seen.stretches(lambda faults: "engine" not in faults):
        beats = [
            start + 6 * HOUR,
            *(time for time in seen.read["beat"] if start + 6 * HOUR < time < end),
            end,
        ]
        if any(later - earlier > 35 * MINUTE for earlier, later in pairwise(beats)):
            yield f"heartbeat stopped: between {start} and {end}"
    offline = seen.stretches(lambda faults: faults.get("engine") == "offline")
    for start, end in offline:
        if end - start > 9 * HOUR and not seen.messages(
            "notice", "not been able to work", start - 3 * DAY, end + 4 * DAY
        ):
            yield f"outage not told: from {start}"
    for start, end in seen.stretches(lambda faults: "doorbell" in faults):
        if end - start > 12 * HOUR and not seen.messages(
            "notice", "doorbell", start - 9 * DAY, end + 4 * DAY
        ):
            yield f"dead trigger not told: from {start}"
        reviews = seen.messages("review", "", start + 2 * HOUR, end)
        if reviews != seen.messages("review", "doorbell", start + 2 * HOUR, end):
            yield f"dead trigger not in the review: from {start}"
    for task in seen.sent("one-off"):
        if not (done := seen.first(task.tag, reading=True)) or done > _that_day(seen, task.at):
            yield f"one-off neither run nor told that day: {task}, done {done}"
    first, last = seen.record.states[0][0], seen.record.states[-1][0]
    weekly = seen.read["weekly"] + [time for time, _, _ in seen.told["weekly"]]
    for week in range((last - first).days // 7):
        slot = first.replace(hour=10) + (5 + 7 * week) * DAY
        if not any(slot <= time <= _that_day(seen, slot) for time in weekly):
            yield f"weekly task neither run nor told: {slot}"


def _that_day(seen, due):
    """When a task must be run or told: within hours of running time, once the night is over and a sink works."""
    limit = seen.deadline(due, 3.25 * HOUR, lambda faults: True)
    while not 7 <= (limit := seen.within(limit, 6 * MINUTE, "default")).hour < 22 or (
        limit.hour,
        limit.minute,
    ) < (7, 6):
        limit = (
            (limit + 9 * HOUR).replace(hour=7, minute=0)
            if limit.hour >= 22
            else limit.replace(hour=7, minute=0)
        )
    return limit


def nothing_goes_unseen(seen):
    for event in seen.sent("event"):
        if not (seen.read[event.tag] or seen.told[event.tag]):
            yield f"event neither read nor shown: {event}"
    for start, end in seen.stretches(lambda faults: "engine" not in faults):
        for time in {time for time in seen.read["briefing"] if start < time < end}:
            if not all(time in seen.read[tags(line)[0]] for line in DIARY):
                yield f"context not read whole: {time}"
