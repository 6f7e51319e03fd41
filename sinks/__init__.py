"""Ways to reach a person."""

from typing import TYPE_CHECKING

from reactor import _lazy
from reactor.delivery.buttons import buttons_for
from reactor.delivery.words import Sent
from reactor.sinks.console import Console
from reactor.sinks.file import File
from reactor.sinks.options import SinkOptions

if TYPE_CHECKING:
    from reactor.sinks.apprise.sink import Apprise
    from reactor.sinks.ntfy import Ntfy
    from reactor.sinks.telegram.sink import Telegram
    from reactor.sinks.webhook import Webhook
else:
    _HOMES = {"Apprise": "apprise.sink", "Ntfy": "ntfy", "Telegram": "telegram.sink", "Webhook": "webhook"}
    __getattr__ = _lazy.exports(__name__, _HOMES)

__all__ = ["Apprise", "Console", "File", "Ntfy", "Sent", "SinkOptions", "Telegram", "Webhook", "buttons_for"]
