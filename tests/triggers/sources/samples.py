"""Small mails, calendars and feeds, and what tests ask of a reactor that watches them."""


def mail(subject, body="Hello", sender="Office <office@example.org>", extra=""):
    id = subject.encode().hex()
    head = f"From: {sender}\nSubject: {subject}\nDate: Mon, 04 Jan 2027 10:30:00 +0000\n"
    return f"{head}Message-ID: <{id}@example.org>\n{extra}\n{body}\n".encode()


def entry(title, start, *lines):
    """An hour's appointment, at a time in Rome on 4 January 2027 unless `start` is a whole line."""
    times = (
        [start]
        if start.startswith("DTSTART")
        else [f"DTSTART;TZID=Europe/Rome:20270104T{start}00", "DURATION:PT1H"]
    )
    uid = [] if any(line.startswith("UID") for line in lines) else [f"UID:{title.encode().hex()}"]
    return "\r\n".join(["BEGIN:VEVENT", *uid, f"SUMMARY:{title}", *times, *lines, "END:VEVENT"])


def calendar(*parts):
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//tests//EN", *parts, "END:VCALENDAR", ""])


def rss(*items):
    """Each item is its XML, or only a title."""
    whole = (each if "<" in each else f"<title>{each}</title><guid>id-{each}</guid>" for each in items)
    listed = "".join(f"<item>{each}</item>" for each in whole)
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>{listed}</channel></rss>'


def events(brain):
    return [event for wake in brain.wakes for event in wake.events]


async def problems(app):
    return [problem.text for problem in (await app.status()).agents[0].problems]
