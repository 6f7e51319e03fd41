"""The weekly review: what was never sent, told once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter

from reactor.agents.registry import HostedRecipient, Registry
from reactor.attention import idle_tasks, routing
from reactor.attention.broken import still_broken
from reactor.attention.matters import gist
from reactor.attention.operator_notices import Fault, notice_about
from reactor.attention.rewording import outline
from reactor.attention.state import read_attention
from reactor.kernel import Turn
from reactor.model.policy import next_review, quiet_hours_for
from reactor.store.protocol import Transaction
from reactor.store.query_names import Q
from reactor.store.rows import Kind, MessageRow, NudgeRow, NudgeState, RecipientRow
from reactor.text import counted, one_line
from reactor.values import Unchosen

URGENCY = 2
_AT_ONCE = 200
_MOST_LISTED = 200
_MOST_READ = 20_000
_MOST_BROKEN = _MOST_TOPICS = 30
_LONGEST_ITEM, _LONGEST_UNREAD = 600, 8000
_ON_TIME = 300

_FLAGS = {
    "unsure": "unsure",
    "unhandled": "not handled",
    "undelivered": "not delivered",
    "expired": "expired",
    "overtaken": "no longer true",
    "muted": "muted",
    "resolved": "resolved",
    "repeat_after": "repeat",
    "done": "marked as done",
    "outdated": "earlier report",
    "newer_text": "earlier wording",
    "no_room": "no room in its message",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewItem:
    id: str
    agent: str
    topic: str | None
    text: str
    urgency: int
    at: datetime
    rule: str
    """The rule that kept it from being sent."""
    flag: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    items: list[ReviewItem]
    """The most urgent first, and then by agent and topic."""
    identical_repeats: int
    not_worth_telling: int
    more: int
    """Items that wait for the next review, since this one is full."""
    text: str
    """As it would be sent. Empty if there is nothing to send."""
    broken: list[str] = field(default_factory=list)
    """What is still broken or switched off, a line for each."""
    idle: list[str] = field(default_factory=list)
    """The tasks that cost money and never have anything to say, a line for each."""


def compose(
    nudges: Sequence[NudgeRow],
    broken: list[str],
    idle: list[str],
    figures: str,
    now: datetime,
    *,
    commands: bool,
) -> tuple[Review, list[NudgeRow]]:
    """Make a review of nudges that come most urgent first. Also returns those that it accounts for.

    `commands` says that its reader has the command line.
    """
    listed: dict[tuple[str, str | None, str], NudgeRow] = {}
    covered, left, identical, trivial, room = [], [], 0, 0, _MOST_LISTED * _LONGEST_ITEM
    for nudge in nudges:
        said_again = nudge.rule in ("repeat_after", "newer_text", "done")
        key = (nudge.agent, nudge.topic, outline(nudge.text) if said_again else gist(nudge.text))
        if nudge.rule == "same_text" or key in listed:
            identical += 1
            if said_again:  # only a counter differs, so the latest stands for all
                listed[key] = max(listed[key], nudge, key=attrgetter("urgency", "id"))
        elif nudge.urgency == 1 and nudge.rule not in ("unsure", "unhandled"):
            trivial += 1
        elif len(listed) < _MOST_LISTED and room > 0:
            listed[key] = nudge
            room -= min(len(nudge.text), _longest(nudge.rule))
        else:
            left.append(nudge)
            continue
        covered.append(nudge)
    order = sorted(listed.values(), key=lambda n: (-n.urgency, n.agent, n.topic or "", n.at))
    items = [_item(nudge, now) for nudge in order]
    closing = "\n".join([*totals(identical, trivial, len(left)), *_by_topic(left), figures])
    parts = [
        f"Weekly review, {now:%a %Y-%m-%d}",
        *opening(broken, idle, commands=commands),
        *_groups(items, commands),
        closing,
    ]
    review = Review(
        items=items,
        identical_repeats=identical,
        not_worth_telling=trivial,
        more=len(left),
        text="\n\n".join(parts) if broken or idle or items or trivial else "",
        broken=broken,
        idle=idle,
    )
    return review, covered


def opening(broken: list[str], idle: list[str], *, commands: bool = True) -> list[str]:
    """Put in words what is broken or off, and what costs money for nothing: a paragraph for each that has any."""
    paragraphs = []
    for heading, found in (
        ("Still broken or off", broken),
        ("Costs money, and has had nothing to say", idle),
    ):
        lines = [f"• {line}" for line in found[:_MOST_BROKEN]]
        if more := len(found) - len(lines):
            lines.append(f"…and {more} more{'; see reactor status' if commands else ''}")
        if lines:
            paragraphs.append("\n".join([heading, *lines]))
    return paragraphs


def totals(identical: int, trivial: int, more: int) -> list[str]:
    """Put in words what a review counts and does not list."""
    counts = {
        "Identical repeats": identical,
        "Not worth telling (urgency 1)": trivial,
        "Left for the next review": more,
    }
    return [f"{label}: {count}." for label, count in counts.items() if count]


def _by_topic(left: Sequence[NudgeRow]) -> list[str]:
    counts = Counter(_heading(nudge) for nudge in left).most_common()
    lines = [f"• {heading}: {count}" for heading, count in counts[:_MOST_TOPICS]]
    if rest := counts[_MOST_TOPICS:]:
        lines.append(f"• {counted(len(rest), 'other topic')}: {sum(count for _, count in rest)}")
    return lines


def _heading(item: NudgeRow | ReviewItem) -> str:
    return " / ".join(filter(None, [item.agent, item.topic]))


def _longest(rule: str) -> int:
    """Return the room for an item. One that no engine has read may hold a whole wake's events."""
    return _LONGEST_UNREAD if rule in ("unhandled", "no_room") else _LONGEST_ITEM


def _item(nudge: NudgeRow, now: datetime) -> ReviewItem:
    at = datetime.fromtimestamp(nudge.at, now.tzinfo)
    return ReviewItem(
        id=nudge.id,
        agent=nudge.agent,
        topic=nudge.topic,
        text=nudge.text,
        urgency=nudge.urgency,
        at=at,
        rule=nudge.rule,
        flag=_FLAGS.get(nudge.rule),
    )


def _groups(items: Sequence[ReviewItem], commands: bool) -> list[str]:
    return [
        "\n".join([heading, *(_line(item, commands) for item in group)])
        for heading, group in groupby(items, _heading)
    ]


def _line(item: ReviewItem, commands: bool) -> str:
    longest = _longest(item.rule)
    whole = f" (reactor why {item.id})" if commands and len(item.text) > longest else ""
    flag = f"[{item.flag}] " if item.flag else ""
    return f"• {item.at:%a %d %b}: {flag}{one_line(item.text, longest)}{whole}"


async def read_review(
    tx: Transaction, person: HostedRecipient, broken: list[Fault], at: float, *, on_its_way: bool
) -> tuple[Review, list[NudgeRow]]:
    """Compose a person's review. Items are queued until a receipt; `on_its_way` includes those that await one."""
    nudges = await tx.fetch(
        NudgeRow, Q.REVIEW_QUEUE, recipient=person.name, all=int(on_its_way), most=_MOST_READ
    )
    now, figures = datetime.fromtimestamp(at, person.zone), ""
    payers = [] if person.has_operator else [person.name]
    idle = [line for _, line in (await idle_tasks.to_name(tx, payers, at))[person.name]]
    if nudges or broken or idle:
        since = (now - timedelta(days=6)).date().isoformat()
        [week] = await tx.rows(Q.FIGURES_OF_RECIPIENT, recipient=person.name, since=since)
        figures = "This week: wakes {}, silences {}, messages {}, failures {}.".format(*week)
    return compose(
        nudges, [each.text for each in broken], idle, figures, now, commands=not person.has_operator
    )


async def send_review(turn: Turn, person: HostedRecipient, broken: list[Fault]) -> str | None:
    """Queue the review, outside the quota. Returns the message's id, or None if there is nothing to tell."""
    turn.tallies.write()
    review, covered = await read_review(turn.tx, person, broken, turn.now, on_its_way=False)
    if not review.text:
        if len(covered) == _MOST_READ:  # clear a flood of repeats, which would hide all behind it
            for nudge in covered:
                nudge.state = NudgeState.REVIEWED
            turn.tx.put(*covered)
        return None
    message = MessageRow(turn.new_id("m"), person.name, "", Kind.REVIEW, turn.now, review.text, URGENCY)
    for nudge in covered:
        nudge.review_id, nudge.matter = message.id, None
    turn.tx.put(*covered)
    for fault in broken:
        if fault.person:  # so that erasure finds a review that names them
            named = notice_about(turn, person, fault)
            named.state, named.decided_at, named.review_id = NudgeState.REVIEWED, turn.now, message.id
            turn.tx.put(named)
    if review.idle:
        for task, _ in (await idle_tasks.to_name(turn.tx, [person.name], turn.now))[person.name]:
            turn.tx.run(Q.NAME_IDLE_TASK, id=task, now=turn.now)
    routing.enqueue(turn, person, message)
    return message.id


def plan_reviews(turn: Turn, people: Sequence[HostedRecipient]) -> None:
    """Plan each person's next review. A stored time stands if the schedule and zone do, so a late one still goes."""
    for person in people:
        plan = f"{person.policy.review} {person.zone.key}"
        turn.tx.run(
            Q.PLAN_REVIEW, id=person.name, plan=plan, at=next_review(person.policy, person.zone, turn.now)
        )


async def send_due_reviews(registry: Registry, turn: Turn) -> float | None:
    """Send the reviews that are due, and return when the next is."""
    rows = await turn.due_here(RecipientRow, Q.REVIEWING_RECIPIENTS, _AT_ONCE)
    waiting = {name for (name,) in await turn.tx.rows(Q.WITH_REVIEW_ITEMS, ids=[row.id for row in rows])}
    waiting |= (await idle_tasks.to_name(turn.tx, [row.id for row in rows], turn.now)).keys()
    broken = (
        await still_broken(turn.tx, registry, [registry.recipients[row.id] for row in rows]) if rows else {}
    )
    for row in rows:
        person = registry.recipients[row.id]
        away = read_attention(row.attention).is_away(turn.now)  # then the next review makes up for this one
        postponed = None if away else _postponed(row, person, turn.now)
        if (row.id in waiting or row.id in broken) and not (away or postponed):
            await send_review(turn, person, broken.get(row.id, []))
        row.review_at = postponed or next_review(person.policy, person.zone, turn.now)
    turn.tx.put(*rows)
    return turn.now if len(rows) == _AT_ONCE else await turn.tx.value(Q.NEXT_REVIEW, now=turn.now)


def _postponed(row: RecipientRow, person: HostedRecipient, now: float) -> float | None:
    """Return until when a due review must wait. It passes quiet hours only at a time that the person chose."""
    on_time = (next_review(person.policy, person.zone, now - _ON_TIME) or now) <= now
    return undisturbed_until(
        row, person, now, quiet_hours=not on_time or isinstance(person.policy.review, Unchosen)
    )


def undisturbed_until(
    row: RecipientRow,
    person: HostedRecipient,
    now: float,
    *,
    quiet_hours: bool = True,
) -> float | None:
    state = read_attention(row.attention)
    if (asked := max(state.snoozed_until or 0, state.away_until or 0)) > now:
        return asked
    hours = quiet_hours_for(person.policy, None)
    return hours.end_after(now, person.zone) if hours and quiet_hours else None
