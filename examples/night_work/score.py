"""Scores a code base's docstrings each night, and asks for attention only after a sharp drop.

The task only works, so every reply is filed as a report, and just those of urgency 4 or more go on.
"""

import ast
import json
from pathlib import Path

from reactor import EngineError, Reply, Wake

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent / "reactor"  # point this at your own code
SCORES = HERE / "reports" / "scores.json"
LARGEST_QUIET_DROP = 5


def think(wake: Wake) -> Reply:
    today, score = wake.now.date().isoformat(), documented_share(SOURCE)
    scores = json.loads(SCORES.read_text()) if SCORES.exists() else {}
    save(scores | {today: score})
    text = f"{score:g}% of the public functions and classes in {SOURCE.name} have a docstring"
    # Yesterday, or the last night on which the machine was on.
    before = max((day for day in scores if day < today), default=None)
    if before is None:
        return Reply(f"{text}. This is the first score.", urgency=1)
    change = round(score - scores[before], 1)
    urgency = 4 if change < -LARGEST_QUIET_DROP else 1
    return Reply(f"{text}: {change:+g} points since {before}.", urgency=urgency)


def documented_share(folder: Path) -> float:
    public = [
        node
        for path in folder.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes(), path))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and node.name[0] != "_"
    ]
    if not public:
        raise EngineError(f"{folder} has no public function or class; set SOURCE in score.py")
    return round(100 * sum(bool(ast.get_docstring(node)) for node in public) / len(public), 1)


def save(scores: dict[str, float]) -> None:
    SCORES.parent.mkdir(exist_ok=True)
    draft = SCORES.with_suffix(".new")  # a crash while writing must not cost the history
    draft.write_text(json.dumps(scores, indent=2))
    draft.replace(SCORES)
