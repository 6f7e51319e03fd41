"""Read-only views of a store."""

from typing import TYPE_CHECKING

from reactor import _lazy

if TYPE_CHECKING:
    from reactor.reports.figures import Report, read_report
    from reactor.reports.status import Status, read_status
    from reactor.reports.story import Story, read_story
else:
    _TYPES = {"Report": "figures", "Status": "status", "Story": "story"}
    _READERS = {"read_report": "figures", "read_status": "status", "read_story": "story"}
    __getattr__ = _lazy.exports(__name__, _TYPES | _READERS)

__all__ = ["Report", "Status", "Story", "read_report", "read_status", "read_story"]
