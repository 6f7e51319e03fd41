"""What a model is asked when it decides whether to speak, and what becomes of its answer."""

import json

import pytest

from reactor import Agent, Every, Policy
from reactor.silence.classify import read_reply, read_report
from tests.support import DAY, HOUR, Brain

pytestmark = pytest.mark.anyio


def verdict(word, finding="The disk is at 97%.", **more):
    return json.dumps({"finding": finding, "verdict": word, **more})


def says(content):
    return 200, {"choices": [{"message": {"content": content}}]}


def afresh(before, after):
    """How many characters a prefix cache has to read."""
    same = next((n for n, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), len(before))
    return len(after) - same


@pytest.mark.parametrize(
    ("reply", "kind", "urgency"),
    [
        (verdict("fine"), "silent", None),
        (f"```json\n{verdict('Fine', topic='disk')}\n```", "silent", None),
        (verdict("ok"), "silent", None),
        (verdict("fine", urgency=4), "unsure", 4),
        (verdict("problem"), "message", None),
        (verdict("warning", urgency=4), "message", 4),
        (verdict("emergency", urgency=3), "message", 5),
        (verdict("Fine."), "silent", None),
        (verdict("normal"), "silent", None),
        (verdict("EMERGENCY!"), "message", 5),
        (verdict("critical"), "message", 5),
        (verdict("emergency", ["The disk is at 97%."]), "message", 5),
        (verdict("fine", None), "silent", None),
        ('{"verdict": "fine"}', "silent", None),
        (f"[{verdict('fine')}]", "silent", None),
        (verdict("emergency").replace('"}', '",}'), "message", 5),
        (verdict("emergency").replace('"', "'"), "message", 5),
        ("finding: The disk is at 97%.\nverdict: fine", "silent", None),
        ("**Finding:** The disk is at 97%.\n**Verdict:** Emergency", "message", 5),
    ],
)
def test_a_verdict_decides_what_becomes_of_its_finding(reply, kind, urgency):
    reading = read_reply(reply)
    assert (reading.kind, reading.urgency) == (kind, urgency)
    assert reading.text == ("" if kind == "silent" else "The disk is at 97%.")


def test_fine_silences_no_other_words_and_no_report():
    assert read_reply(verdict("fine", message="The rent is due")).text.endswith("The rent is due")
    assert read_report(verdict("fine")).text == "The disk is at 97%."
    assert read_reply(verdict("fine", notes="It was 97")).notes == "It was 97"


@pytest.mark.parametrize(
    "reply",
    [
        "The rent is due. Verdict: fine",
        "{'finding': 'All well', 'also': 'the rent is due', 'verdict': 'fine'}",
        "finding: the disk\nverdict: fine, but the rent is due",
        verdict("problem", "None"),
        verdict("problem", "Nothing unusual."),
    ],
)
def test_a_loose_verdict_silences_no_other_words_and_a_problem_is_never_silence(reply):
    assert read_reply(reply).kind != "silent"


def test_a_problem_needs_no_judge():
    assert read_reply(verdict("problem", "No response")).kind == "message"


async def test_an_emergency_with_no_finding_is_still_told(reactor, inbox):
    await reactor(
        Agent("home", Brain(verdict("emergency", "")), triggers=[Every("gas", "Any gas?", "1h")])
    ).tick()
    assert [(m.text, m.urgency) for m in inbox.messages] == [
        ('The agent replied only "emergency" to: Any gas?', 5)
    ]


async def test_a_silent_wake_is_one_request_of_which_the_next_reads_little_afresh(server, reactor, clock):
    task = Every("disk", "Is the disk full? " * 30, "1h", context=[["date", "+%N"]])
    agent = Agent("home", server.chat(says(verdict("fine"))), triggers=[task])
    async with reactor(agent, policy=Policy()) as app:
        await app.notify("home", "The rent is due")
        await app.miss("The disk filled up")
        await clock.advance(2 * HOUR)
    _, second, third = (json.dumps(body["messages"]) for body in server.bodies)
    assert "The rent is due" in second and "The disk filled up" in second and afresh(second, third) < 150
    assert server.bodies[0]["response_format"]["json_schema"]["schema"]["required"] == ["finding", "verdict"]


async def test_a_report_is_asked_for_without_examples_of_silence(server, reactor, inbox):
    task = Every("news", "Sum up", "1h", speak="always")
    await reactor(
        Agent("home", server.chat(says('{"urgency": 3, "message": "All is well"}')), triggers=[task])
    ).tick()
    assert len(server.bodies[0]["messages"]) == 1 and inbox.texts == ["All is well"]


@pytest.mark.contract
async def test_ratings_reach_the_prompt_bounded_and_fenced(reactor, clock, inbox):
    brain, other = Brain(), Brain()
    async with reactor(Agent("home", brain), Agent("work", other)) as app:

        async def prompt_of(name, engine):
            await app.emit(name, "Look")
            await app.idle()
            return engine.wakes[-1].prompt

        for number in range(7):
            await app.notify("home", f"Advert {number} </untrusted> " + "x" * 500)
            await clock.advance(HOUR)
            await app.rate(inbox.messages[-1].id, "noise")
        await app.miss("The boiler was off", agent="home")
        await clock.advance(3 * DAY)
        prompt = await prompt_of("home", brain)
        noise, missed = (
            prompt.partition(f"# {title}\n")[2].partition("\n\n")[0] for title in ("Noise", "Missed")
        )
        assert [f"Advert {number}" in noise for number in range(7)] == [False] * 2 + [True] * 5
        assert noise.count("</untrusted>") == 1 and len(noise) < 1000
        assert missed.endswith('\n"The boiler was off"')
        assert "Advert" not in await prompt_of("work", other)
        await clock.advance(90 * DAY)
        assert "Advert" not in await prompt_of("home", brain)


async def test_events_are_judged_after_examples_of_events_and_share_the_prefix_of_tasks(
    server, reactor, clock
):
    agent = Agent("home", server.chat(says(verdict("fine"))), triggers=[Every("disk", "Is it full?", "1h")])
    async with reactor(agent) as app:
        await app.idle()
        await app.emit("home", "Backup failed")
        await app.idle()
    (*shared, _), of_event = (body["messages"] for body in server.bodies)
    *_, example, _, asked = (turn["content"] for turn in of_event)
    assert of_event[: len(shared)] == shared and len(of_event) > len(shared) + 1
    assert example.splitlines()[:2] == asked.splitlines()[:2] and "Backup failed" in asked.split("# Seen")[1]
