"""What senders call the parts of a notification. Keys are in lower case, with only their letters and digits."""


def _keys(text: str) -> frozenset[str]:
    return frozenset(text.split())


TITLES = _keys("title subject headline heading header activitytitle pretext monitorfriendlyname")

WORDS = TITLES | _keys(
    """text message msg body content description summary details detail subtitle activitysubtitle activitytext
    alerttypefriendlyname alertdetails value1 value2 value3"""
)

ENVELOPES = _keys("data payload event alert alerts notification message msg body content text details")
"""What stands in one of these belongs to the notification itself."""

LAYOUT = _keys("attachments embeds blocks sections cards cardsv2 card markdown")
"""The parts of a chat message. Beside its words they hold only colours, sizes and the like."""

PAIR_NAMES = ("name", "title", "metric", "label", "key")
"""Beside a `value`, one of these says what it is of."""

MEASURES = _keys("value currentvalue valuestring reading ping latency responsetime temperature humidity")
MEASURED = _keys("values metric metrics reading readings measurement measurements sensor attributes stats")
"""Every field in one of these is a measure."""
UNITS = ("unit", "units", "unit_of_measurement")

TELLING = MEASURES | _keys(
    "title name fullname host hostname status state conclusion result message msg error reason"
)
"""These say what happened, or to what, also when they are deep in a body."""

PLUMBING = _keys(
    """id uuid eventid messageid requestid chatid appid orgid ruleid panelid dashboardid monitorid version
    specversion context schema datacontenttype contenttype msgtype parsemode format priority urgency topic
    channel username target tags icon iconemoji color themecolor sound tts ttl markdown fallback click
    alerttype monitoralertcontacts"""
)
"""These are for the program that receives a notification, and not for its reader."""
