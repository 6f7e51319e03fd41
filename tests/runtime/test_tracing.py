"""One trace runs from an event to its receipt. The spans come from the real SDK."""

import json
import subprocess
import sys

import aiohttp
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import Span, Tracer, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ParentBased

from reactor import Agent, Cron, Event, Policy, Recipient, SinkError
from reactor.app import instance_of
from reactor.reports import log
from reactor.store import packs
from reactor.triggers import Poll, Webhook
from tests.hosts import settled
from tests.support import DAY, HOUR, MINUTE, NO_LEVERS, Brain, Inbox, lines
from tests.two_people import dump

pytestmark = pytest.mark.anyio

SENDERS = f"00-{1:032x}-{2:016x}-01"
NIGHTS = Policy(min_urgency=None, quiet_hours="11:00-07:00", review=None)


class Traces:
    def __init__(self, monkeypatch, **options):
        self.exporter, self.provider = InMemorySpanExporter(), TracerProvider(**options)
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.span = self.provider.get_tracer("host").start_as_current_span
        monkeypatch.setattr(trace, "_TRACER_PROVIDER", self.provider)  # the public setter works only once

    @property
    def all(self):
        return self.exporter.get_finished_spans()

    def named(self, name):
        return [span for span in self.all if span.name.removeprefix("reactor.") == name]

    def path(self, span):
        """The names from the root of its trace down to a span."""
        parents = [each for each in self.all if span.parent and each.context.span_id == span.parent.span_id]
        assert [each.context.trace_id for each in parents] == ([span.context.trace_id] if span.parent else [])
        return " ".join([*map(self.path, parents), span.name.removeprefix("reactor.")])

    def paths(self, name):
        return [self.path(span) for span in self.named(name)]

    def values(self, name, key):
        return [span.attributes.get(f"reactor.{key}") for span in self.named(name)]


@pytest.fixture
def traces(monkeypatch):
    monkeypatch.delenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", raising=False)
    return Traces(monkeypatch)


def causes(span):
    return {span.parent.span_id, *(link.context.span_id for link in span.links)}


def ids(spans):
    return {span.context.span_id for span in spans}


async def stored_spans(store):
    return [row for row in (await dump(store))["journal"] if row["kind"] == "span_started"]


@pytest.mark.contract
async def test_one_trace_runs_from_the_hosts_request_to_the_receipt(reactor, traces):
    def think(wake):  # in a thread
        with traces.span("model"):
            return "The roof leaks"

    class Phone(Inbox):
        async def send(self, message):
            with traces.span("post"):
                await super().send(message)

    async with reactor(Agent("home", think), sinks=[phone := Phone()]) as app:
        with traces.span("request"):
            event = await app.emit("home", "Drip")
        await app.idle()
        [wake] = (await app.why(event)).wakes
    assert traces.paths("receipt") == ["request event wake decide send receipt"]
    assert traces.paths("model") == ["request event wake model"]
    assert traces.paths("post") == ["request event wake decide send post"]
    assert traces.values("event", "events") == [(event,)]
    assert dict(traces.named("wake")[0].attributes) == {
        "reactor.agent": "home",
        "reactor.recipient": "default",
        "reactor.wake": wake.id,
        "reactor.source": "emit",
        "reactor.attempt": 1,
        "reactor.outcome": "message",
    }
    assert traces.values("receipt", "message") == [phone.messages[0].id]


@pytest.mark.contract
async def test_it_stays_one_trace_over_restarts_and_a_night(reactor, clock, inbox, traces):
    inbox.faults.append(SinkError("down"))
    with traces.span("request"):
        await reactor(Agent("home", Brain("News")), policy=NIGHTS).emit("home", "Drip")
    for pause in (HOUR, DAY):
        async with reactor(Agent("home", Brain("News")), policy=NIGHTS):
            await clock.advance(pause)
    assert traces.values("decide", "outcome") == ["hold", "send"]
    assert traces.values("receipt", "outcome") == ["failed", "delivered"]
    assert traces.paths("receipt") == ["request event wake decide send receipt"] * 2
    assert causes(traces.named("send")[1]) == ids(traces.named("decide")[1:])


async def test_another_replica_goes_on_with_the_trace(reactor, postgres_url, inbox, traces):
    inbox.faults.append(SinkError("down"))
    first, second = Brain("News"), Brain("News")
    async with reactor(Agent("home", first), store=postgres_url) as one:
        await one.disable("home")
        with traces.span("request"):
            await one.emit("home", "Drip")
        other = reactor(Agent("home", second), store=postgres_url)
        await other.__aenter__()
    try:
        await other.enable("home")
        await settled(other, until=lambda: traces.named("receipt"))
        async with reactor(store=postgres_url, sinks=[phone := Inbox()]) as third:
            await other.__aexit__(None, None, None)
            await third.retry()
            await settled(third, until=lambda: phone.texts)
    finally:
        await other.__aexit__(None, None, None)
    assert (len(first.wakes), len(second.wakes), inbox.texts, phone.texts) == (0, 1, [], ["News"])
    assert traces.paths("receipt") == ["request event wake decide send receipt"] * 2


@pytest.mark.contract
async def test_events_that_share_a_wake_and_nudges_that_share_a_message_are_linked(reactor, clock, traces):
    async with reactor(Agent("home", Brain("Roof")), Agent("shop", Brain("Till")), policy=NIGHTS) as app:
        await app.disable("home")
        for text in ("One", "Two", "Three"):
            await app.emit("home", text)
        await app.enable("home")
        await app.idle()
        assert [causes(wake) for wake in traces.named("wake")] == [ids(traces.named("event"))]
        await app.emit("shop", "Four")
        await clock.advance(DAY)
    sent = [span for span in traces.named("decide") if span.attributes["reactor.outcome"] == "send"]
    assert len(sent) == 2 and [causes(send) for send in traces.named("send")] == [ids(sent)]


async def test_a_slot_begins_a_trace_that_its_retry_joins(reactor, clock, traces):
    task = Cron("look", "Look around", "0 13 4 1 *")
    with traces.span("startup"):
        async with reactor(Agent("home", Brain(ConnectionError(), "News"), triggers=[task])):
            await clock.advance(2 * HOUR)
    assert traces.values("wake", "outcome") == ["failed", "message"]
    assert traces.paths("receipt") == ["wake wake decide send receipt"]


async def test_a_trigger_does_not_join_the_trace_that_started_it(reactor, clock, traces):
    async def source(cursor):
        return [Event("Drip", key="one")], 1

    with traces.span("startup"):
        async with reactor() as app:
            await app.add_agent(Agent("home", triggers=[Poll("roof", source, every="5m")]))
            await clock.advance(HOUR)
    assert traces.paths("receipt") == ["event wake decide send receipt"]


async def test_notify_chat_and_an_event_from_a_wake_join_their_callers_trace(reactor, clock, traces):
    async def scout(wake):
        await wake.emit("home", "From the scout")

    async with reactor(Agent("home", Brain("Roof", "Till")), Agent("scout", scout)) as app:
        for call in (app.notify("home", "Hello"), app.hear("How is it?"), app.emit("scout", "Go")):
            with traces.span("request"):
                await call
            await clock.advance(10 * MINUTE)
    assert traces.paths("send") == [
        "request decide send",
        "request event wake decide send",
        "request event wake event wake decide send",
    ]


async def test_an_alarm_whose_wake_cannot_start_keeps_its_trace(reactor, clock, traces):
    async with reactor(Agent("home", Brain())) as app:
        await app.disable("home")
        await app.emit("home", "Fire", urgency=5)
        await clock.advance(10 * MINUTE)
    assert traces.paths("receipt") == ["event decide send receipt"]


@pytest.mark.parametrize(
    ("auth", "header", "joins"),
    [
        ("bearer", SENDERS, True),
        ("bearer", "00-x", False),
        ("none", SENDERS, False),
    ],
)
async def test_only_a_checked_sender_gives_a_webhook_its_parent(reactor, traces, auth, header, joins):
    hook = Webhook("in", auth=auth, secret="s" * 20 if auth == "bearer" else None)
    headers = {"Authorization": "Bearer " + "s" * 20, "traceparent": header}
    with traces.span("startup"):
        async with (
            reactor(Agent("home", triggers=[hook]), listen="127.0.0.1:0") as app,
            aiohttp.request("POST", f"{app.url}/hooks/in", data="Drip", headers=headers) as response,
        ):
            assert response.status == 202
    [event] = traces.named("event")
    assert (event.parent and (event.parent.trace_id, event.parent.span_id)) == ((1, 2) if joins else None)


@pytest.mark.parametrize(("setting", "shown"), [("", 0), ("NO_CONTENT", 0), ("true", 1), ("SPAN_ONLY", 1)])
async def test_text_is_left_out_unless_asked_for(reactor, clock, inbox, traces, monkeypatch, setting, shown):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", setting)
    inbox.faults.append(KeyError("quince sink"))
    async with reactor(Agent("home", Brain(ConnectionError("quince engine"), "quince reply"))) as app:
        await app.emit("home", "quince event", topic="quince topic", key="quince key")
        await clock.advance(HOUR)
    exported = "".join(span.to_json() for span in traces.all)
    assert [span.name for span in traces.all if not span.status.is_ok] == ["reactor.wake", "reactor.send"]
    assert ("quince" in exported) == shown
    assert all(f"quince {each}" in exported for each in ("event", "engine", "reply", "sink")) == shown


async def test_a_trace_that_is_not_sampled_stays_so(reactor, inbox, monkeypatch):
    traces = Traces(monkeypatch, sampler=ParentBased(TracerProvider().sampler))
    async with reactor(Agent("home")) as app:
        with TracerProvider(sampler=ALWAYS_OFF).get_tracer("host").start_as_current_span("request"):
            await app.emit("home", "Drip")
        await app.idle()
    assert (inbox.texts, traces.all) == (["Drip"], ())


@pytest.mark.parametrize(("kind", "method"), [(Tracer, "start_span"), (Span, "end")])
async def test_a_broken_provider_costs_no_message(reactor, inbox, traces, caplog, monkeypatch, kind, method):
    monkeypatch.setattr(kind, method, lambda *_, **__: 1 / 0)
    async with reactor(Agent("home")) as app:
        await app.emit("home", "Drip")
        await app.idle()
    assert inbox.texts == ["Drip"]
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]


@pytest.mark.contract
async def test_contexts_are_exported_and_erased_and_in_no_report(reactor, store, traces):
    people = [Recipient(name, sinks=[Inbox()], policy=NO_LEVERS) for name in ("ann", "bob")]
    async with reactor(*(Agent(f"{each.name}-home", recipient=each) for each in people)) as app:
        following = app.journal()
        for name in ("ann", "bob", "ann"):
            event = await app.emit(f"{name}-home", "Drip", key="once")
        await app.idle()
        page = await instance_of(app).read(lambda tx: log.last_lines(tx, 100))
        assert "span_started" not in f"{await app.why(event)} {page} {await lines(following)}"
        assert json.dumps(await app.export("ann")).count("traceparent") == 3
        await app.remove_recipient("ann", erase=True)
    assert [row["agent"] for row in await stored_spans(store)] == ["bob-home"] * 3


@pytest.mark.contract
async def test_contexts_are_dropped_by_packing_and_by_retention(reactor, clock, store, traces):
    async with reactor(Agent("home", Brain(None, None, "News"))) as app:
        for text in ("One", "Two", "Three"):
            await app.emit("home", text, topic=text)
            await clock.advance(HOUR)
        assert len(await stored_spans(store)) == 7
        await clock.advance(3 * DAY)
        assert len(await stored_spans(store)) == 3
        packed = await instance_of(app).read(lambda tx: packs.of_agent(tx, "home"))
        assert len(packed) == 2 and "traceparent" not in str(packed)
        await clock.advance(93 * DAY)
    assert await stored_spans(store) == []


@pytest.mark.parametrize("provider", [None, trace.NoOpTracerProvider()])
async def test_nothing_is_stored_without_a_provider(reactor, store, inbox, monkeypatch, provider):
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    async with reactor(Agent("home")) as app:
        await app.emit("home", "Drip")
        await app.idle()
    assert (inbox.texts, await stored_spans(store)) == (["Drip"], [])


def test_the_library_is_not_imported_unless_the_host_does():
    program = """
import asyncio, sys, reactor
async def main():
    async with reactor.Reactor(reactor.Agent("home"), store=":memory:") as app:
        await app.emit("home", "Fire", urgency=5)
        await app.idle()
asyncio.run(main())
print([name for name in sys.modules if name.startswith("opentelemetry")])
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "Fire" in said and said.endswith("[]\n")
