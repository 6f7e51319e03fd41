import gzip
import json
import logging

import pytest
from aiohttp import web

from reactor import Agent, Policy
from reactor.triggers import Feed
from tests.support import DAY, HOUR, MINUTE, Brain, undated
from tests.triggers.sources.samples import events, problems, rss
from tests.triggers.sources.servers import Site

pytestmark = pytest.mark.anyio


@pytest.fixture
def news_of(reactor, site):
    """Shows a feed in several versions, and returns the events."""

    async def show(*versions):
        brain = Brain()
        for site.body in versions:
            await reactor(Agent("home", brain, triggers=[Feed(site.url)])).tick()
        return events(brain)

    return show


def titles(found):
    return [event.data["title"] for event in found]


async def test_the_first_look_wakes_nobody_and_later_ones_are_conditional(reactor, clock, site):
    site.body, site.headers = rss("Old"), {"ETag": '"1"', "Last-Modified": "Mon, 04 Jan 2027 09:00:00 GMT"}
    async with reactor(Agent("home", brain := Brain(), triggers=[Feed(site.url)])):
        await clock.advance(2 * HOUR)
        assert brain.wakes == []
        site.body, site.headers["ETag"] = rss("New", "Old"), '"2"'
        await clock.advance(2 * HOUR)
    assert [(event.text, event.untrusted) for event in events(brain)] == [("News: New", True)]
    assert [request.headers.get("If-None-Match") for request in site.requests] == [None, *['"1"'] * 3, '"2"']
    assert site.requests[1].headers["If-Modified-Since"] == site.headers["Last-Modified"]


async def test_after_an_absence_all_that_is_new_is_one_wake_the_oldest_first(reactor, site):
    brain, names = Brain(), [f"Story number {n}" for n in range(40)]
    for site.body in (rss(), rss(*reversed(names))):
        await reactor(Agent("home", brain, triggers=[Feed(site.url)])).tick()
    [wake] = brain.wakes
    assert titles(wake.events) == names and all(name in wake.prompt for name in names)


ATOM = """<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><link href="https://example.org/"/>
<entry><id>tag:1</id><title type="html">Caf&amp;eacute; &lt;b&gt;opens&lt;/b&gt;</title><link href="/cafe"/>
<updated>2027-01-04T10:00:00+01:00</updated>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>Tea &amp; cake</p></div></content></entry></feed>"""
RSS = """<?xml version="1.0" encoding="{}"?><rss version="2.0"><channel><title>News</title><item>
<title>Café opens</title><link>https://example.org/cafe</link><pubDate>Mon, 04 Jan 2027 09:00:00 GMT</pubDate>
<description><![CDATA[<p>Tea &amp; cake</p><script>track()</script>]]></description></item></channel></rss>"""
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>News</title></channel><item rdf:about="1">
<title>Café opens</title><link>https://example.org/cafe</link><dc:date>2027-01-04T09:00:00Z</dc:date>
<description>Tea &amp;amp; cake</description></item></rdf:RDF>"""
ITEM = {
    "id": 1,
    "title": "Café opens",
    "url": "https://example.org/cafe",
    "date_published": "2027-01-04T09:00:00Z",
}
JSON = {"version": "https://jsonfeed.org/version/1.1", "title": "News"}


@pytest.mark.parametrize(
    "body",
    [
        ATOM,
        RDF,
        RSS.format("utf-8"),
        "\n\n" + RSS.format("utf-8"),
        RSS.format("utf-8").encode("utf-8-sig"),
        RSS.format("utf-16").encode("utf-16"),
        RSS.format("iso-8859-1").encode("latin-1"),
        RSS.format("utf-8").replace("</channel></rss>", "<broken & cut"),
        json.dumps(JSON | {"items": [ITEM | {"content_text": "Tea & cake"}, "junk"]}),
        json.dumps(JSON | {"items": [ITEM | {"content_html": "<p>Tea &amp; cake</p>"}]}).encode("utf-8-sig"),
    ],
    ids=range(10),
)
async def test_every_form_of_feed_gives_the_same_event(news_of, body):
    [event] = await news_of(rss(), body)
    assert event.text == "News: Café opens\nTea & cake\nhttps://example.org/cafe"
    assert event.data["published"] == "2027-01-04T09:00:00+00:00"


def item(title, day, more=""):
    return f"<title>{title}</title><link>https://example.org/a</link><pubDate>{day} Jan 2027 09:00 GMT</pubDate>{more}"


@pytest.mark.parametrize(
    ("versions", "wanted"),
    [
        ([rss("A", "B"), rss("A"), rss(), rss("A", "B")], []),
        ([rss(item("A", 4, "<guid>1</guid>")), rss(item("A", 4, "<guid>2</guid>"))], []),
        ([rss(item("A", 4, "<guid>1</guid>")), rss(item("A, mended", 5, "<guid>1</guid>"))], []),
        ([rss(item("A", 4)), rss(item("A", 4, "<description>More</description>"))], []),
        ([rss(item("B", 4)), rss(item("B", 4), item("A", 1))], []),
        ([rss(item("B", 4)), rss(item("Backdated", 1), item("B", 4))], ["Backdated"]),
        ([rss(item("Menu", 4)), rss(item("Menu", 5))], ["Menu"]),
        ([rss("A"), rss("A", "B", "B")], ["B"]),
        ([rss(item("A", 4)), rss(item("A", 4).replace("//example", "//www.example"))], []),
        (
            [rss(item("Outage", day, f"<guid>1</guid><description>{day}</description>")) for day in (4, 5)],
            ["Outage"],
        ),
        (
            [
                rss("A"),
                rss("<guid>2</guid><title>B</title>", "A").partition("<title>B")[0],
                rss("<guid>2</guid><title>B</title>", "A"),
            ],
            ["B"],
        ),
    ],
    ids=[
        "returns",
        "new id",
        "edited",
        "no id",
        "grows",
        "backdated",
        "daily",
        "listed twice",
        "moved",
        "status",
        "cut",
    ],
)
async def test_only_what_a_reader_would_call_new_is_news(news_of, versions, wanted):
    assert titles(await news_of(*versions)) == wanted


async def test_another_address_under_the_same_name_is_a_first_look(news_of, site):
    await news_of(rss("A"))
    site.url += "2"
    assert titles(await news_of(rss("B"), rss("C", "B"))) == ["C"]


async def test_a_link_that_repeats_the_feeds_secret_is_left_out(news_of):
    [event] = await news_of(
        rss(), rss('<title>A</title><enclosure url="https://example.org/1.mp3?t=query-secret"/>')
    )
    assert "secret" not in f"{event.text} {event.data}"


async def test_a_posts_whole_text_goes_before_its_teaser(news_of):
    whole = '<c:encoded xmlns:c="http://purl.org/rss/1.0/modules/content/">It mends a hole</c:encoded>'
    [event] = await news_of(rss(), rss(f"<title>A</title><description>Read on</description>{whole}"))
    assert event.data["body"] == "It mends a hole"


async def test_a_busy_feed_leaves_room_for_other_news(reactor, clock, inbox, site):
    site.body = rss()
    async with reactor(Agent("home", triggers=[Feed(site.url)]), policy=Policy()) as app:
        for title in ("Rain", "Elections", "Football", "Markets", "Cooking", "Travel"):
            await clock.advance(HOUR)
            site.body = rss(title)
        await app.emit("home", "The parcel is waiting")
        await clock.advance(2 * HOUR)
    assert [undated(text) for text in inbox.texts] == [
        "News: Rain",
        "News: Elections",
        "News: Football",
        "The parcel is waiting",
    ]


async def test_a_fault_that_comes_and_goes_is_told_again_only_when_it_lasts_a_day(
    reactor, clock, inbox, site
):
    site.body = rss()
    async with reactor(Agent("home", triggers=[Feed(site.url)])):
        for site.status in (503, 200) * 4:
            await clock.advance(3 * HOUR)
        assert len(inbox.texts) == 1
        site.status = 503
        await clock.advance(DAY + 2 * HOUR)
    assert len(inbox.texts) == 2


async def test_a_relative_link_gives_the_feeds_address_not_away(news_of):
    [event] = await news_of(rss(), rss("<title>A</title><link>a.html</link>"))
    assert event.text.endswith("/a.html") and "secret" not in event.text


@pytest.mark.parametrize(
    "body", ["<html><form><input type=password></form></html>", "", '{"error": 1}', __file__]
)
async def test_what_is_no_feed_is_a_fault_and_not_an_empty_feed(reactor, news_of, site, body):
    assert await news_of(rss("A"), body) == []
    assert (
        "gives no RSS, Atom or JSON feed"
        in (await problems(reactor(Agent("home", triggers=[Feed(site.url)]))))[0]
    )
    assert titles(await news_of(rss("B", "A"))) == ["B"]


async def circle(request):
    return web.Response(status=302, headers={"Location": str(request.rel_url)})


async def bomb(request):
    return web.Response(body=gzip.compress(bytes(21_000_000), 1), headers={"Content-Encoding": "gzip"})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"status": 404}, "answered 404. Check the url"),
        ({"status": 401}, "set username and password_env"),
        ({"answer": circle}, "redirects more than 5 times"),
        ({"answer": bomb}, "larger than 20 MB"),
    ],
)
async def test_a_wrong_address_is_told_at_once_and_once_and_stays_secret(
    reactor, clock, inbox, site, caplog, change, words
):
    vars(site).update(change)
    caplog.set_level(logging.DEBUG)
    for length in (MINUTE, 2 * HOUR):
        async with reactor(Agent("home", triggers=[Feed(site.url)])) as app:
            await clock.advance(length)
            [notice] = inbox.texts
            assert words in notice and "secret" not in notice + caplog.text + str(await problems(app))


async def test_a_server_that_stalls_is_given_up(reactor, clock, site, monkeypatch):
    async def stall(request):
        await (answer := web.StreamResponse()).prepare(request)
        await answer.write(b"<rss")
        await clock.sleep(DAY)

    site.answer = stall
    monkeypatch.setattr("reactor.triggers.poll.download.WITHIN", 0.05)
    await (app := reactor(Agent("home", triggers=[Feed(site.url)]))).tick()
    assert "cannot be read (timed out)" in (await problems(app))[0]


async def test_a_short_fault_is_not_told_and_retry_after_is_kept_to(reactor, clock, inbox, site):
    site.status, site.headers = 429, {"Retry-After": "1800"}
    async with reactor(Agent("home", triggers=[Feed(site.url)])):
        await clock.advance(29 * MINUTE)
        assert len(site.requests) == 1
        site.status, site.body = 200, rss()
        await clock.advance(DAY)
    assert inbox.texts == []


async def test_a_login_is_sent_but_does_not_follow_a_redirect_to_another_server(reactor, site):
    async with Site() as other:
        other.body, site.status, site.headers = rss(), 302, {"Location": other.url}
        await reactor(Agent("home", triggers=[Feed(site.url, username="me", password="pw")])).tick()
    assert site.requests[0].headers["Authorization"] == "Basic bWU6cHc="
    assert "Authorization" not in other.requests[0].headers
