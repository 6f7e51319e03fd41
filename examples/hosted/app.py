"""A hosted assistant: any number of users, on any number of replicas. README.md says how to run it.

The host's tables say who the users are and what they want. The reactor asks `load` for a user who has work.
"""

import asyncio
import hashlib
import logging
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

import asyncpg
from fastapi import Body, Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from reactor import (
    Agent,
    Budget,
    ConfigError,
    Hold,
    Message,
    NotFound,
    Nudge,
    Policy,
    Reactor,
    ReactorError,
    Recipient,
    read_schedule,
)
from reactor.engines import Chat
from reactor.sinks import Console
from reactor.triggers import Heartbeat, Webhook

TABLES = """
SELECT pg_advisory_xact_lock(1);  -- replicas may start together
CREATE SCHEMA IF NOT EXISTS host;
CREATE TABLE IF NOT EXISTS host.users (
    id text PRIMARY KEY,
    token_hash bytea NOT NULL UNIQUE,
    hook_secret text NOT NULL,
    tz text NOT NULL,
    quiet_hours text,
    heartbeat text NOT NULL DEFAULT '',
    meeting_ends timestamptz,
    leaving boolean NOT NULL DEFAULT false
);
CREATE TABLE IF NOT EXISTS host.cards (
    user_id text REFERENCES host.users ON DELETE CASCADE,
    id text,
    message_id text NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    urgency integer NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (user_id, id)
);
"""

logging.basicConfig()
db: asyncpg.Pool
engine = None
if model_url := os.environ.get("MODEL_URL"):
    engine = Chat(model_url, os.environ["MODEL"], api_key=os.environ.get("MODEL_KEY"))


class Settings(BaseModel):
    tz: str = "UTC"
    quiet_hours: str | None = "22:00-07:00"


class Cards:
    """A sink that stores a card for each item. A message may be sent twice, so a known id is skipped."""

    async def send(self, message: Message) -> None:
        await db.executemany(
            "INSERT INTO host.cards SELECT id, $2, $3, $4, $5, $6, $7 FROM host.users WHERE id = $1 "
            "ON CONFLICT DO NOTHING",
            [
                (message.recipient, item.id, message.id, message.kind, item.text, item.urgency, item.at)
                for item in message.items or [message]
            ],
        )


async def in_a_meeting(nudge: Nudge, now: datetime) -> Hold | None:
    """Hold news during a meeting, and look again soon, since it may end early."""
    ends = await db.fetchval("SELECT meeting_ends FROM host.users WHERE id = $1", nudge.recipient)
    return Hold(min(ends, now + timedelta(minutes=5)), "in a meeting") if ends and ends > now else None


def recipient(user: str, settings: Settings) -> Recipient:
    policy = Policy(quiet_hours=settings.quiet_hours, rules=[in_a_meeting])
    return Recipient(user, sinks=[Cards()], tz=settings.tz, policy=policy)


async def load(user: str) -> Agent | None:
    """Build a user's agent. The agent, its recipient and its hook are all named by the user's id."""
    if not (row := await db.fetchrow("SELECT * FROM host.users WHERE id = $1 AND NOT leaving", user)):
        return None
    return Agent(
        user,
        engine,
        triggers=[Heartbeat(text=row["heartbeat"]), Webhook(user, auth="bearer", secret=row["hook_secret"])],
        recipient=recipient(user, Settings(tz=row["tz"], quiet_hours=row["quiet_hours"])),
        budget=Budget(wakes_per_day=200),
    )


reactor = Reactor(
    store=os.environ.get("REACTOR_URL") or os.environ["DATABASE_URL"],
    load=load,
    recipients=[Recipient("ops", sinks=[Console()], policy=Policy(quiet_hours=None))],
    operator="ops",
)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    global db
    async with asyncpg.create_pool(os.environ["DATABASE_URL"], min_size=1) as db:
        await db.execute(TABLES)
        async with reactor:
            yield


app = FastAPI(lifespan=lifespan)
app.mount("/reactor", reactor.asgi())


@app.exception_handler(ReactorError)
async def explain(request: Request, error: ReactorError) -> JSONResponse:
    if isinstance(error, ConfigError | NotFound):
        return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFound) else 422)
    return JSONResponse({"detail": "Try again later."}, 503)  # the others may tell of the database


def hashed(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


async def signed_in(bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> str:
    user: str | None = await db.fetchval(
        "SELECT id FROM host.users WHERE token_hash = $1", hashed(bearer.credentials)
    )
    if not user:
        raise HTTPException(401, "Unknown token.", {"WWW-Authenticate": "Bearer"})
    return user


User = Annotated[str, Depends(signed_in)]
Text = Annotated[str, Body(embed=True, max_length=20_000, pattern=r"^[^\x00]*$")]  # PostgreSQL refuses NUL


@app.post("/users", status_code=201)
async def sign_up(settings: Settings) -> dict[str, str]:
    user, token, hook_secret = secrets.token_hex(16), secrets.token_urlsafe(), secrets.token_urlsafe()
    recipient(user, settings)  # it refuses bad settings, which must never be saved
    row = (user, hashed(token), hook_secret, settings.tz, settings.quiet_hours)
    await db.execute("INSERT INTO host.users VALUES ($1, $2, $3, $4, $5)", *row)
    await reactor.reload(user)
    return {"id": user, "token": token, "hook": f"/reactor/hooks/{user}", "hook_secret": hook_secret}


@app.put("/me/settings", status_code=204)
async def change_settings(user: User, settings: Settings) -> None:
    changed = recipient(user, settings)
    await db.execute(
        "UPDATE host.users SET tz = $2, quiet_hours = $3 WHERE id = $1",
        user,
        settings.tz,
        settings.quiet_hours,
    )
    await reactor.update_recipient(changed)


@app.put("/me/heartbeat")
async def change_heartbeat(user: User, text: Text) -> dict[str, Any]:
    """Save what the agent is to look at, and answer with how that was understood."""
    plan = await asyncio.to_thread(Heartbeat(text=text).plan)
    await db.execute("UPDATE host.users SET heartbeat = $2 WHERE id = $1", user, text)
    await reactor.reload(user)
    return {"tasks": {task.name: task.when for task in plan.tasks}, "warnings": plan.warnings}


@app.put("/me/schedules/{name}")
async def add_schedule(user: User, name: str, when: Text, text: Text) -> dict[str, str]:
    entry = read_schedule(when, name=name, text=text)
    await reactor.add_schedule(entry, agent=user, replace=True)
    return {"when": entry.when}


@app.put("/me/meeting", status_code=204)
async def set_meeting(user: User, minutes: Annotated[int, Body(embed=True, ge=0, le=1440)]) -> None:
    ends = datetime.now(UTC) + timedelta(minutes=minutes)
    await db.execute("UPDATE host.users SET meeting_ends = $2 WHERE id = $1", user, ends)


@app.post("/me/chat", status_code=202)
async def chat(user: User, text: Text, key: Text, about: Annotated[str | None, Body()] = None) -> None:
    """The answer comes as a card. `key` makes it safe to send again; `about` is a card's `message_id`."""
    await reactor.hear(text, recipient=user, key=key, about=about)


@app.get("/me/cards")
async def cards(user: User) -> list[dict[str, Any]]:
    rows = await db.fetch("SELECT * FROM host.cards WHERE user_id = $1 ORDER BY at", user)
    return [dict(row) for row in rows]


@app.get("/me/export")
async def export(user: User) -> dict[str, Any]:
    [row] = await db.fetch(
        "SELECT id, tz, quiet_hours, heartbeat, meeting_ends FROM host.users WHERE id = $1", user
    )
    return {"user": dict(row), "cards": await cards(user), "reactor": await reactor.export(user)}


@app.delete("/me", status_code=204)
async def delete(user: User) -> None:
    """First `load` forgets them, so that nothing brings them back. The token goes last, so that they can retry."""
    await db.execute("UPDATE host.users SET leaving = true WHERE id = $1", user)
    await reactor.remove_recipient(user, erase=True)
    await db.execute("DELETE FROM host.users WHERE id = $1", user)
