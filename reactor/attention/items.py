"""Nudges as a sink or a host's rule sees them."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from reactor.model.records import Nudge
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import NudgeRow


async def data_of(tx: Transaction, rows: Sequence[NudgeRow]) -> dict[str, str | None]:
    """Read what the senders of nudges gave as data, as JSON, by the nudges' ids."""
    return dict(await tx.rows(Q.DATA_OF_NUDGES, ids=[row.id for row in rows]))


def items(rows: Sequence[NudgeRow], data: Mapping[str, str | None], zone: ZoneInfo) -> tuple[Nudge, ...]:
    return tuple(
        Nudge(
            id=row.id,
            text=row.text,
            urgency=row.urgency,
            topic=row.topic,
            data=json.loads(data.get(row.id) or "null"),
            agent=row.agent,
            recipient=row.recipient,
            at=datetime.fromtimestamp(row.since or row.at, zone),
        )
        for row in rows
    )
