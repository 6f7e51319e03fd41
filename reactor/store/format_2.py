"""The Python step from format 1 to 2. It has SQL and names of its own, so that later changes leave it alone."""

import json

from reactor.model.ids import joined
from reactor.store.transaction import Batching
from reactor.text import one_line

# From the weakest. A trial stops nothing, so any pause comes before it.
_OWNERS = (None, "trial", "deploy", "agent", "breaker", "person")
_SWITCH = ("id", "agent", "source", "off_by", "reason", "failures", "failing", "retry_at")


async def convert(tx: Batching) -> None:
    await _split_switches(tx)
    await _link_what_was_said(tx)
    await _mark_floating_schedules(tx)


async def _split_switches(tx: Batching) -> None:
    """Give schedules and triggers switches of their own. In format 1, two of one name shared a switch."""
    stored = await tx.select(f"SELECT {', '.join(_SWITCH)} FROM switches", {})
    old = [dict(zip(_SWITCH, row, strict=True)) for row in stored]
    schedules = await tx.select("SELECT id, agent, name, paused_by, consecutive_failures FROM schedules", {})
    triggers = {id for (id,) in await tx.select("SELECT id FROM triggers WHERE kind <> 'calendar'", {})}
    only_schedules = {id for id, _, name, *_ in schedules if id not in triggers and name != "emit"}
    new = []
    for row in old:
        if not row["source"]:
            new.append(row | {"kind": "agent" if row["agent"] else "all"})
        elif row["id"] not in only_schedules:
            new.append(row | {"kind": "trigger", "id": joined(row["agent"], "", row["source"])})
    shared = {row["id"]: row for row in old}
    for id, agent, name, paused_by, failures in schedules:
        own = {"id": id, "agent": agent, "source": name, "failing": ""}
        row = shared.get(id, dict.fromkeys(_SWITCH)) | own
        if _OWNERS.index(paused_by) > _OWNERS.index(row["off_by"]):
            row |= {"off_by": paused_by, "reason": None, "retry_at": None}
        new.append(row | {"kind": "schedule", "failures": failures})
    for row in new:
        row |= {"off_by": "breaker", "on_trial": 1} if row["off_by"] == "trial" else {"on_trial": 0}
    columns = (*_SWITCH, "kind", "on_trial")
    await tx.alter("DELETE FROM switches")
    await tx.execute(
        f"INSERT INTO switches ({', '.join(columns)}) VALUES (:{', :'.join(columns)})",
        [row for row in new if row["off_by"] or row["failures"]],
    )


async def _link_what_was_said(tx: Batching) -> None:
    """Add its nudge's id to each remembered text, so that a prompt can tell whether the person was told."""
    changed = []
    people = await tx.select("SELECT id, attention FROM recipients WHERE attention <> '{}'", {})
    for recipient, stored in people:
        attention = json.loads(stored)
        for said in attention.get("said", ()):
            at, _, text = said
            nudges = await tx.select(
                "SELECT id, text FROM nudges WHERE at = :at AND recipient = :recipient AND state <> 'repeat'",
                {"at": at, "recipient": recipient},
            )
            said.append(max((id for id, whole in nudges if one_line(whole, 140) == text), default=""))
        changed.append({"id": recipient, "attention": json.dumps(attention)})
    await tx.execute("UPDATE recipients SET attention = :attention WHERE id = :id", changed)


async def _mark_floating_schedules(tx: Batching) -> None:
    """Let the schedules added at run time follow their recipient's zone, if they are in it.

    Format 1 does not say whether one named its zone. Those that are declared say so at the next start.
    """
    added = await tx.select(
        "SELECT s.id, s.spec, a.zone FROM schedules s JOIN agents a ON a.id = s.agent "
        "WHERE s.owner IN (:ad_hoc, :agent_made)",
        {"ad_hoc": "\x1fad-hoc", "agent_made": "\x1fagent"},
    )
    changed = [
        {"id": id, "spec": f'{spec.removesuffix("}")},"floating":true}}'}
        for id, spec, zone in added
        if json.loads(spec).get("tz") == zone
    ]
    await tx.execute("UPDATE schedules SET spec = :spec WHERE id = :id", changed)
