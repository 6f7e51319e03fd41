"""What is compared with what, and how a comparison is printed."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.work import Figures

HEAD = "| Work | Ours | Against | Its figure | Ratio | Target | Met |\n|---|--:|---|--:|--:|---|---|"


@dataclass(frozen=True)
class Run:
    """One workload at one size. A peer has a name."""

    workload: str
    size: int
    options: str = ""
    peer: str = ""


@dataclass(frozen=True)
class Line:
    """The bounds apply to the ratio, ours over the other's, or with no other to our figure."""

    work: str
    ours: Run
    figure: str
    unit: str
    other: Run | None = None
    against: str = ""
    least: float | None = None
    most: float | None = None
    speed_up: bool = False
    """The figures are times, and the ratio is turned over."""


def runs_of(lines: Sequence[Line], *, peers: bool) -> list[Run]:
    wanted = (run for line in lines for run in (line.ours, line.other))
    return list(dict.fromkeys(run for run in wanted if run and (peers or not run.peer)))


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _verdict(line: Line, value: float | None) -> Iterator[str]:
    unit = "×" if line.other else f" {line.unit}"
    if line.least is not None:
        target, met = f"≥ {line.least:g}{unit}", value is not None and value >= line.least
    elif line.most is not None:
        target, met = f"≤ {line.most:g}{unit}", value is not None and value <= line.most
    else:
        target, met = "", False
    yield target
    yield "" if not target or value is None else "yes" if met else "**no**"


def render(line: Line, results: Mapping[Run, Sequence[Figures]]) -> str:
    def median(run: Run) -> float:
        return float(statistics.median(each[line.figure] for each in results[run]))

    ours = median(line.ours)
    judged, compared = None if line.other else ours, ["", "", ""]
    if line.other and line.other in results:
        other = median(line.other)
        judged = other / ours if line.speed_up else ours / other
        ratio = f"{_number(judged)}×{' as fast' if line.speed_up else ''}"
        compared = [line.against or line.other.peer, f"{_number(other)} {line.unit}", ratio]
    return (
        f"| {' | '.join([line.work, f'{_number(ours)} {line.unit}', *compared, *_verdict(line, judged)])} |"
    )
