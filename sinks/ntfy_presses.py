"""Follows the topics to which ntfy's buttons post."""

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress

import anyio
import msgspec

from reactor.errors import SinkError
from reactor.sinks import http
from reactor.sinks.ntfy_access import FIX, REFUSALS, Access
from reactor.system import user_code
from reactor.system.http import bearer

_SILENCE = 120  # keepalives come every 45 seconds
_FIRST_PAUSE, _LONGEST_PAUSE, _STEADY = 1, 60, 30
_TOPICS_A_REQUEST = 100  # their names must fit into an address
_TOO_MANY_REQUESTS = 429


class Post(msgspec.Struct):
    """One line of a subscription."""

    event: str
    time: int
    topic: str
    message: str = ""


Topics = Callable[[], Sequence[str]]
Take = Callable[[Post], Awaitable[None]]


class Subscription:
    """One for all sinks with the same server and token, since a server allows each visitor only 30.

    It keeps no place in a topic. Each request gets all that the server still holds, so no press is missed.
    """

    def __init__(self, server: str, token: str) -> None:
        self.access = Access(server, token)
        self._server, self._token = server, token
        self._caught_up = False
        self._pauses = 0
        self._streams: anyio.CancelScope | None = None

    async def listen(self, topics: Topics, take: Take) -> None:
        """Follow the topics until the connection ends, and then fetch what has come since.

        Only a failed fetch is a fault. So presses also arrive through a proxy that cuts or holds back a stream.
        """
        caught_up, self._caught_up = self._caught_up, False
        if caught_up:
            await self._stream(topics, take)
        if not (names := topics()) or not await self.access.allows_presses(names[0]):
            await self._pause()
            return
        for batch in _batches(names):
            await self._fetch(batch, take)
        self._caught_up = True

    def renew(self) -> None:
        """Subscribe again, since there is a new topic."""
        if self._streams:
            self._streams.cancel()

    async def _fetch(self, batch: str, take: Take) -> None:
        """Take all that the server holds. A press that cannot be stored holds up no other, and is raised last."""
        errors: list[Exception] = []

        async def try_to_take(post: Post) -> None:
            try:
                await take(post)
            except Exception as error:
                errors.append(error)

        try:
            await self._read(f"{batch}/json?poll=1&since=all", try_to_take)
        except http.Refused as refusal:
            if refusal.status == _TOO_MANY_REQUESTS:
                raise SinkError(str(refusal), retry_after=_LONGEST_PAUSE) from None
            if refusal.status in REFUSALS:
                self.access.doubt()
                raise SinkError(f"{refusal}. {FIX}", retry_after=_LONGEST_PAUSE) from None
            raise
        if errors:
            raise errors[0]

    async def _stream(self, topics: Topics, take: Take) -> None:
        began, names = time.monotonic(), topics()

        async def follow(batch: str) -> None:
            with suppress(Exception):  # if the cause lasts, the fetch meets it too
                await self._read(f"{batch}/json?since=all", take, lambda: topics() != names)
            streams.cancel_scope.cancel()

        async with anyio.create_task_group() as streams:
            self._streams = streams.cancel_scope
            for batch in _batches(names):
                streams.start_soon(follow, batch)
        if time.monotonic() - began > _STEADY:
            self._pauses = 0
        await self._pause()

    async def _pause(self) -> None:
        """Wait, longer each time until a stream has lasted. Requests count against the same limit as messages."""
        self._pauses += 1
        await anyio.sleep(user_code.back_off(self._pauses, _FIRST_PAUSE, _LONGEST_PAUSE))

    async def _read(self, path: str, take: Take, outdated: Callable[[], bool] = lambda: False) -> None:
        lines = http.lines("ntfy", self._server + path, bearer(self._token), silence=_SILENCE)
        async with aclosing(lines):
            async for line in lines:
                if (post := _post_in(line)) and post.event == "message":
                    await take(post)
                elif outdated():
                    return


def _batches(topics: Sequence[str]) -> list[str]:
    starts = range(0, len(topics), _TOPICS_A_REQUEST)
    return [",".join(topics[start : start + _TOPICS_A_REQUEST]) for start in starts]


def _post_in(line: bytes) -> Post | None:
    try:
        return msgspec.json.decode(line, type=Post)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
