"""Ways to reach a person."""

from typing import TYPE_CHECKING

from reactor import lazy
from reactor.attention.buttons import buttons_for
from reactor.sinks.console import Console
from reactor.sinks.file import File

if TYPE_CHECKING:
    from reactor.sinks.apprise import Apprise
    from reactor.sinks.ntfy import Ntfy
    from reactor.sinks.telegram import Telegram
    from reactor.sinks.webhook import Webhook
else:
    __getattr__ = lazy.exports(
        __name__, {"Apprise": "apprise", "Ntfy": "ntfy", "Telegram": "telegram", "Webhook": "webhook"}
    )

__all__ = ["Apprise", "Console", "File", "Ntfy", "Telegram", "Webhook", "buttons_for"]
