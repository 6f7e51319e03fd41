"""When an engine that has failed is passed over, so that wakes do not each wait for it to fail again."""

from dataclasses import dataclass

SHORTEST, LONGEST = 60, 3600


@dataclass(slots=True)
class Rest:
    """An engine rests for as long as it has been failing. Each process keeps its own account."""

    failing_since: float | None = None
    until: float = 0

    def begin_call(self, now: float, timeout: float) -> bool:
        """Whether the engine may be called. After a rest one wake tries it, and the others do not wait for that."""
        if self.failing_since is None:
            return True
        if self.failing_since <= now < self.until:
            return False
        self.failing_since, self.until = min(self.failing_since, now), now + timeout
        return True

    def failed(self, now: float) -> None:
        if self.failing_since is None:
            self.failing_since = now
        self.until = now + min(max(SHORTEST, now - self.failing_since), LONGEST)

    def worked(self) -> None:
        self.failing_since = None
