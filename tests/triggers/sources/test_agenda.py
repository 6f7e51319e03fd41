import pytest

from reactor import Agent, Budget, Cron, EngineError, Policy
from reactor.triggers import Agenda
from tests.support import DAY, HOUR, MINUTE, ROME, Brain
from tests.triggers.sources.samples import calendar, entry, problems
from tests.triggers.sources.servers import PASSWORD

pytestmark = pytest.mark.anyio


@pytest.fixture
def file(tmp_path):
    return tmp_path / "calendar.ics"


@pytest.fixture
def told(reactor, clock, inbox, file):
    """Watches a calendar on the default policy, and returns each message with its time."""

    async def watch(saved, length=DAY, engine=None, policy=None, **options):
        file.write_bytes(saved.encode() if isinstance(saved, str) else saved)
        agent = Agent("home", engine, triggers=[Agenda(file, **{"every": "6h"} | options)])
        async with reactor(agent, policy=policy or Policy()):
            await clock.advance(length)
        return timed(inbox)

    return watch


def timed(inbox):
    return [f"{m.at.astimezone(ROME):%a %H:%M} {m.text}" for m in inbox.messages if m.kind != "review"]


def invitation(title, start, answer, *more):
    people = ["ORGANIZER:mailto:boss@example.org", "ATTENDEE;PARTSTAT=ACCEPTED:mailto:boss@example.org"]
    return entry(title, start, *people, f"ATTENDEE;PARTSTAT={answer}:MAILTO:Me@Example.org", *more)


@pytest.mark.contract
async def test_an_appointment_is_told_once_before_it_also_across_restarts(told, inbox):
    text = calendar(entry("Morning", "0900"), entry("Dentist", "1400", "LOCATION:Main St\\, 5"))
    await told(text, 110 * MINUTE)
    assert await told(text) == ["Mon 13:45 In 15 min: Dentist, 14:00–15:00, Main St, 5"]
    assert inbox.messages[0].kind == "reminder"


async def test_appointments_pass_the_quota_the_gap_and_quiet_hours(told):
    starts = ["1300", "1320", "1340", "1400", "1420", "1440", "2330"]
    found = await told(calendar(*(entry("Call", start, f"UID:{start}") for start in starts)))
    assert [line[4:9] for line in found] == ["12:45", "13:05", "13:25", "13:45", "14:05", "14:25", "23:15"]


@pytest.mark.parametrize(
    ("engine", "text", "wanted"),
    [
        (Brain(None), None, ["Mon 13:45 In 15 min: Dentist, 14:00–15:00"]),
        (Brain("Take the card."), None, ["Mon 13:45 In 15 min: Dentist, 14:00–15:00\n\nTake the card."]),
        (Brain(None), "Only work", []),
        (Brain("Leave now"), "Say when to leave", ["Mon 13:45 Leave now"]),
        (Brain(ValueError()), "Only work", ["Mon 13:45 In 15 min: Dentist, 14:00–15:00"]),
        (Brain(EngineError("down", transient=True)), None, ["Mon 13:46 In 15 min: Dentist, 14:00–15:00"]),
    ],
)
async def test_an_engine_can_leave_an_appointment_out_only_by_the_persons_text(told, engine, text, wanted):
    assert await told(calendar(entry("Dentist", "1400")), 2.5 * HOUR, engine, text=text) == wanted


async def test_neither_a_slow_engine_nor_a_spent_budget_holds_a_reminder_up(reactor, clock, inbox, file):
    file.write_text(calendar(entry("One", "1300"), entry("Two", "1400")))
    slow = Brain("Late", takes=4 * MINUTE, clock=clock)
    async with reactor(Agent("home", slow, triggers=[Agenda(file)], budget=Budget(wakes_per_day=1))):
        await clock.advance(DAY)
    assert [line for line in timed(inbox) if "min" in line] == [
        "Mon 12:46 In 15 min: One, 13:00–14:00",
        "Mon 13:46 In 15 min: Two, 14:00–15:00",
    ]
    assert len(slow.wakes) == 1


async def test_an_agenda_that_the_person_has_switched_off_is_silent(reactor, clock, inbox, file):
    file.write_text(calendar(entry("Dentist", "1400")))
    async with reactor(Agent("home", triggers=[Agenda(file)])) as app:
        await app.disable("agenda")
        await clock.advance(5 * HOUR)
        await app.enable("agenda")
        await clock.advance(HOUR)
    assert inbox.texts == []


@pytest.mark.parametrize("options", [{}, {"me": "me@example.org"}])
async def test_only_an_accepted_invitation_passes_the_levers(told, inbox, options):
    answers = ["ACCEPTED", "NEEDS-ACTION", "TENTATIVE", "DECLINED"]
    text = calendar(*(invitation(answer, "1400", answer) for answer in answers))
    found = await told(text, policy=Policy(max_per_day=0), **options)
    assert found == ["Mon 13:45 In 15 min: ACCEPTED, 14:00–15:00"]


async def test_an_open_invitation_says_so_and_does_not_wake_anyone_at_night(told):
    found = await told(calendar(invitation("Sales", "1400", "NEEDS-ACTION"), invitation("Spam", "2330", "")))
    assert found == ["Mon 13:45 Mon 04 Jan: Sales, 14:00–15:00 (an invitation that you have not accepted)"]


@pytest.mark.parametrize(
    "hint", ["X-WR-CALNAME:me@example.org", invitation("Other", "0800", "ACCEPTED").replace("boss", "club")]
)
async def test_another_guests_answer_is_not_the_persons(told, hint):
    other = "ATTENDEE;PARTSTAT={}:mailto:guest@example.org".format
    text = calendar(
        hint,
        invitation("Going", "1400", "ACCEPTED", other("DECLINED")),
        invitation("Not", "1500", "DECLINED", other("ACCEPTED")),
    )
    assert await told(text) == ["Mon 13:45 In 15 min: Going, 14:00–15:00"]


async def test_repeats_exceptions_moves_and_cancellations_are_followed(told):
    def change(day):
        return "UID:s", f"RECURRENCE-ID;TZID=Europe/Rome:202701{day}T140000"

    text = calendar(
        entry(
            "Standup", "1400", "UID:s", "RRULE:FREQ=DAILY;COUNT=5", "EXDATE;TZID=Europe/Rome:20270105T140000"
        ),
        entry("Standup", "DTSTART:20270106T160000Z", *change("06")),
        entry("Standup", "DTSTART:20270107T130000Z", *change("07"), "STATUS:CANCELLED"),
        entry("Off", "1500", "STATUS:CANCELLED"),
        entry("Canceled: Review", "1600"),
        entry("Abgesagt: Jour fixe", "1700"),
    )
    assert [line[:9] for line in await told(text, 6 * DAY)] == ["Mon 13:45", "Wed 16:45", "Fri 13:45"]


@pytest.mark.parametrize(
    "times",
    [
        ["DTSTART;VALUE=DATE:20270105", "DTEND;VALUE=DATE:20270106"],
        ["DTSTART;VALUE=DATE:19900105", "RRULE:FREQ=YEARLY"],
        ["DTSTART:20270105", "DTEND:20270105"],
        [
            "DTSTART;TZID=Tokyo Standard Time:20270105T000000",
            "DURATION:P1D",
            "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
        ],
    ],
)
async def test_an_all_day_entry_is_told_in_its_morning(told, times):
    assert await told(calendar(entry("Birthday", *times)), 3 * DAY) == ["Tue 09:00 Today: Birthday, all day"]


async def test_an_all_day_entry_keeps_to_quiet_hours_and_to_whole_days_before(told):
    text = calendar(entry("Trip", "DTSTART;VALUE=DATE:20270106", "DTEND;VALUE=DATE:20270109"))
    found = await told(text, 6 * DAY, policy=Policy(quiet_hours="23:00-10:30"), before="1d")
    assert found == ["Tue 10:30 Tomorrow: Trip, all day, until Fri 08 Jan"]


def zone(name, offset):
    rules = ["BEGIN:STANDARD", "DTSTART:16010101T000000", f"TZOFFSETFROM:{offset}", f"TZOFFSETTO:{offset}"]
    return "\r\n".join(["BEGIN:VTIMEZONE", f"TZID:{name}", *rules, "END:STANDARD", "END:VTIMEZONE"])


@pytest.mark.parametrize(
    ("start", "before"),
    [
        ("DTSTART:20270104T130000Z", ""),
        ("DTSTART:20270104T140000", ""),
        ("DTSTART:20270104T080000", "X-WR-TIMEZONE:America/New_York"),
        ("DTSTART;TZID=Eastern Standard Time:20270104T080000", ""),
        ('DTSTART;TZID="GMT Standard Time":20270104T130000', ""),
        ("DTSTART;TZID=Customized Time Zone:20270104T160000", zone("Customized Time Zone", "+0300")),
        ("DTSTART;TZID=Customized Time Zone:20270104T100000", zone("Customized Time Zone", "-0300")),
        (
            'DTSTART;TZID="(UTC+02:00) Athens, Bucharest":20270104T150000',
            zone("(UTC+02:00) Athens\\, Bucharest", "+0200"),
        ),
    ],
)
async def test_a_time_is_read_in_its_zone_however_that_is_named(told, start, before):
    assert await told(calendar(before, entry("Call", start))) == ["Mon 13:45 In 15 min: Call, 14:00"]


CLEAN = calendar(entry("Zahnärztin", "1400", "BEGIN:VALARM", "TRIGGER:-PT5M", "SUMMARY:Ring", "END:VALARM"))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\r\n", "\n"),
        CLEAN.replace("\r\n", "\r\n\r\n"),
        CLEAN.replace("\r\n", " \r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode().replace(b"\xc3\xa4", b"\xc3\r\n \xa4"),
        CLEAN + CLEAN,
        CLEAN.replace("DURATION", "RRULE:\r\nEXDATE:\r\nDURATION"),
        CLEAN.replace("DURATION", "RRULE:FREQ=WEEKLY;BYDAY=MO, FR\r\nDURATION"),
    ],
    ids=range(9),
)
async def test_a_calendar_reads_the_same_however_it_was_saved(told, saved):
    assert await told(saved) == ["Mon 13:45 In 15 min: Zahnärztin, 14:00–15:00"]


@pytest.mark.parametrize(
    ("broken", "warning"),
    [
        (entry("Bad", "1000", "RRULE:FREQ=SOMETIMES"), "'Bad' is left out"),
        (entry("Bad", "1000", "RRULE:FREQ=SECONDLY"), "'Bad' is left out"),
        (entry("Bad", "1000", "RRULE:FREQ=DAILY;INTERVAL=0"), "'Bad' is left out"),
        (entry("Bad", "DTSTART:soon"), "'Bad' is left out"),
        ("BEGIN:VEVENT\r\nSUMMARY:Bad", "'Bad' is left out"),
        (entry("Bad", "DTSTART;TZID=Mars/Base:20270104T100000"), "'Mars/Base' is unknown"),
    ],
)
async def test_a_broken_entry_hides_no_other_and_shows_in_the_status(reactor, told, file, broken, warning):
    assert await told(calendar(broken, entry("Good", "1400"))) == ["Mon 13:45 In 15 min: Good, 14:00–15:00"]
    await (app := reactor(Agent("home", triggers=[Agenda(file)]))).tick()
    assert warning in (await problems(app))[0]


async def test_on_a_caldav_server_late_changes_count(reactor, clock, inbox, radicale):
    def put(title, start):
        radicale.ask(
            "PUT", f"/owner/work/{title}.ics", calendar(entry(title, start, "DTSTAMP:20270101T000000Z"))
        )

    radicale.ask("MKCALENDAR", "/owner/work/")
    for title in ("Moved", "Deleted"):
        put(title, "1310")
    agenda = Agenda(f"http://127.0.0.1:{radicale.port}/owner/work/", username="owner", password=PASSWORD)
    async with reactor(Agent("home", triggers=[agenda])):
        await clock.advance(50 * MINUTE)
        radicale.ask("DELETE", "/owner/work/Deleted.ics")
        await clock.advance(10 * MINUTE)
        put("Moved", "1400")
        put("Sudden", "1310")
        await clock.advance(2 * HOUR)
    assert timed(inbox) == [
        "Mon 12:55 In 15 min: Moved, 13:10–14:10",
        "Mon 13:10 Now: Sudden, 13:10–14:10",
        "Mon 13:45 In 15 min: Moved, 14:00–15:00",
    ]


async def test_a_wrong_password_is_told_with_its_fix(reactor, inbox, radicale):
    await reactor(
        Agent("home", triggers=[Agenda(f"http://owner:wr0ng@127.0.0.1:{radicale.port}/owner/")])
    ).tick()
    [notice] = inbox.texts
    assert "Check username and password" in notice and "wr0ng" not in notice


@pytest.mark.parametrize(
    "fault", [{"status": 503}, {"body": "<html>Log in</html>"}, {"body": calendar()[:-9]}]
)
async def test_reminders_go_on_while_the_calendar_cannot_be_read(reactor, clock, inbox, site, fault):
    site.body = calendar(entry("Dentist", "1400"))
    for length in (MINUTE, 4 * HOUR):
        async with reactor(Agent("home", triggers=[Agenda(site.url)])):
            await clock.advance(length)
        vars(site).update(fault)
    notice, reminder = timed(inbox)
    assert "'agenda' of the agent home is not working" in notice
    assert reminder == "Mon 13:45 In 15 min: Dentist, 14:00–15:00"


async def test_after_an_absence_what_goes_on_is_told_as_late_and_what_is_over_waits_for_the_review(
    reactor, told, clock
):
    text, brain = calendar(entry("Over", "1300"), entry("Running", "1500"), entry("Next", "1530")), Brain()
    await told(text, MINUTE, brain)
    clock.jump(199 * MINUTE)
    assert await told(text, HOUR, brain) == [
        "Mon 15:20 Began 20m ago: Running, 15:00–16:00\nIn 10 min: Next, 15:30–16:30"
    ]
    [item] = (await reactor(Agent("home")).review()).items
    assert item.text == "Mon 04 Jan: Over, 13:00–14:00" and len(brain.wakes) == 1


async def test_a_flooded_calendar_cannot_interrupt_without_bound(told):
    rule = "RRULE:FREQ=HOURLY;BYMINUTE=0,10,20,30,40,50;COUNT=60"
    found = await told(calendar(entry("Buy now", "1300", rule), entry("Dentist", "2305")), 11 * HOUR)
    assert len(found) == 12 + 3 + 1 and found[-1] == "Mon 22:50 In 15 min: Dentist, 23:05–00:05"


async def test_a_broken_entry_is_named_once_in_the_review_and_costs_no_call(reactor, told):
    assert await told(calendar(entry("Bad", "DTSTART:soon")), 2 * DAY, brain := Brain()) == []
    [item] = (await reactor(Agent("home")).review()).items
    assert "'Bad' is left out" in item.text and brain.wakes == []


async def test_a_whole_day_that_is_added_during_it_is_told_but_none_at_the_first_look(told):
    holiday, tax = (entry(title, "DTSTART;VALUE=DATE:20270104") for title in ("Holiday", "Tax"))
    await told(calendar(holiday), HOUR)
    assert await told(calendar(holiday, tax)) == ["Mon 13:00 Today: Tax, all day"]


async def test_an_invitation_that_is_accepted_at_the_last_minute_gets_its_reminder(told):
    await told(calendar(invitation("Call", "2300", "NEEDS-ACTION")), 650 * MINUTE)
    assert await told(calendar(invitation("Call", "2300", "ACCEPTED"))) == [
        "Mon 22:50 In 10 min: Call, 23:00–00:00"
    ]


async def test_where_the_owner_is_a_guess_the_status_asks_for_me(reactor, file):
    file.write_text(calendar(invitation("Call", "2300", "DECLINED")))
    await (app := reactor(Agent("home", triggers=[Agenda(file)]))).tick()
    assert "Set me to your address" in (await problems(app))[0]


async def test_a_task_takes_the_days_appointments_as_untrusted_context(reactor, clock, site):
    tuesday = "DTSTART:20270105T080000Z"
    site.body = calendar(
        entry("Past", "0900"), entry("Dentist", tuesday), invitation("No", tuesday, "DECLINED")
    )
    triggers = [
        Agenda(site.url, before=None, every="6h"),
        Cron("brief", "Brief me", "0 7,8 * * *", context=["agenda"]),
    ]
    async with reactor(Agent("home", brain := Brain(), triggers=triggers)):
        await clock.advance(19.5 * HOUR)
        site.status = 503
        await clock.advance(3 * HOUR)
    fresh, stale = brain.wakes
    assert (
        fresh.untrusted and '"Today, Tuesday 05 January:"\n"- Dentist, 09:00"\n</untrusted>' in fresh.prompt
    )
    assert "as it was on Tue 05 Jan at 06:00" in stale.prompt and "Dentist" in stale.prompt
