"""The rows of the store, column for column. Times are epoch seconds, flags 0 or 1."""

from functools import lru_cache
from typing import ClassVar

import msgspec

from reactor.model.ids import last_name
from reactor.model.records import Speak


class Row(msgspec.Struct, gc=False):
    table: ClassVar[str]


class AgentRow(Row):
    table = "agents"
    id: str
    recipient: str
    zone: str


class TriggerRow(Row):
    table = "triggers"
    id: str
    agent: str
    name: str
    kind: str
    problem: str | None = None


class SwitchRow(Row):
    """Stops everything, an agent, or one trigger."""

    table = "switches"
    id: str
    agent: str
    source: str
    off_by: str | None = None
    reason: str | None = None
    failures: int = 0
    failing: str = ""
    """For an agent, the source of those failures."""
    retry_at: float | None = None


class ScheduleRow(Row):
    table = "schedules"
    id: str
    agent: str
    name: str
    owner: str
    """The trigger that declared it, or one of the owners in the calendar's spec module."""
    spec: str
    follows: str | None = None
    next_slot: float | None = None
    due_at: float | None = None
    """The next slot with its jitter, or None while paused."""
    planned_at: float = 0
    paused_by: str | None = None
    fire_count: int = 0
    missed_count: int = 0
    consecutive_failures: int = 0
    last_fire_at: float | None = None
    last_wake_id: str | None = None


# What `resolves` holds, in an event or a nudge.
RESOLUTION = 1
RESOLVED_SINCE = 2
"""No resolution itself, but its matter has been resolved."""
OVERTAKEN = 3
"""A resolution, after which the matter has been raised again."""


class EventRow(Row):
    table = "events"
    id: str
    wake_id: str
    agent: str
    source: str
    at: float
    text: str
    identity: str | None = None
    """Agent, source and key, for an event that has a key."""
    topic: str | None = None
    urgency: int | None = None
    data: str | None = None
    expires_at: float | None = None
    resolves: int = 0
    untrusted: int = 0
    cause: str | None = None
    """The wake that sent this event."""
    depth: int = 0

    @property
    def key(self) -> str | None:
        return self.identity and last_name(self.identity)


class WakeOptions(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """What a wake takes from its trigger or schedule. Stored with it, so that it outlives a restart."""

    action: int = 0
    urgency: int = 3
    max_urgency: int = 4
    speak: Speak = "if_needed"
    timeout: float | None = None
    attempts: int = 1
    backoff: float = 0
    follower: bool = False
    once: bool = False
    checked: bool = False
    """It has an `only_if`, as a function or as the command below."""
    only_if: tuple[str, ...] = ()
    context: tuple[str | tuple[str, ...], ...] = ()
    skip_unchanged: bool = False
    cwd: str | None = None

    @property
    def conditional(self) -> bool:
        return self.checked or self.skip_unchanged


# Scheduled wakes start in this order.
ALARM_RANK, SLOT_RANK, EVENT_RANK = range(3)


NOT_ASKED = "not asked"
"""In place of a wake's request: it wanted a call that was not put to the person."""


class WakeRow(Row):
    table = "wakes"
    id: str
    agent: str
    source: str
    terms: str
    created_at: float
    due_at: float | None
    """None while a switch holds it back."""
    rank: int = EVENT_RANK
    state: str = "scheduled"
    lane: str | None = None
    """Wakes of one lane run one after another. None once it has ended."""
    size: int = 0
    topic: str | None = None
    schedule: str | None = None
    slot: float | None = None
    start_by: float | None = None
    alarm_at: float | None = None
    """When its alarm goes to the policy without the engine."""
    told: int = 0
    attempt: int = 0
    crashes: int = 0
    node: str | None = None
    started_at: float | None = None
    ended_at: float | None = None
    outcome: str | None = None
    approval: str | None = None
    """The request that it has made. It then awaits that, however its engine ends."""

    @property
    def options(self) -> WakeOptions:
        return read_options(self.terms)

    def end(self, state: str, outcome: str, now: float) -> None:
        self.state, self.outcome, self.ended_at = state, outcome, now
        self.lane = self.node = self.due_at = self.alarm_at = None

    def reschedule(self, due_at: float | None) -> None:
        self.state, self.node, self.due_at = "scheduled", None, due_at


class ApprovalRow(Row):
    table = "approvals"
    id: str
    wake_id: str
    agent: str
    tool: str
    arguments: str
    at: float
    expires_at: float
    state: str = "pending"
    """Then rejected, expired, or approved, running, and done or interrupted."""
    node: str | None = None
    settled: int = 0
    """Its wake has ended."""


class RecipientRow(Row):
    table = "recipients"
    id: str
    attention: str
    release_at: float | None = None
    review_at: float | None = None
    review_plan: str | None = None


class NudgeRow(Row):
    table = "nudges"
    id: str
    wake_id: str | None
    agent: str
    source: str
    recipient: str
    at: float
    text: str
    urgency: int
    kind: str = "nudge"
    """nudge, digest, notice, or what only the review lists: unsure, unhandled."""
    topic: str | None = None
    matter: str | None = None
    """What a later nudge is compared with. None once this one no longer counts for that."""
    expires_at: float | None = None
    quiet: str | None = None
    """Its agent's own quiet hours."""
    resolves: int = 0
    state: str = "new"
    """held or sent; or review, repeat or updated, which become reviewed."""
    rule: str = ""
    decided_at: float = 0
    message_id: str | None = None
    review_id: str | None = None
    first_urgency: int | None = None
    first_matter: str | None = None
    first_resolves: int | None = None
    """These three as it was made. The policy changes the others, and a replay must start where it did."""

    def __post_init__(self) -> None:
        if self.first_urgency is None:
            self.first_urgency, self.first_matter = self.urgency, self.matter
            self.first_resolves = self.resolves


class MessageRow(Row):
    table = "messages"
    id: str
    recipient: str
    agent: str
    kind: str
    at: float
    text: str
    urgency: int
    topic: str | None = None


class OutletRow(Row):
    """One sink of one recipient. It carries one message at a time."""

    table = "outlets"
    id: str
    recipient: str
    sink: str
    due_at: float | None = None
    node: str | None = None
    problem: str | None = None


class DeliveryRow(Row):
    table = "deliveries"
    id: str
    message_id: str
    outlet: str
    rank: int
    at: float
    state: str = "pending"
    """Then delivered, failed, or moved: another sink has done its work."""
    attempts: int = 0
    error: str | None = None


class RatingRow(Row):
    """What a person thought of the nudge with this id; or, with a text, what should have been said."""

    table = "ratings"
    id: str
    recipient: str
    agent: str | None
    day: str
    """Of the nudge's decision, in the recipient's zone, so that it stands beside that day's tally."""
    at: float
    verdict: str
    """useful, noise, late or miss."""
    text: str | None = None


class JournalRow(Row):
    """The store numbers these itself."""

    table = "journal"
    at: float
    kind: str
    agent: str | None
    subject: str | None
    detail: str


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


@lru_cache(256)
def read_options(stored: str) -> WakeOptions:
    return msgspec.json.decode(stored, type=WakeOptions)
