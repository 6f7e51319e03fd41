"""The reactor, as a program sees it."""

from reactor.commands.events import Events
from reactor.commands.learning import Learning
from reactor.commands.reports import Reports
from reactor.commands.schedules import Schedules
from reactor.commands.web import Web


class Reactor(Events, Learning, Reports, Schedules, Web):
    """Wakes agents and guards their recipients' attention.

    Run it inside a host with `async with`, alone with `serve()`, or once with `tick()`. While it is not
    running, each method opens the store for that one call.
    """
