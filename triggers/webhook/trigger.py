"""The webhook trigger."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Unpack

import anyio.to_thread

from reactor import values
from reactor.agents.trigger import Context, Trigger, TriggerOptions
from reactor.errors import ConfigError
from reactor.model.records import LONGEST_TEXT, Event
from reactor.text import clip
from reactor.triggers.webhook import alertmanager, bodies, fields, wording
from reactor.triggers.webhook.auth import Check, CheckFailed, scheme
from reactor.triggers.webhook.request import Headers, Refused, Request
from reactor.values import Secret
from reactor.waking.intake import LARGEST_DATA

LARGEST_BODY = 26 * 2**20  # GitHub sends up to 25 MB
_PARSE_INLINE = 2**16
_JSON_GROWTH = 6  # a byte may be stored as \u0000


@dataclass(slots=True)
class _Parsed:
    events: list[Event] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    of_alerts: bool = False


class Webhook(Trigger):
    """Wakes on `POST /hooks/NAME`. `filter` is a Jinja expression, and `template` Jinja text."""

    watches = False

    def __init__(
        self,
        name: str,
        *,
        auth: Literal["bearer", "github", "standard", "none"] | Check,
        secret: Secret | None = None,
        filter: str | None = None,
        template: str | None = None,
        max_bytes: int = LARGEST_BODY,
        **options: Unpack[TriggerOptions],
    ) -> None:
        super().__init__(name, **options)
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ConfigError(f"name is part of a URL, so use letters, digits, - and _, not {name!r}")
        self.hook = name
        self.authenticated = auth != "none"
        self._scheme = scheme(auth, secret)
        self._max_bytes = values.whole(max_bytes, "max_bytes", 1, LARGEST_BODY)
        # A third party's format is not its sender's to mend.
        self._strict = template is None and auth not in ("github", "standard")
        self._templates = None
        if filter is not None or template is not None:
            from reactor.triggers.webhook.templates import Templates

            self._templates = Templates(filter, template)

    async def receive(
        self, context: Context, headers: Headers, read: Callable[[int], Awaitable[Request]]
    ) -> list[str]:
        """Verify a request, commit its events and return their ids. `read` fetches the body, up to a size."""
        self._scheme.screen(headers, context.clock)
        request = await read(self._max_bytes)
        try:
            await self._scheme.verify(headers, request.body, context.clock)
        except CheckFailed as error:
            await context.report(str(error))
            raise
        now = context.clock.now().astimezone(context.zone)
        if len(request.body) > _PARSE_INLINE:
            parsed = await anyio.to_thread.run_sync(self._parse, request, now)
        else:
            parsed = self._parse(request, now)
        await context.report(None, warnings=parsed.problems[:1])
        if not parsed.events:
            return []
        if not parsed.of_alerts:
            return await context.emit(*parsed.events)
        ended = await context.recall()
        remember = alertmanager.endings(parsed.events, ended, context.clock.now().timestamp())
        return await context.emit(*alertmanager.reopened(parsed.events, ended), remember=remember)

    def _parse(self, request: Request, now: datetime) -> _Parsed:
        body, headers, parsed = bodies.parse(request), request.headers, _Parsed()
        if alerts := alertmanager.alerts_in(body):
            parsed.of_alerts = True
            wanted = [alert for alert in alerts if self._passes(body, headers, alert, parsed)]
            for alert in wanted[: alertmanager.MOST_ALERTS]:
                event = alertmanager.event(alert, alertmanager.custom_message(body), self.terms.urgency)
                text = self._text(body, headers, alert, parsed) or event.text
                parsed.events.append(replace(event, text=text))
            if wanted:
                parsed.events += alertmanager.left_out(body, wanted)
        elif self._strict and (several := bodies.events_in(body)):
            for number, each in enumerate(several):
                if self._passes(each, headers, None, parsed):
                    event = self._event(each, headers, "", now)
                    # They share the delivery's id, by which all but the first would be repeats.
                    key = fields.label(f"{event.key}/{number}") if event.key else None
                    parsed.events.append(replace(event, key=key))
        elif self._passes(body, headers, None, parsed):
            parsed.events.append(self._event(body, headers, self._text(body, headers, None, parsed), now))
        parsed.events = [_fitted(event, len(request.body)) for event in parsed.events]
        return parsed

    def _passes(self, body: Any, headers: Headers, alert: Any, parsed: _Parsed) -> bool:
        return not self._templates or self._templates.passes(body, headers, alert, parsed.problems)

    def _text(self, body: Any, headers: Headers, alert: Any, parsed: _Parsed) -> str:
        return self._templates.text(body, headers, alert, parsed.problems) if self._templates else ""

    def _event(self, body: Any, headers: Headers, worded: str, now: datetime) -> Event:
        given = body if isinstance(body, dict) else {}
        own = fields.own_text(given)
        deadline = expires_at = None
        if own and self._strict:
            fields.check(given)
            deadline, expires_at = fields.limits(given, now)
        if not (text := worded or own or wording.plain_words(body, headers)):
            raise Refused(400, 'the body is empty. Send text, or JSON such as {"text": "Backup failed"}')
        has_topic = worded or not fields.names_a_channel(given)
        return Event(
            text,
            topic=fields.label(given.get("topic")) if has_topic else None,
            urgency=fields.urgency(given.get("urgency")),
            key=fields.delivery_id(headers, given, self._scheme.delivery_header),
            data=body,
            deadline=deadline,
            expires_at=expires_at,
            resolves=bool(own) and given.get("resolves") is True,
            untrusted=True,
        )


def _fitted(event: Event, size: int) -> Event:
    """Cut an event to what the store takes, so that it is not refused. `size` is that of the body."""
    if size * _JSON_GROWTH >= LARGEST_DATA and len(json.dumps(event.data)) > LARGEST_DATA:
        event = replace(event, data={"omitted": f"the body of {size} bytes was too large to keep"})
    if len(event.text) > LONGEST_TEXT:
        event = replace(event, text=clip(event.text, LONGEST_TEXT))
    return event
