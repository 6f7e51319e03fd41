"""Ways to reach a person."""

from reactor.sinks.apprise import Apprise
from reactor.sinks.console import Console
from reactor.sinks.file import File
from reactor.sinks.ntfy import Ntfy
from reactor.sinks.telegram import Telegram
from reactor.sinks.webhook import Webhook

__all__ = ["Apprise", "Console", "File", "Ntfy", "Telegram", "Webhook"]
