"""What the buttons do. Each is a POST to its name, with its arguments in the query or a form."""

from collections.abc import Mapping

from reactor.agents.agent import DEFAULT_RECIPIENT
from reactor.errors import ConfigError
from reactor.web.controls import Controls

DONE = {
    "pause": "Paused. Its slots go by until you resume it.",
    "resume": "Resumed.",
    "run": "It wakes now.",
    "enable": "Enabled.",
    "disable": "Disabled. Its events are kept, and alarms still reach you.",
    "approve": "Approved. That one call is made, once.",
    "reject": "Rejected. The call is not made.",
    "rate": "Rated.",
}


async def perform(app: Controls, action: str, given: Mapping[str, str]) -> None:
    def need(key: str) -> str:
        if not given.get(key):
            raise ConfigError(f"{action} needs a value for {key}")
        return given[key]

    match action:
        case "pause" | "resume" | "run":
            change = {"pause": app.pause_schedule, "resume": app.resume_schedule, "run": app.run_schedule}
            await change[action](need("name"), agent=given.get("agent"))
        case "enable" | "disable":
            switch = app.enable if action == "enable" else app.disable
            # Everything is meant only when it is asked for, never because a name was forgotten.
            await (switch() if given.get("all") == "yes" else switch(given.get("name"), agent=need("agent")))
        case "approve" | "reject":
            await (app.approve if action == "approve" else app.reject)(need("id"))
        case "rate":
            await app.rate(need("id"), need("verdict"), recipient=given.get("recipient", DEFAULT_RECIPIENT))
