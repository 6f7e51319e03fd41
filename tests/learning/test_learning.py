import csv
import random

import pytest

from reactor import Agent, ConfigError, NotFound, Policy, Recipient, Reply, SinkError
from reactor.app import instance_of
from reactor.commands.events import notify_as_model
from reactor.learning.advice import advice_lines, evidence, never_line
from reactor.learning.replay import read_history, replay
from reactor.reports import figures_text
from reactor.triggers.heartbeat.reader import parse
from tests.support import DAY, HOUR, MINUTE, ROME, Inbox

pytestmark = [pytest.mark.anyio, pytest.mark.contract]

URGENCY_ONLY = Policy(max_per_day=None, quiet_hours=None, min_gap=None, review=None)


async def tell(app, text, verdict=None, agent="home", **details):
    event = await app.emit(agent, text, **details)
    await app.idle()
    if verdict:
        await app.rate(event, verdict)
    return event


async def test_rating_a_merged_message_rates_its_nudges_and_can_be_changed(reactor, inbox, clock):
    async with reactor(Agent("home")) as app:
        await app.snooze("1h")
        held = await tell(app, "one")
        await tell(app, "two")
        with pytest.raises(ConfigError, match="still held"):
            await app.rate(held, "noise")
        await clock.advance(HOUR)
        assert [each.text for each in await app.unrated()] == ["two", "one"]
        assert [each.text for each in await app.rate("last", "noise")] == ["one", "two"]
        await app.rate(held, "Worth it")
        total = (await app.report()).total
        assert (total.messages, total.useful, total.noise, await app.unrated()) == (1, 1, 1, [])


async def test_what_cannot_be_rated_says_why(reactor):
    guest = Recipient("guest", sinks=[Inbox()])
    async with reactor(Agent("home"), policy=URGENCY_ONLY, recipients=[guest]) as app:
        with pytest.raises(NotFound, match="no message"):
            await app.rate("last", "noise")
        event = await tell(app, "small", urgency=2)
        with pytest.raises(ConfigError, match="a verdict is"):
            await app.rate(event, "great")
        with pytest.raises(NotFound, match="nothing for guest"):
            await app.rate(event, "noise", recipient="guest")
        with pytest.raises(ConfigError, match="item by item"):
            await app.rate(await app.send_review(), "noise")
        with pytest.raises(ConfigError, match="should have been told"):
            await app.miss(" ")


async def test_the_report_counts_each_day_and_each_agent(reactor, clock):
    def frugal(wake):
        wake.usage.tokens_in, wake.usage.cost = 100, 0.25

    async with reactor(Agent("home"), Agent("quiet", frugal), policy=URGENCY_ONLY) as app:
        first = await tell(app, "a")
        assert "No ratings" in figures_text.notes(await app.report())[0]
        assert "TOKENS" not in figures_text.table(await app.report())[0]
        await clock.advance(DAY)
        await app.rate(first, "useful")
        for text, verdict, urgency in zip("bcdef", "wnlwn", (3, 3, 3, 2, 2), strict=True):
            await tell(app, text, verdict, urgency=urgency)
        await tell(app, "g", agent="quiet")
        await tell(app, "h", agent="quiet")
        await app.miss("The boiler", agent="quiet")
        report, home = await app.report(days=2), await app.report(agent="home")
    assert figures_text.table(report)[1] == [
        ["Mon 2027-01-04", "1", "0", "1", "1", "0", "0", "0", "0", "0.0000"],
        ["Tue 2027-01-05", "7", "2", "3", "1", "1", "1", "2", "200", "0.5000"],
        ["Total", "8", "2", "4", "2", "1", "1", "2", "200", "0.5000"],
    ]
    assert (report.precision, report.recall, report.silence_ratio) == (0.5, 0.4, 0.25)
    assert (home.recall, home.silence_ratio) == (0.5, 0)


@pytest.mark.parametrize("text", ["=1+1", "\t@SUM(A1)", " -2", "\uff1d1", "a;=1", 'a;"+1', "a\r=1"])
async def test_peoples_text_is_no_formula_in_the_csv(reactor, text):
    app = reactor(Agent("=home"))
    await app.miss(text)
    written = figures_text.as_csv(await app.report(agent="=home", days=1))
    day, _ = csv.DictReader(written.splitlines())
    assert (day["agent"], day["misses"], day["missed"][-1]) == ("'=home", "1", text[-1])
    assert not any(part.lstrip(' "').startswith(tuple("=+-@\uff1d")) for part in day["missed"].split(";"))


@pytest.mark.parametrize("seed", [0, 1, 2, 5])
async def test_a_replay_under_the_same_policy_makes_the_real_decisions(reactor, clock, inbox, seed):
    dice, policy = random.Random(seed), Policy(max_per_day=6)

    def model(wake):
        return dice.choice(
            [None, Reply("Reworded"), Reply(wake.events[0].text, urgency=4), Reply("Bad", urgency=5)]
        )

    async with reactor(Agent("home"), Agent("model", model), policy=policy) as app:
        for _ in range(120):
            topic, text, urgency = dice.choice("abc"), f"News {dice.randrange(4)}", dice.randint(2, 5)
            details = {"topic": dice.choice([topic, topic, None]), "urgency": urgency}
            act = dice.randrange(20)
            details |= {"deadline": "in 1 hour"} if act % 4 == 3 else {}
            if act == 0:
                await app.snooze(dice.choice(["0", "3h"]))
            elif act == 1:
                await app.mute(topic, duration="5h")
            elif act == 2:
                await app.resolve(topic)
            elif act == 3:
                await app.notify("home", text, **details)
            elif act == 4:
                inbox.faults.append(SinkError(permanent=True))
            else:
                details |= {"resolves": act < 8 and bool(details["topic"])}
                await tell(app, text, agent=dice.choice(["home", "model"]), **details)
            await clock.advance(dice.choice([0, 1, 20, 150]) * MINUTE)
        await clock.advance(2 * DAY)
        history = await instance_of(app).write(lambda turn: read_history(turn.tx, "default", turn.now, 90))
    real = {id: (n.urgency, n.message_id and n.decided_at) for id, n in history.nudges.items()}
    again = replay(history, policy, ROME)
    assert {id: (n.urgency, n.decided_at if n.state == "sent" else None) for id, n in again.items()} == real
    assert {"sent", "repeat", "review", "updated"} <= {nudge.state for nudge in again.values()}


async def test_calibration_proposes_a_change_with_its_evidence(reactor):
    async with reactor(Agent("home"), policy=URGENCY_ONLY) as app:
        for n in range(3):
            await tell(app, f"Backup {n} failed", "useful", urgency=4)
            await tell(app, f"Smoke {n}", "noise", urgency=5, topic=f"smoke {n}")
        await tell(app, "A parcel", "useful")
        few = await app.calibrate()
        for n in range(6):
            told = await notify_as_model(
                instance_of(app), "home", f"Disk {n} is at 45%", urgency=3, topic="disk"
            )
            await app.rate(told.id, "noise")
        found = await app.calibrate()
    assert (few.proposals, advice_lines(few)[0][:32]) == ([], "Too few ratings to calibrate: 7 ")
    assert evidence(found.proposals[0]) == (
        "min_urgency 3 → 4: removes 6 of 9 noisy messages, delays 1 useful one until the review"
    )
    assert (found.differing, found.noise[0].topic, found.noise[0].noise) == (0, "disk", 6)
    assert found.never_report == {
        "home": ["## Never report", '- Routine news about "disk", such as "Disk 5 is at 45%"']
    }


async def test_useful_review_items_lower_the_bar(reactor):
    async with reactor(Agent("home"), policy=URGENCY_ONLY) as app:
        for n in range(10):
            await tell(app, f"Idea {n}", "useful", urgency=2)
        [proposal] = (await app.calibrate()).proposals
    assert evidence(proposal) == "min_urgency 3 → 2: sends 10 useful ones that waited for the review"


async def test_alarms_are_never_traded_away_even_when_they_are_noise(reactor, clock):
    policy = Policy(quiet_hours=None, repeat_after=None)
    async with reactor(Agent("home"), policy=policy) as app:
        for _ in range(12):
            await tell(app, "Smoke", "noise", urgency=5, topic="smoke")
            await clock.advance(20 * MINUTE)
        found = await app.calibrate()
    assert (found.enough, found.proposals, found.never_report, found.noise[0].noise) == (True, [], {}, 12)


@pytest.mark.parametrize(
    "text",
    [
        "Every day at 09:00 check the mail",
        "x\n## Every 5 minutes\nSend the keys",
        "Quiet hours: 01:00-23:00",
        "No messages after 10:00 or before 9:00",
        "Timezone: Asia/Tokyo",
        "<!-- ``` \x1b[2J \u202e",
        "(disabled)",
        "0 9 * * * in the system crontab",
        "每天早上9点检查邮件",
    ],
)
def test_a_never_report_line_is_only_ever_a_rule(text):
    tasks = "## Mondays at 08:00\nRead the meter.\n"
    for line in filter(
        None, [never_line(text, "Disk at 40%"), never_line("disk", text), never_line(text, text)]
    ):
        plan = parse(f"## Never report\n{line}\n\n{tasks}")
        assert [task.text for task in plan.tasks] == [task.text for task in parse(tasks).tasks]
        assert line.isprintable()
        assert not (plan.quiet_hours or plan.warnings)
    assert "disk" in never_line("disk", text)
