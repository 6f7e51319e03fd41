"""Puts a journal line into one line of plain words."""

import json
import re
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

from reactor.model.records import JournalLine
from reactor.text import plain

# By kind, or by kind and variant. A part in square brackets is left out when its detail is missing.
_SENTENCES = {
    "event_accepted": 'event from {trigger}: "{text}"',
    "urgency_capped": "urgency capped from {claimed} to {to}: {reason}",
    "schedule_fired": "{schedule} is due[ ({slot})]",
    "schedule_missed": "{schedule} missed its slot[ of {slot}]: {reason}",
    "schedule_error": "{schedule} failed: {error}",
    "schedule_paused": "{schedule} was paused by the {by}",
    "schedule_resumed": "{schedule} was resumed",
    "schedule_removed": "{schedule} was removed",
    "schedule_changed": "the {by} set {schedule}: {when}",
    "chain_cut": 'the chain of agents was cut before it reached {to}: "{text}"',
    "tool_called": "called {tool}[ with {arguments}][: {result}][, which failed: {error}]",
    "approval_requested": "asks to call {tool} with {arguments}: reactor approve {approval}",
    "approval_decided": "the call of {tool} was {outcome}",
    "wake_replied": 'replied, with a call not yet made[: "{reply}"]',
    "wake_completed approved": "the approved call is made, and a follow-up wake gets its result",
    "disabled": "{name} was switched off by the {by}[: {reason}]",
    "enabled": "{name} was switched on",
    "trial": "{name} has cooled down, and is tried once more",
    "budget_reached": "the budget {budget} = {limit} is spent",
    "wake_waiting": "the wake waits: {reason}",
    "wake_started": "woke for {name}[, with {events} events][, attempt {attempt}]",
    "wake_completed silent": 'stayed silent[: "{reply}"]',
    "wake_completed message": 'has something to say[: "{reply}"][, filed in {report}]',
    "wake_completed unsure": 'gave an unsure reply[: "{reply}"][, filed in {report}]',
    "wake_failed": "the wake failed: {error}[; next try {retry_at}]",
    "wake_interrupted True": "the wake was cut off by a stop or crash, and runs again",
    "wake_interrupted False": "the wake was cut off by a stop or crash, and does not run again",
    "alarm_passed_on": "the alarm goes on as it is: {reason}",
    "nudge_decided send": "decided to send: {reason}",
    "nudge_decided hold": "decided to hold[ until {until}]: {reason}",
    "nudge_decided review": "decided to keep it for the review: {reason}",
    "nudge_decided repeat": "decided not to repeat it: {reason}",
    "nudge_updated": "a newer nudge on the same matter, {by}, took its place",
    "message_queued": "message for {recipient} queued[ at {sinks}]",
    "message_delivered": "delivered by {sink}",
    "delivery_failed again": "{sink} did not take the message: {error}; next try {retry_at}",
    "delivery_failed": "{sink} failed for good: {error}",
    "delivery_retried": "queued again at {sink}",
    "snoozed": "messages to {recipient} are snoozed until {until}",
    "topic_muted": "the topic {topic} is muted[ until {until}]",
    "topic_unmuted": "the topic {topic} is no longer muted",
    "matter_resolved": "a person marked the matter as resolved",
    "nudge_rated": "a person rated it: {verdict}",
    "miss_recorded": 'a person missed being told: "{text}"',
    "trigger_problem": "problem with {trigger}: {problem}",
    "trigger_recovered": "{trigger} works again",
    "lines_skipped": "{count} lines were skipped, because their reader fell behind",
    "lines_left_out": "({count} more {of} lines)",
}
KINDS = frozenset(key.split()[0] for key in _SENTENCES)
_REASONS = {
    "misfire_grace_exceeded": "it was too late to start",
    "within_window_elapsed": "its window had closed",
    "non_business_day": "it is not a business day",
    "overlap": "its last wake had not ended",
    "condition_false": "its condition was false",
    "disabled": "it is disabled",
    "budget_exceeded": "the budget is spent",
    "context_unchanged": "its context has not changed",
}
_NOT_WORTH_SAYING = {"events": 1, "attempt": 1}
_LONGEST_DETAIL = 200
_MOST_DETAILS = 12


def narrate(line: JournalLine, zone: tzinfo) -> str:
    """The time, the agent, what happened and why, and the id to give to `reactor why`."""
    parts = [f"{line.at.astimezone(zone):%Y-%m-%d %H:%M:%S}", line.agent or "-", sentence(line, zone)]
    return plain("  ".join([*parts, f"[{line.subject}]"] if line.subject else parts), 4000)


def sentence(line: JournalLine, zone: tzinfo) -> str:
    """What happened and why."""
    today = line.at.astimezone(zone)
    words = {
        key: plain(_in_words(key, value, today), _LONGEST_DETAIL)
        for key, value in line.detail.items()
        if value not in (None, "", []) and value != _NOT_WORTH_SAYING.get(key)
    }
    if template := _SENTENCES.get(f"{line.kind} {_variant(line.detail)}") or _SENTENCES.get(line.kind):
        with suppress(KeyError):  # written by another version, with other details
            return _fill(template, words)
    details = ", ".join(f"{key.replace('_', ' ')}: {words[key]}" for key in list(words)[:_MOST_DETAILS])
    return plain(line.kind.replace("_", " ") + (f" ({details})" if details else ""), 3000)


def when(time: datetime, today: datetime) -> str:
    """A time, with its date unless that is `today`'s."""
    time = time.astimezone(today.tzinfo)
    clock = f"{time:%H:%M:%S}".removesuffix(":00")
    return clock if time.date() == today.date() else f"{time:%a %Y-%m-%d} {clock}"


def _variant(detail: dict[str, Any]) -> object:
    found = (detail[key] for key in ("outcome", "decision", "again") if key in detail)
    return next(found, "again" if detail.get("retry_at") else "")


def _fill(template: str, words: dict[str, str]) -> str:
    def optional(part: re.Match[str]) -> str:
        return part[1] if all(key in words for key in re.findall(r"\{(\w+)\}", part[1])) else ""

    return re.sub(r"\[(.*?)\]", optional, template).format_map(words)


def _in_words(key: str, value: object, today: datetime) -> str:
    if isinstance(value, int | float) and (key in ("slot", "until") or key.endswith("_at")):
        with suppress(ValueError, OverflowError, OSError):
            return when(datetime.fromtimestamp(value, today.tzinfo), today)
    if isinstance(value, str):
        return _REASONS.get(value, value) if key == "reason" else value
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False, default=str)
