"""The names by which the store and the journal tell an agent's engines apart."""

ENGINE, GATE, FALLBACK = "engine", "gate", "fallback"

_IN_WORDS = {ENGINE: "the agent's engine", GATE: "the gate", FALLBACK: "the fallback"}


def of_trigger(trigger: str) -> str:
    return f"trigger {trigger!r}"


def of_task(task: str, heartbeat: str | None = None) -> str:
    return f"task {task!r} in {heartbeat}" if heartbeat else f"task {task!r}"


def in_words(name: str) -> str:
    return _IN_WORDS.get(name) or f"the engine of the {name}"
