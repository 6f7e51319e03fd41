"""What a host needs to test its agents: a clock that is moved by hand, a sink that records, and wakes."""

from reactor.testing.clock import FakeClock
from reactor.testing.sink import RecordingSink
from reactor.testing.wakes import make_wake

__all__ = ["FakeClock", "RecordingSink", "make_wake"]
