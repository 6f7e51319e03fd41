"""Ways to reach a person."""

from reactor.sinks.console import Console
from reactor.sinks.file import File

__all__ = ["Console", "File"]
