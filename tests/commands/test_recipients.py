import asyncio
import contextvars
import json
from contextlib import suppress
from dataclasses import replace

import pytest

from reactor import Agent, ConfigError, Cron, NotFound, Policy, Recipient, SinkError, StoreError
from reactor.app import instance_of
from reactor.kernel import JournalKind
from reactor.model.stage import Stage
from tests.hosts import Host, in_memory, settled
from tests.support import DAY, HOUR, MINUTE, NO_LEVERS, Brain, Inbox, at, undated
from tests.two_people import Person, dump, live, traces, words_of

pytestmark = [pytest.mark.anyio, pytest.mark.contract]

MORNING = Cron("morning", "Plan the day", "0 7 * * *")


def ann(sink, engine=None, **options):
    """Builds her agent anew, as a request that is repeated would."""
    return Agent("ann", engine, recipient=Recipient("ann", sinks=[sink], policy=NO_LEVERS), **options)


async def cancelled_after(steps, work):
    """Cancel work after so many rounds of the loop. Returns whether it had finished by then."""
    task = asyncio.create_task(work)
    for _ in range(steps):
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    return not task.cancelled()


class TestAdding:
    @pytest.mark.parametrize("steps", [0, 1, 2, 5, 20, 100, 1000])
    async def test_it_is_all_or_nothing_when_cancelled(self, reactor, clock, store, steps):
        brain, inbox = Brain("Good morning"), Inbox()
        async with reactor(concurrency=1) as app:
            await cancelled_after(steps, app.add_agent(ann(inbox, brain, triggers=[MORNING])))
            with suppress(NotFound):
                await app.emit("ann", "Hello")
            await clock.advance(DAY)
            assert brain.times == (["Mon 12:00", "Tue 07:00"] if steps else [])
            await app.add_agent(ann(inbox, brain, triggers=[MORNING]))
            await clock.advance(DAY)
            assert brain.times[-1] == "Wed 07:00"
            assert await instance_of(app).healthy()

    async def test_many_may_add_the_same_at_once(self, reactor, clock, store):
        brain, inbox = Brain(), Inbox()
        async with reactor() as app:
            await asyncio.gather(*(app.add_agent(ann(inbox, brain, triggers=[MORNING])) for _ in range(4)))
            await clock.advance(DAY)
        assert brain.times == ["Tue 07:00"]

    async def test_a_repeat_with_new_settings_takes_effect(self, reactor, store):
        old, new = Inbox(), Inbox()
        async with reactor() as app:
            await app.add_agent(ann(old))
            await app.add_agent(ann(new))
            await app.emit("ann", "Hello")
            await app.idle()
        assert (old.texts, new.texts) == ([], ["Hello"])

    async def test_another_of_the_same_name_is_refused(self, reactor, store):
        inbox = Inbox()
        async with reactor(ann(inbox)) as app:
            for other in (Agent("ann"), ann(inbox, Brain()), ann(inbox, triggers=[MORNING])):
                with pytest.raises(ConfigError, match="two agents are named 'ann'"):
                    await app.add_agent(other)
            await app.add_recipient(Recipient("ann", sinks=[inbox], policy=NO_LEVERS))
            with pytest.raises(ConfigError, match=r"differ in their policy.*update_recipient"):
                await app.add_recipient(Recipient("ann", sinks=[inbox]))

    async def test_one_that_the_store_refuses_leaves_nothing(self, reactor, store, monkeypatch):
        async def refuse(*args, **options):
            raise StoreError("the disk is full")

        inbox = Inbox()
        async with reactor() as app:
            with monkeypatch.context() as broken, pytest.raises(StoreError):
                broken.setattr("reactor.agents.membership.introduce_agents", refuse)
                await app.add_agent(ann(inbox))
            assert in_memory(app) == ([], [])
            await app.add_agent(ann(inbox))
            await app.emit("ann", "Hello")
            await app.idle()
        assert inbox.texts == ["Hello"]


class TestUpdating:
    async def test_what_is_held_follows_the_new_zone_policy_and_sinks(self, reactor, clock, store):
        old, new, brain = Inbox(), Inbox(), Brain()
        person = Recipient("ann", sinks=[old], policy=Policy())
        async with reactor(Agent("ann", brain, recipient=person, triggers=[MORNING])) as app:
            await clock.advance(11 * HOUR)
            assert (await app.notify("ann", "The backup failed", urgency=4)).decision == "hold"
            await app.update_recipient(Recipient("ann", sinks=[new], tz="America/New_York"))
            await app.idle()
            assert (old.texts, new.texts) == ([], ["The backup failed"])
            assert (await app.notify("ann", "The parcel has come", urgency=4)).decision == "hold"
            await app.update_recipient(Recipient("ann", sinks=[new], tz="America/New_York", policy=NO_LEVERS))
            await clock.advance(DAY)
        assert (new.messages[1].text, new.messages[1].at) == ("The parcel has come", at("23:00"))
        assert [wake.now for wake in brain.wakes] == [at("2027-01-05 13:00")]

    @pytest.mark.parametrize("name", ["inbox", "another"])
    async def test_what_waits_at_a_broken_sink_goes_to_the_new_one_at_once(self, reactor, clock, store, name):
        old, new = Inbox(SinkError("blocked", retry_after=3600)), Inbox(name=name)
        async with reactor(ann(old)) as app:
            await app.emit("ann", "The cellar is flooding", urgency=5)
            await clock.advance(MINUTE)
            await app.update_recipient(Recipient("ann", sinks=[new]))
            await app.idle()
        assert [undated(text) for text in new.texts] == ["The cellar is flooding"]

    async def test_one_that_is_refused_changes_nothing(self, reactor, store):
        inbox, odd = Inbox(), Inbox()
        odd.fallback_for = "nothing"
        async with reactor(ann(inbox)) as app:
            with pytest.raises(ConfigError, match="fallback_for"):
                await app.update_recipient(Recipient("ann", sinks=[odd], tz="Asia/Tokyo"))
            with pytest.raises(NotFound, match=r"^there is no recipient 'anna'\.$"):
                await app.add_recipient(Recipient("bob"))
                await app.update_recipient(Recipient("anna"))
            await app.emit("ann", "Hello")
            await app.idle()
        assert inbox.messages[0].at.tzinfo.key == "Europe/Rome"

    async def test_settings_that_load_would_undo_are_logged(self, reactor, store, caplog):
        host = Host()
        async with reactor(load=host.load) as app:
            await host.sign_up(app, "ann")
            await app.update_recipient(host.recipient("ann"))
            assert not caplog.messages
            quieter = replace(NO_LEVERS, max_per_day=1)
            await app.update_recipient(Recipient("ann", sinks=[host.inboxes["ann"]], policy=quieter))
        assert "load still gives ann their old settings" in caplog.text


class TestRemoving:
    async def test_a_person_who_returns_finds_their_state(self, reactor, clock, store):
        brain, inbox = Brain("An answer", takes=MINUTE, clock=clock), Inbox()
        async with reactor(ann(inbox, brain, triggers=[MORNING])) as app:
            await app.emit("ann", "Mail")
            await clock.advance(MINUTE / 2)
            for _ in range(2):
                await app.remove_recipient("ann")
                await app.remove_agent("ann")
            with pytest.raises(NotFound):
                await app.emit("ann", "More mail")
            await clock.advance(HOUR)
            assert (inbox.texts, in_memory(app)) == ([], ([], []))
            await app.add_agent(ann(inbox, brain, triggers=[MORNING]))
            await clock.advance(HOUR)
        assert [undated(text) for text in inbox.texts] == ["An answer"]

    async def test_with_load_they_stay_away_until_reloaded(self, reactor, clock, store):
        host = Host()
        async with reactor(load=host.load) as app:
            await host.sign_up(app, "ann", triggers=[MORNING])
            await host.sign_up(app, "ann-mail", triggers=[MORNING])
            await clock.advance(HOUR)
            await app.remove_recipient("ann")
            await clock.advance(DAY)
            with pytest.raises(NotFound):
                await app.emit("ann", "Mail")
            await app.reload("ann")
            await clock.advance(DAY)
        assert host.brains["ann"].times[-1] == host.brains["ann-mail"].times[-1] == "Wed 07:00"
        assert "Tue 07:00" not in host.brains["ann"].times

    @pytest.mark.parametrize("running", [True, False])
    async def test_erasing_leaves_nothing_and_spares_the_others(self, reactor, clock, store, running):
        one, other = Person("annika", "zebra"), Person("bob", "otter")
        async with (app := reactor(*one.agents(), *other.agents())):
            await live(app, clock, one, other)
            words, theirs = words_of(one, await dump(store)), await app.export("bob")
            exported = json.dumps(await app.export("annika"))
            assert "The plan of zebra" in exported and "otter" not in exported
            if running:
                await app.remove_recipient("annika", erase=True)
                assert await app.export("bob") == theirs
                await clock.advance(8 * DAY)
        await app.remove_recipient("annika", erase=True)
        assert traces(await dump(store), words) == {}
        with pytest.raises(NotFound):
            await app.export("annika")

    @pytest.mark.parametrize("steps", [1, 2, 10, 100])
    async def test_erasing_is_completed_when_cancelled(self, reactor, store, steps):
        async with reactor(ann(Inbox(), triggers=[MORNING])) as app:
            await cancelled_after(steps, app.remove_recipient("ann", erase=True))
            await app.idle()
            assert (in_memory(app), traces(await dump(store), {"ann"})) == (([], []), {})

    @pytest.mark.parametrize("stubborn", [False, True])
    async def test_erasing_cuts_off_a_wake_and_a_send(self, reactor, clock, store, stubborn, caplog):
        flight = Flight(stubborn)
        async with reactor(flight.agent()) as app:
            await flight.take_off(app)
            await app.remove_recipient("annika", erase=True)
            flight.go_on.set()
            await clock.advance(8 * DAY)
            assert traces(await dump(store), {"annika"}) == {}
        assert (len(flight.sent), caplog.messages) == (stubborn, [])

    async def test_erasing_overtakes_a_sign_up_that_has_read_the_old_data(self, reactor, store):
        host, began, go_on = Host(), asyncio.Event(), asyncio.Event()

        async def slowly(name):
            agent = await host.load(name)
            began.set()
            await go_on.wait()
            return agent

        async with reactor(load=slowly) as app:
            signing_up = asyncio.create_task(host.sign_up(app, "annika", triggers=[MORNING]))
            await began.wait()
            del host.agents["annika"]
            await app.remove_recipient("annika", erase=True)
            go_on.set()
            with pytest.raises(NotFound):
                await signing_up
            assert traces(await dump(store), {"annika"}) == {}

    async def test_a_person_may_have_their_own_agent_erase_them(self, reactor, store):
        async def leave(wake):
            await asyncio.create_task(host_route(), context=host_context)

        async def host_route():
            await app.remove_recipient("ann", erase=True)

        host_context = contextvars.copy_context()
        async with reactor(ann(Inbox(), leave)) as app:
            await app.emit("ann", "Delete my account")
            await app.idle()
            assert traces(await dump(store), {"ann"}) == {}

    @pytest.mark.sqlite_only
    async def test_the_operator_cannot_be_removed(self, reactor):
        with pytest.raises(ConfigError, match="is the operator"):
            await reactor(recipients=[Recipient("ops")], operator="ops").remove_recipient("ops")


class Flight:
    """A person with a wake and a send under way. If `stubborn`, neither can be cancelled."""

    def __init__(self, stubborn):
        self.stubborn, self.sent, self.go_on, self.began = stubborn, [], asyncio.Event(), asyncio.Queue()

    def agent(self):
        return Agent("annika", self.think, recipient=Recipient("annika", sinks=[self]), triggers=[MORNING])

    async def take_off(self, app):
        await app.notify("annika", "A message for annika", urgency=4)
        await app.emit("annika", "The cellar of annika is flooding", urgency=5)
        for _ in range(2):
            await self.began.get()

    async def wait(self):
        self.began.put_nowait(None)
        while not self.go_on.is_set():
            with suppress(*[asyncio.CancelledError] * self.stubborn):
                await self.go_on.wait()

    async def think(self, wake):
        wake.usage.tokens_in = 100
        await self.wait()
        return "An answer for annika"

    async def send(self, message):
        await self.wait()
        self.sent.append(message)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("loads", [False, True])
async def test_erasing_reaches_a_wake_on_another_replica(reactor, postgres_url, clock, loads):
    flight = Flight(stubborn=False)
    options = {"store": postgres_url, "load": (lambda name: flight.agent()) if loads else None}
    async with reactor(**options) as one, reactor(*[] if loads else [flight.agent()], **options) as other:
        await flight.take_off(other)
        await one.remove_recipient("annika", erase=True)
        flight.go_on.set()
        await settled(one, other, until=lambda: in_memory(other) == ([], []))
        await clock.advance(8 * DAY)
        assert traces(await dump(postgres_url), {"annika"}) == {}


@pytest.mark.sqlite_only
class TestAReplicaThatLags:
    """It follows the other's changes only when the test lets it, as for a moment after each change."""

    @pytest.fixture
    async def two(self, reactor, postgres_url):
        self.host = Host()
        options = {"store": postgres_url, "load": self.host.load}
        async with reactor(**options) as one, reactor(**options) as other:
            await self.host.sign_up(other, "annika")
            await other.idle()
            self.writer = instance_of(other).runtime.writer
            self.follow = self.writer.stages.pop(Stage.PEOPLE)
            yield one, other

    async def catch_up(self, other):
        self.writer.stages[Stage.PEOPLE] = self.follow
        self.writer.poke(Stage.PEOPLE)
        await other.idle()

    async def test_it_erases_what_it_wrote_meanwhile(self, two, postgres_url):
        one, other = two
        await one.remove_recipient("annika", erase=True)
        self.writer.stages.pop(Stage.DISPATCH)
        await other.emit("annika", "Private")
        for call in (other.hear("Hello", recipient="annika"), other.notify("annika", "Hello")):
            with pytest.raises(NotFound):
                await call
        await self.catch_up(other)
        assert traces(await dump(postgres_url), {"annika", "Private"}) == {}

    async def test_it_does_so_too_before_the_erasure_is_committed(self, two, postgres_url, monkeypatch):
        async def fail(*args, **options):
            raise StoreError("the connection was lost")

        one, other = two
        with monkeypatch.context() as broken, pytest.raises(StoreError):
            broken.setattr("reactor.store.personal_data.erase", fail)
            await one.remove_recipient("annika", erase=True)
        await other.emit("annika", "Private")
        await self.catch_up(other)
        assert traces(await dump(postgres_url), {"annika", "Private"}) == {}

    async def test_it_finds_the_rows_of_an_agent_that_it_has_let_go_already(self, two, postgres_url):
        one, other = two
        await other.remove_agent("annika")
        await one.remove_recipient("annika", erase=True)

        async def late_receipt(turn):
            turn.note(JournalKind.MESSAGE_DELIVERED, "annika", "m1", sink="phone")

        await self.writer.call(late_receipt)
        await self.catch_up(other)
        assert traces(await dump(postgres_url), {"annika"}) == {}

    async def test_it_spares_one_who_has_signed_up_again(self, two, clock):
        one, other = two
        await one.remove_recipient("annika", erase=True)
        await self.host.sign_up(one, "annika", triggers=[MORNING])
        await self.catch_up(other)
        await clock.advance(DAY)
        assert self.host.brains["annika"].times == ["Tue 07:00"]
