"""Read a HEARTBEAT.md: text in, plan out."""

import re
from pathlib import Path

from reactor.errors import ConfigError
from reactor.triggers.heartbeat.plan import Plan, Task

LARGEST = 1024 * 1024


def read_text(path: Path) -> str:
    """The file's text, or a ConfigError that names the file and the cause."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > LARGEST:
        raise ConfigError(f"{path} is larger than 1 MB. Move logs and notes to another file.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse(text: str, *, beat: float = 1800) -> Plan:
    tasks, rules = [], []
    for part in re.split(r"(?m)^(?=#)", text):
        head, _, body = part.partition("\n")
        title, line = head.strip("# \r").lower(), text[: text.find(part)].count("\n") + 1
        name = "-".join(re.findall(r"\w+", title.partition("(")[0]))[:80] or "checklist"
        times = re.findall(r"(\d\d?):(\d\d)", title)
        if title.startswith("never"):
            rules.append(part.strip("# \r\n"))
        elif times:
            hours = "-".join(str(int(hour)) for hour, _ in times)
            cron = f"{int(times[0][1])} {hours} * * {'0' if 'sunday' in title else '*'}"
            tasks.append(Task(name, line, "cron", part, (cron,), step=3600 if times[1:] else None))
        elif every := re.search(r"every (\d+) (h|m)", title):
            seconds = int(every[1]) * (3600 if every[2] == "h" else 60)
            tasks.append(Task(name, line, "interval", part, seconds=seconds))
        elif body.strip():
            tasks.append(Task("checklist", line, "every_beat", part, seconds=beat))
    return Plan(tuple(tasks), tuple(rules))
