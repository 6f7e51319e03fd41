"""Prometheus counters, fed by the journal. Every label takes our own few words, never a name."""

from collections.abc import Sequence

import msgspec
from prometheus_client import CollectorRegistry, Counter, generate_latest

from reactor.kernel import JournalKind
from reactor.store.rows import JournalRow

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_MOST_SERIES = 64
_READ = {
    JournalKind.WAKE_COMPLETED,
    JournalKind.WAKE_REPLIED,
    JournalKind.WAKE_FAILED,
    JournalKind.NUDGE_DECIDED,
    JournalKind.DELIVERY_FAILED,
    JournalKind.SCHEDULE_MISSED,
}


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._events = self._counter("events", "Events that were accepted.")
        self._fired = self._counter("fired_slots", "Slots that led to a wake.")
        self._missed = self._counter("missed_slots", "Slots that led to no wake.", "reason")
        self._wakes = self._counter("wakes", "Runs of an agent, by how they ended.", "outcome")
        self._decisions = self._counter("decisions", "The policy's decisions.", "decision", "rule")
        self._deliveries = self._counter("deliveries", "Attempts to hand a message to a sink.", "outcome")
        self._tokens = self._counter("tokens", "Tokens that engines reported.", "direction")
        self._cost = self._counter("cost", "Cost that engines reported, in the currency of their prices.")
        self._reasons: set[str] = set()
        # A series that starts at zero shows its first rise.
        for outcome in ("silent", "message", "unsure", "failed", "interrupted"):
            self._wakes.labels(outcome)
        for outcome in ("delivered", "retrying", "failed"):
            self._deliveries.labels(outcome)
        for direction in ("in", "out"):
            self._tokens.labels(direction)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def count(self, rows: Sequence[JournalRow]) -> None:
        kinds = [row.kind for row in rows]
        self._events.inc(kinds.count(JournalKind.EVENT_ACCEPTED))
        self._fired.inc(kinds.count(JournalKind.SCHEDULE_FIRED))
        self._wakes.labels("interrupted").inc(kinds.count(JournalKind.WAKE_INTERRUPTED))
        self._deliveries.labels("delivered").inc(kinds.count(JournalKind.MESSAGE_DELIVERED))
        for row in rows:
            if row.kind in _READ:
                self._count_detail(row)

    def _count_detail(self, row: JournalRow) -> None:
        detail = msgspec.json.decode(row.detail)
        match row.kind:
            case JournalKind.WAKE_COMPLETED:
                self._wakes.labels(detail["outcome"]).inc()
            case JournalKind.WAKE_FAILED:
                self._wakes.labels("failed").inc()
            case JournalKind.NUDGE_DECIDED:
                self._decisions.labels(detail["decision"], self._bounded(detail["rule"])).inc()
            case JournalKind.DELIVERY_FAILED:
                self._deliveries.labels("retrying" if detail.get("retry_at") else "failed").inc()
            case JournalKind.SCHEDULE_MISSED:
                self._missed.labels(self._bounded(detail["reason"])).inc()
        if usage := detail.get("usage"):
            self._tokens.labels("in").inc(usage["tokens_in"])
            self._tokens.labels("out").inc(usage["tokens_out"])
            self._cost.inc(usage["cost"])

    def _bounded(self, word: str) -> str:
        if word.isidentifier() and len(self._reasons) < _MOST_SERIES:
            self._reasons.add(word)
        return word if word in self._reasons else "other"

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, namespace="reactor", registry=self._registry)
