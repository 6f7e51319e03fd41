"""The English words by which `rewording` tells a repeat from news."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH = _words(
    "the is are has have been your you of for to on at with and it still needs from this that not"
)
"""A text with none of these is taken to be in another language, whose words we cannot weigh."""

FILLER = _words(
    "a an the is are am be been has have had do does it its this that there you your yours i we my our me "
    "his her their him them must soon "
    "of on in at to from for by until about as with so and because which s "
    "can get gets go goes put let time want wants switched turned far "
    "still now currently already just yet again right really very quite please kindly "
    "remain remains continue continues keep keeps seem seems appear appears look looks like "
    "reminder remember note fyi update hey hi hello friendly gentle quick attention "
    "need needs ask asks require requires wait waits waiting await awaits awaiting "
    "ya noch immer weiterhin toujours encore todavía aún sigue continúa ancora ormai ainda nadal wciąż już nog steeds "
    "erinnerung rappel recordatorio promemoria lembrete przypomnienie herinnering"
)
"""They change nothing, in any number."""

DECISIVE = _words(
    # Denial, time and likelihood
    "no not never none nothing nobody neither nor without longer anymore "
    "except minus per each every then unless instead but however "
    "will would was were being may might maybe could should if almost nearly partly only "
    "before after since above below over under more less most least too also another other both all "
    "new next last previous earlier later early today tonight tomorrow yesterday overnight "
    "morning afternoon evening night noon midnight weekend hourly daily nightly weekly monthly yearly annual "
    "monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun "
    "january february march april june july august september october november december "
    "one twice half first second third final "
    "inside outside near behind beside between beyond within against toward towards past through away "
    # Which one of several
    "front back rear side left upper lower upstairs downstairs north south east west inner outer spare old "
    "backup primary secondary staging production test guest return "
    # How bad it is
    "urgent urgently immediately critical critically severe emergency danger dangerous worse better "
    "completely fire smoke smoking flood flooding leak leaking burning overheating "
    "rising falling dropping growing spreading"
)
"""With one of these more or less, a text says something else."""

STATES = _words(
    "up down off out open shut ok okay fine good bad normal online offline full empty low high free busy "
    "done complete over gone lost found dead alive broken stuck late overdue due paid unpaid sent sold "
    "won held taken stolen frozen withdrawn void false wrong invalid missing safe clear green red healthy "
    "unavailable success successful successfully failure fail fails failing error errors "
    "working passing cancel cancellation refund delay"
)
"""Outcomes, like any word that ends in -ed. They are decisive too."""

_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
SYNONYMS = {
    word: group.split()[0]
    for group in (
        "offline unreachable unresponsive",
        "failed failing fails",
        "done finished complete completed",
        "closed shut",
        "overdue unpaid",
        "mail mails email emails e-mail e-mails",
        "expires expire expiring lapses",
    )
    for word in group.split()
} | {word: str(number) for number, word in enumerate(_NUMBERS, 2)}

OPPOSED = {
    frozenset(pair.split())
    for pair in ("from to", "from until", "from by", "from for", "from on", "from at", "by to", "by for")
}
"""Before the same word, these give it different roles: "paid by" is not "paid to"."""

JOINING = _words("and or plus")
"""A word that is added beside one of these lengthens a list, and so is news."""

DELAYS = _words("late delay delayed delays postponed moved extended booked scheduled reserved set")
"""Beside one of these, a number of minutes or hours is the news itself."""
