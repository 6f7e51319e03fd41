"""The report as a table, in words and as CSV."""

import csv
import io
import unicodedata

from reactor.reports import savings
from reactor.reports.figures import Figures, Report
from reactor.text import plain

_COLUMNS = {
    "wakes": "WAKES",
    "silences": "SILENCES",
    "messages": "MESSAGES",
    "useful": "WORTH IT",
    "noise": "NOISE",
    "late": "TOO LATE",
    "misses": "MISSES",
    "tokens": "TOKENS",
    "cost": "COST",
}
_HEADINGS = _COLUMNS | {"stopped": "STOPPED BY GATE"}
_IF_ANY = ("tokens", "cost", "stopped")
_RATIOS = ("precision", "recall", "silence_ratio")
_MISSES_SHOWN = 10


def table(report: Report) -> tuple[list[str], list[list[str]]]:
    """Return the headings, and a row a day with the total last."""
    names = [name for name in _HEADINGS if name not in _IF_ANY or getattr(report.total, name)]
    rows = [
        [f"{each.day:%a %Y-%m-%d}" if each.day else "Total", *(_cell(each, name) for name in names)]
        for each in (*report.days, report.total)
    ]
    return ["DAY", *(_HEADINGS[name] for name in names)], rows


def notes(report: Report) -> list[str]:
    total = report.total
    rated, wanted = total.useful + total.noise + total.late, total.useful + total.late + total.misses
    if report.precision is None:
        lines = ["No ratings of messages yet, so no precision or recall. Use `reactor rate`."]
    else:
        lines = [f"Precision: {report.precision:.0%} ({total.useful} of {rated} rated were worth it)"]
        if report.recall is None:
            lines.append("Recall: nothing was rated worth it, too late or missed")
        else:
            lines.append(f"Recall: {report.recall:.0%} ({total.useful} of {wanted} wanted came in time)")
    if report.silence_ratio is None:
        lines.append("Silence ratio: no wakes yet")
    else:
        lines.append(f"Silence ratio: {report.silence_ratio:.0%} ({total.silences} of {total.wakes} wakes)")
    if report.gate:
        lines.append(savings.in_words(report.gate))
    missed = [f"Missed on {each.day}: {plain(text, 200)}" for each in report.days for text in each.missed]
    return lines + missed[-_MISSES_SHOWN:]


def as_csv(report: Report) -> str:
    """Write a row a day, and a total that also has the ratios."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["day", "agent", *_COLUMNS, *_RATIOS, "missed"])
    for each in (*report.days, report.total):
        ratios = [None if each.day else getattr(report, name) for name in _RATIOS]
        numbers = [getattr(each, name) for name in _COLUMNS] + ratios
        missed = " | ".join(each.missed) if each.day else ""
        rounded = [None if number is None else round(number, 6) for number in numbers]
        writer.writerow([each.day or "total", _no_formula(report.agent or ""), *rounded, _no_formula(missed)])
    return out.getvalue()


def _cell(figures: Figures, name: str) -> str:
    return f"{figures.cost:.4f}" if name == "cost" else str(getattr(figures, name))


def _no_formula(text: str) -> str:
    """Quote what a spreadsheet would run as a formula, also after a semicolon: in much of Europe that starts a cell."""
    parts = []
    for part in plain(text, 30_000).split(";"):
        is_formula = unicodedata.normalize("NFKC", part).lstrip(' "').startswith(("=", "+", "-", "@"))
        parts.append(f"'{part}" if is_formula else part)
    return ";".join(parts)
