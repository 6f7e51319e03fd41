"""The names of the stages. Replicas send them to each other, so none may change."""

from enum import StrEnum, auto


class Stage(StrEnum):
    """Work that the writer does when it falls due. `runtime.stages` says what each does."""

    REWIND = auto()
    RECOVER = auto()
    ROLLOUT = auto()
    APPROVALS = auto()
    BREAKER = auto()
    UNPARK = auto()
    CALENDAR = auto()
    DISPATCH = auto()
    ALARMS = auto()
    PROBLEMS = auto()
    RELEASE = auto()
    REVIEW = auto()
    ESCALATE = auto()
    ZONES = auto()
    OUTBOX = auto()
    PRUNE = auto()
    PEOPLE = auto()
    LOAD = auto()


POLLED = tuple(stage for stage in Stage if stage not in (Stage.REWIND, Stage.UNPARK, Stage.PRUNE))
"""On a shared store these also run now and then, since a hint from another replica can be lost."""
