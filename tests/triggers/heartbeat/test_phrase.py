import pytest

from reactor import Agent, ConfigError, read_schedule
from tests.support import DAY, Brain


def read(phrase, **options):
    return read_schedule(phrase, name="agenda", text="Sum up the day", **options)


@pytest.mark.parametrize(
    ("phrase", "words"),
    [
        ("every weekday at 9", "At 09:00, Monday through Friday"),
        (" Every evening\nat 9. ", "At 21:00"),
        ("every morning", "At 08:00"),
        ("every 2 hours", "Every 2h"),
        ("every 4 hours between 8 and 20", "At 08:00, 12:00, 16:00 and 20:00"),
        ("daily at 6:00 except Sunday", "At 06:00, Monday through Saturday"),
        ("Mondays 7:00, Fridays 9:30", "At 07:00, only on Monday; At 09:30, only on Friday"),
        ("last Friday of every month, 4pm", "At 16:00, on the last Friday of the month"),
        ("every year on May 5 at 9", "At 09:00, on day 5 of the month, only in May"),
        ("30 6 * * 1", "At 06:30, only on Monday"),
        ("w dni robocze o 8:15", "At 08:15, Monday through Friday"),
        ("每天下午3点", "At 15:00"),
    ],
)
def test_a_phrase_is_read_and_shown_back(phrase, words):
    assert read(phrase).when == words


@pytest.mark.parametrize(
    ("phrase", "reason"),
    [
        ("", "1 to 200 characters"),
        (None, "1 to 200 characters"),
        ("daily " * 50, "1 to 200 characters"),
        ("banana", "'banana' is not understood"),
        ("every day at 9:00 if it rains", "'if' is not understood"),
        ("every day at 9 except holidays", "condition that is not understood"),
        ("every day at 25:00", "no clock shows"),
        ("daily at 9:00 Europe/Atlantis", "zone that is not known"),
        ("tomorrow at 9", "one date"),
        ("May 5 at 9", "one date"),
        ("in 2 hours", "does not say when or how often"),
        ("every other Monday", "no known start"),
        ("every 2 hours in December", "cannot be combined"),
        ("every 0 minutes", "from a second to ten years"),
        ("every heartbeat", "only a heartbeat"),
        ("jeden Tag um 9", "language"),
    ],
)
def test_what_is_not_wholly_understood_is_refused(phrase, reason):
    with pytest.raises(ConfigError, match=f"{reason}.* Write it like"):
        read(phrase)


@pytest.mark.anyio
async def test_the_entry_can_be_declared_or_added(reactor, clock):
    brain = Brain()
    async with reactor(Agent("home", brain, triggers=[read("every Tuesday at 9")])) as app:
        entry = read_schedule("Wednesdays 9am ET", name="call", text="Call", tz="UTC", action="write_local")
        added = await app.add_schedule(entry)
        await clock.advance(7 * DAY)
    assert (added.when, added.tz, added.action.name) == (entry.when, "America/New_York", "WRITE_LOCAL")
    assert brain.times == ["Tue 09:00", "Wed 15:00"]
