"""Read-only views of a store."""

from typing import TYPE_CHECKING

from reactor import _lazy

if TYPE_CHECKING:
    from reactor.reports.figures import Report, read_report
    from reactor.reports.status import Status, read_status
    from reactor.reports.story import Story, read_story
else:
    __getattr__ = _lazy.exports(
        __name__,
        {
            "Report": "figures",
            "read_report": "figures",
            "Status": "status",
            "read_status": "status",
            "Story": "story",
            "read_story": "story",
        },
    )

__all__ = ["Report", "Status", "Story", "read_report", "read_status", "read_story"]
