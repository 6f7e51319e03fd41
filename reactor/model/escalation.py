"""The setting that makes an alarm repeat until someone answers."""

from dataclasses import dataclass

from reactor import values
from reactor.errors import ConfigError
from reactor.values import Duration


@dataclass(frozen=True, kw_only=True)
class Escalation:
    """Repeat an alarm so many `times`, until it is acknowledged or resolved. Then give it to a further sink."""

    every: Duration = "10m"
    times: int = 6
    then: str | None = None
    """The name of one of the person's sinks. That sink is kept for this, and for alarms that another refuses."""

    def __post_init__(self) -> None:
        interval_of(self)
        values.whole(self.times, "times", 0, 1000)
        if self.then is not None:
            values.label(self.then, "then", 100)
        elif not self.times:
            raise ConfigError("an escalation with times = 0 does nothing; name a further sink in then")


def interval_of(escalation: Escalation) -> float:
    return values.seconds(escalation.every, "every", positive=True)
