"""Reaches mail, Slack, Discord, the desktop and more through Apprise.

Each send is a process of its own. Apprise and the libraries under it log addresses with their secrets,
which would reach the host's handlers, and a thread could not be stopped when a send is cut off.
"""

import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Unpack

import anyio

from reactor.errors import ConfigError, SinkError
from reactor.model.records import ALARM, Message
from reactor.sinks import http, payload
from reactor.sinks.options import Routed, SinkOptions
from reactor.text import storable
from reactor.values import Secret

_TYPES = {4: "warning", ALARM: "failure"}


class Apprise(Routed):
    def __init__(self, url: Secret, **options: Unpack[SinkOptions]) -> None:
        super().__init__(**options)
        self._url = http.secret_like(url, r"[\w+]+://.*", 'url must be an Apprise URL, such as "mailtos://…"')
        self._destination = self._url
        if re.search(r"[\s,][\w+]+://", self._url):
            raise ConfigError("url must be one URL; give each its own sink, so that each retries on its own")
        if find_spec("apprise") is None:
            raise ConfigError("the apprise sink needs an extra: pip install 'agent-reactor[apprise]'")

    async def send(self, message: Message) -> None:
        order = {
            "url": self._url,
            "title": payload.title(message),
            "body": storable(message.text) if message.text.strip() else "(empty message)",
            "type": _TYPES.get(message.urgency, "info"),
        }
        # Without -P this very file would be imported as apprise.
        command = [sys.executable, "-P", str(Path(__file__).with_name("child.py"))]
        ended = await anyio.run_process(
            command, input=json.dumps(order).encode(), stderr=subprocess.DEVNULL, check=False
        )
        match ended.stdout.decode(errors="replace").split()[-2:]:
            case ["sent", _]:
                return
            case ["unusable", _]:
                raise SinkError(
                    "Apprise cannot use this URL, or its service needs another package. "
                    "Try it with: apprise -vv -b test URL",
                    permanent=True,
                )
            case ["refused", status]:
                raise SinkError(
                    f"Apprise's service answered {http.spell_status(int(status))}",
                    permanent=http.is_final(int(status)),
                )
        raise SinkError("Apprise could not deliver. See why with: apprise -vv -b test URL")
