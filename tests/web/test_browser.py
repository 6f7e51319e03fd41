"""The dashboard in headless Chromium. With REACTOR_SCREENSHOTS=DIR, each view is saved there."""

import os
import shutil
from itertools import product

import pytest
from playwright.async_api import async_playwright

from reactor import Agent, Every, Policy, Recipient
from reactor.testing import FakeClock
from tests.servers import serving
from tests.support import HOUR, at
from tests.web import household

pytestmark = pytest.mark.anyio

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
HOSTILE = "\"'><img src=/planted onerror=alert(1)><script>alert(1)</script>{{7*7}}"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture
async def page():
    if not (program := shutil.which("chromium")):
        # CI installs it, and must not pass without it.
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=FLAGS)
        page = await browser.new_page(viewport={"width": 375, "height": 740})
        page.asked, page.complaints = [], []
        page.on("request", lambda request: page.asked.append(request.url))
        page.on("console", lambda message: page.complaints.append(message.text))
        yield page
        await browser.close()


async def test_a_week_fits_a_phone_and_a_desktop_and_loads_nothing_from_outside(reactor, page):
    clock = FakeClock(at("00:00"), patience=30)
    async with reactor(*household.agents(), clock=clock, policy=household.POLICY, listen=":0") as app:
        await household.live(app, clock)
        await page.goto(await app.login_link())
        assert page.url == app.url + "/" and await page.evaluate("document.cookie") == ""
        shapes = await page.locator(".legend svg").evaluate_all("all => all.map(svg => svg.innerHTML)")
        assert len(set(shapes)) == 6
        await page.locator(".mark:has(.held)").first.click()
        assert "decided to hold" in await page.inner_text("main")
        paths = {"week": "/", "agents": "/agents", "review": "/review", "day": "/day"}
        backgrounds = set()
        for name, path in (paths | {"why": page.url.removeprefix(app.url)}).items():
            await page.goto(app.url + path)
            for width, theme in product((375, 1200), ("light", "dark")):
                await page.set_viewport_size({"width": width, "height": 740})
                await page.emulate_media(color_scheme=theme)
                assert await page.evaluate(OVERFLOW) == 0, (name, width)
                backgrounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"))
                if folder := os.environ.get("REACTOR_SCREENSHOTS"):
                    await page.screenshot(path=f"{folder}/{name}-{width}-{theme}.png", full_page=True)
        assert len(backgrounds) == 2
        assert all(url.startswith(app.url + "/") for url in page.asked) and page.complaints == []


async def test_buttons_work_and_hostile_text_stays_text(reactor, server, page, clock, inbox):
    paid, long = [], HOSTILE + "W" * 300

    def pay(to: str) -> str:
        paid.append(to)
        return "paid"

    async def think(wake):
        if wake.name == HOSTILE:
            await wake.tools[0](to=long)
        return long

    person = Recipient(HOSTILE, sinks=[inbox], policy=Policy(min_urgency=None, quiet_hours=None))
    bills = Every(HOSTILE, long, "1h", action="irreversible")
    agent = Agent(HOSTILE, think, triggers=[bills], tools=[pay], recipient=person)
    async with serving(server, reactor, agent) as app:
        await clock.advance(HOUR)
        await page.goto(await app.login_link())
        for path in ("/", "/why", "/review", "/agents"):
            await page.goto(app.url + path)
            assert HOSTILE in await page.inner_text("main")
            assert await page.locator("script, [onerror]").count() == 0
            assert await page.evaluate(OVERFLOW) == 0, path
        await page.click("text=Pause")
        await page.wait_for_selector("button:text('Resume')")
        assert (await app.get_schedule(HOSTILE)).paused
        await page.click("nav >> text=Review")
        await page.click("button:text('Noise')")
        assert await page.inner_text("[aria-pressed=true]") == "Noise"
        await page.click("button:text('Approve')")
        await page.wait_for_selector("text=Approved: ")
        await app.idle()
        assert paid == [long] and page.complaints == []
        await page.select_option("select", "default")
        await page.click("text=Show")
        await page.wait_for_selector("text=Nothing waits")
        await page.click("text=Log out")
        await page.wait_for_selector("text=You are not logged in")
