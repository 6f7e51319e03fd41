"""An error helps with names only where they cannot be another person's."""

import pytest

from reactor import Agent, Cron, ReactorError, Recipient, Reply
from tests.support import HOUR, NO_LEVERS, Brain, Inbox

pytestmark = pytest.mark.anyio

MISTAKES = {
    "report": (lambda app: app.report(agent="bobs-dusk"), "bobs-desk"),
    "disable": (lambda app: app.disable("bobs-dusk"), "bobs-desk"),
    "disable in two": (lambda app: app.disable("morning"), "bobs-desk"),
    "schedule": (lambda app: app.pause_schedule("therapi"), "therapy"),
    "schedule in two": (lambda app: app.pause_schedule("morning"), "bobs-desk"),
    "add": (lambda app: app.schedule_cron("noon", "Eat", "0 12 * * *"), "bobs-desk"),
    "notes": (lambda app: app.clear_notes("therapi"), "therapy"),
    "notes in two": (lambda app: app.clear_notes("morning"), "bobs-desk"),
    "id": (lambda app: app.why("w"), "such as w"),
}


def agents(second_person):
    morning, therapy = (Cron(name, "Think", "30 12 * * *") for name in ("morning", "therapy"))
    brain = Brain(Reply("", notes="Went well"))
    return (
        Agent("home", brain, triggers=[morning]),
        Agent("bobs-desk", brain, triggers=[morning, therapy], recipient=second_person),
    )


def bob(inbox=None):
    return Recipient("bob", sinks=[inbox or Inbox()], policy=NO_LEVERS)


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("mistake", MISTAKES)
async def test_only_a_reactor_of_one_person_lists_names(reactor, clock, mistake, alone):
    call, name = MISTAKES[mistake]
    async with reactor(*agents("default" if alone else bob())) as app:
        await clock.advance(HOUR)
        with pytest.raises(ReactorError) as caught:
            await call(app)
    assert (name in str(caught.value)) == alone


@pytest.mark.contract
async def test_a_named_agents_own_schedules_are_still_suggested(reactor):
    async with reactor(*agents(bob())) as app:
        with pytest.raises(ReactorError, match="Did you mean 'therapy'"):
            await app.pause_schedule("therapi", agent="bobs-desk")
        with pytest.raises(ReactorError, match=r"no schedule 'therapi'\.$"):
            await app.pause_schedule("therapi", agent="home")
        with pytest.raises(ReactorError, match=r"no schedule 'therapi'\.$"):
            await app.pause_schedule("therapi")


async def test_a_miss_for_the_wrong_person_does_not_say_whose_agent_it_is(reactor):
    async with reactor(Agent("desk", recipient=bob())) as app:
        with pytest.raises(ReactorError, match=r"^the agent 'desk' does not speak to 'default'$"):
            await app.miss("The parcel", agent="desk", recipient="default")


async def test_a_typed_id_that_fits_another_persons_messages_does_not_list_them(reactor, inbox):
    theirs = Inbox()
    async with reactor(Agent("home"), Agent("desk", recipient=bob(theirs))) as app:
        for text in ("Parcel", "Letter", "Invoice"):
            await app.notify("desk", text)
        await app.idle()
        await app.hear(f"/why {theirs.messages[1].id[:7]}")
        await app.idle()
    assert inbox.texts == [f"Not done: several ids start with {theirs.messages[1].id[:7]}. Give more of it."]


async def test_a_cut_chain_does_not_name_another_persons_agent(reactor, clock, inbox):
    async def pass_on(wake):
        await wake.emit("home" if wake.agent == "desk" else "desk", "Your turn")

    async with reactor(Agent("home", pass_on), Agent("desk", pass_on, recipient=bob(inbox))) as app:
        await app.emit("home", "Go")
        await clock.advance(HOUR)
    [text] = inbox.texts
    assert "desk was about to tell another agent" in text
