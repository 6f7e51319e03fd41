"""Read a HEARTBEAT.md: text in, plan out."""

import os
from dataclasses import replace
from pathlib import Path

from reactor.errors import ConfigError
from reactor.system import text_file
from reactor.text import storable
from reactor.triggers.heartbeat.document.classify import Body, Draft, Sorter
from reactor.triggers.heartbeat.document.labels import Label
from reactor.triggers.heartbeat.document.outline import outline
from reactor.triggers.heartbeat.document.preprocess import Notice
from reactor.triggers.heartbeat.document.settings import Settings, quote
from reactor.triggers.heartbeat.names import schedule_slug, slug, unique
from reactor.triggers.heartbeat.phrases.grammar import Frequency
from reactor.triggers.heartbeat.phrases.to_cron import Recurrence, resolve
from reactor.triggers.heartbeat.phrases.when import When
from reactor.triggers.heartbeat.plan import Plan, Task


def read_text(path: Path) -> str:
    """The file's text, or a ConfigError that names the file and the cause."""
    if os.path.exists(path) and not os.path.isfile(path):  # opening a pipe would wait for ever
        raise ConfigError(f"cannot read {path}: it is not a regular file")
    return text_file.read(path, if_large="Move logs and notes to another file.")


def parse(text: str, *, beat: float = 1800) -> Plan:
    """What the text asks for. Whatever is unclear becomes a warning. The file's own beat wins over `beat`."""
    root, notices = outline(storable(text))
    sorter = Sorter(notices)
    checklist = sorter.sort(root)
    settings, drafts, rules = sorter.settings, sorter.drafts, sorter.rules
    if not checklist.work and not drafts and sorter.spare:
        checklist = Body(list(sorter.spare), min(sorter.spare.values()))
        rules = [rule for rule in rules if rule not in sorter.spare]
    if checklist.work:
        drafts.append(_checklist(checklist, settings))
    drafts.sort(key=lambda draft: draft.line)
    recurrences = [_recurrence(draft, settings.beat or beat, notices) for draft in drafts]
    names = unique([_names(*pair) for pair in zip(drafts, recurrences, strict=True)])
    quiet = replace(settings.quiet, tz=settings.quiet.tz or settings.zone) if settings.quiet else None
    return Plan(
        tasks=tuple(_task(*each, settings.zone) for each in zip(names, drafts, recurrences, strict=True)),
        rules=tuple(dict.fromkeys(rules)),
        quiet_hours=quiet,
        warnings=tuple(f"line {line}: {notice}" for line, notice in sorted(set(notices))),
    )


def _checklist(body: Body, settings: Settings) -> Draft:
    """Make one task of all that has no schedule of its own."""
    text = "\n".join(body.lines).strip()
    if not settings.cadence:
        return Draft(body.work, Label(title="checklist"), When({"period": [Frequency("beat")]}), text)
    (node, when), *others = settings.cadence
    for other, more in others:
        if more.facts.keys() & when.facts.keys():
            settings.warn(other, "is a second schedule for the checklist; the first one is used.")
        else:
            when = when.but("", **more.facts)
    if not when.has("period", "moment", "count", "cron") and (settings.beat or when.has("window")):
        when = when.but(period=[Frequency("beat")])
    return Draft(node.line, replace(node.label, title="checklist"), when, text)


def _recurrence(draft: Draft, beat: float, notices: list[Notice]) -> Recurrence:
    try:
        recurrence = resolve(draft.when, beat)
    except ConfigError as error:
        advice = f"cannot be scheduled ({error}), so it runs on every beat."
        notices.append((draft.line, f"{quote(draft.label)} {advice}"))
        return Recurrence("every_beat", "every heartbeat", seconds=beat, doubts=(advice,))
    if recurrence.doubts:
        said = " ".join([recurrence.said, *draft.when.all("zone")[:1]])
        advice = f'Assumed "{said}"; write that, or what you mean in that form.'
        notices.append((draft.line, f"{quote(draft.label)} {' and '.join(recurrence.doubts)}. {advice}"))
    return recurrence


def _names(draft: Draft, recurrence: Recurrence) -> list[str]:
    section = slug(draft.section, 24)
    name = slug(draft.label.title)
    if not name:
        name, section = "-".join(filter(None, (section, schedule_slug(draft.label.text)))) or "task", ""
    time = slug(recurrence.said.rpartition(" at ")[2].replace(":", ""), 24)
    return [name, section, time, slug(draft.text.partition("\n")[2], 24)]


def _task(name: str, draft: Draft, recurrence: Recurrence, zone: str | None) -> Task:
    return Task(
        name=name,
        line=draft.line,
        kind=recurrence.kind,
        text=f"{draft.section}\n{draft.text}".strip(),
        crons=recurrence.crons,
        seconds=recurrence.seconds,
        tz=draft.when.first("zone") or zone,
        assumed=bool(recurrence.doubts),
        speak=draft.speak or "if_needed",
        step=recurrence.step,
    )
