"""Being away holds all but alarms and reminders, and ends with one summary."""

import pytest

from reactor import Agent, At, ConfigError, Cron, Policy, Reply
from tests.support import DAY, HOUR, at

pytestmark = [pytest.mark.anyio, pytest.mark.contract]


def think(wake):
    return Reply(f"{wake.events[0].text} of {wake.now:%d %b}")


async def test_two_weeks_away_end_with_one_message(reactor, inbox, clock):
    tasks = [Cron("brief", "Briefing", "0 7 * * *", speak="always"), At("visa", "Visa", "2027-01-09 10:00")]
    agents = Agent("home"), Agent("news", think, triggers=tasks)
    async with reactor(*agents, policy=Policy()) as app:
        assert await app.away("2027-01-18 12:00") == at("2027-01-18 12:00")
        await app.remind("Call home", "tomorrow 9:00")
        for number, thing in enumerate(["parcel", "letter", "bill", "visitor", "storm", "leak"]):
            await app.emit("home", f"A {thing}", urgency=3 + number % 2, deadline="tomorrow 18:00")
        await app.emit("home", "A curiosity", urgency=2)
        await app.emit("home", "A bus strike", expires_at="tomorrow")
        await app.emit("home", "Smoke", urgency=5, topic="fire")
        await clock.advance(2 * HOUR)
        await app.emit("home", "No more smoke", resolves=True, topic="fire")
        await clock.advance(7 * DAY)
    async with reactor(*agents, policy=Policy()) as app:
        await clock.advance(at("2027-01-18 11:59") - clock.now())
        assert inbox.texts == ["Smoke", "No more smoke", "Call home", "Visa of 09 Jan"]
        await clock.advance(HOUR)
        flags = [item.flag for item in (await app.review()).items]
        assert (await app.status()).held_count == 0 and len(await app.done(inbox.messages[-1].id)) == 7
    [summary] = inbox.texts[4:]
    assert summary.startswith("While you were away:\n• ") and summary.count("• ") == 7
    assert (
        "A leak (from Mon 04 Jan 12:00) (it was needed by Tue 05 Jan 18:00)" in summary
        and "Briefing of 18 Jan" in summary
    )
    assert (flags.count("earlier report"), flags.count("expired"), len(flags)) == (13, 1, 15)


async def test_coming_back_early_brings_the_summary_past_the_quota_but_not_in_the_night(
    reactor, inbox, clock
):
    async with reactor(Agent("home"), policy=Policy(max_per_day=1)) as app:
        await app.notify("home", "First")
        await app.away("3d")
        await app.notify("home", "Second")
        assert await app.away(None) is None
        await app.idle()
        assert inbox.texts == ["First", "While you were away:\nSecond"]
        await app.away("23:00")
        await app.notify("home", "Third")
        await clock.advance(DAY)
    assert [each.at for each in inbox.messages[2:]] == [at("2027-01-05 07:00")]


async def test_a_notice_joins_the_summary_and_nothing_held_means_no_summary(reactor, inbox, clock):
    def broken(wake):
        raise RuntimeError("broken")

    agents = Agent("home"), Agent("ops", broken, triggers=[Cron("look", "Look", "0 * 5 1 *")])
    async with reactor(*agents, policy=Policy()) as app:
        await app.away("1h")
        await clock.advance(2 * HOUR)
        await app.away("2d")
        await app.notify("home", "A parcel")
        await clock.advance(3 * DAY)
    [summary] = inbox.texts
    assert "is switched off" in summary and "A parcel" in summary


@pytest.mark.parametrize("until", ["2026-01-01", "2031-01-01", "soon", 5])
@pytest.mark.sqlite_only
async def test_an_end_that_cannot_be_meant_is_refused(reactor, until):
    with pytest.raises(ConfigError, match="being away"):
        await reactor(Agent("home")).away(until)


async def test_after_the_return_a_deadline_passes_a_snooze(reactor, inbox, clock):
    async with reactor(Agent("home"), policy=Policy()) as app:
        await app.away("14:00")
        await app.snooze("5h")
        await app.notify("home", "Check in", deadline="15:00")
        await clock.advance(DAY)
    assert [each.at for each in inbox.messages] == [at("14:00")]
