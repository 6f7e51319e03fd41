"""Our webhook, and a handler that stores nothing."""

import asyncio
import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web

from benchmarks import load, work
from benchmarks.parts import Engine
from benchmarks.work import Figures
from reactor import Agent, Reactor
from reactor.triggers import Webhook


async def _loaded(port: object, size: int) -> Figures:
    argv = [sys.executable, "-m", "benchmarks.load", str(port), str(size)]
    client = await asyncio.create_subprocess_exec(*argv, stdout=asyncio.subprocess.PIPE)
    output, _ = await client.communicate()
    work.expect("the client's exit status", client.returncode, 0)
    return dict(json.loads(output))


async def answered(store: Path, size: int) -> Figures:
    engine = Engine()
    agent = Agent("bench", engine.think, triggers=[Webhook("bench", auth="bearer", secret=load.TOKEN)])
    async with Reactor(agent, store=store, tz="UTC", listen="127.0.0.1:0") as app:
        figures = await _loaded(urlsplit(app.url).port, size)
        await app.idle()
    work.each_once("events handled", engine.events, size)
    work.expect("events stored", work.query(store, "SELECT count(*) FROM events"), size)
    return figures


async def bare(store: Path, size: int) -> Figures:
    bodies = []

    async def handle(request: web.Request) -> web.Response:
        bodies.append(await request.read())
        return web.Response(status=202, text="{}")

    application = web.Application()
    application.router.add_post(load.PATH, handle)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        figures = await _loaded(runner.addresses[0][1], size)
    finally:
        await runner.cleanup()
    work.expect("requests read", len(bodies), size)
    return figures
