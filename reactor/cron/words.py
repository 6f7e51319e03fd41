"""A cron expression in words."""

from cron_descriptor import ExpressionDescriptor, Options  # type: ignore[import-untyped, unused-ignore]

from reactor.cron.parser import DAY, HOUR, LAST, MINUTE, MONTH, WEEKDAY, Field, Pattern, values_of


def in_words(pattern: Pattern) -> str:
    fields = MINUTE, HOUR, DAY, MONTH, WEEKDAY
    minute, hour, day, month, weekday = map(_plain, pattern.text.split(), fields)
    if pattern.days.either and "*" in (day, weekday):  # one field takes every day, so the other adds nothing
        day = weekday = "*"
    options = Options(use_24hour_time_format=True, locale_code="en_US")
    words = str(ExpressionDescriptor(f"{minute} {hour} {day} {month} {weekday}", options).get_description())
    # With its steps spelled out, the library cannot see that a field started with `*`.
    return words if pattern.days.either else words.replace(", or on ", ", only on ")


def _plain(text: str, field: Field) -> str:
    """Spell out the steps that the library would call regular: */45 is not every 45 minutes."""
    if field is WEEKDAY and ("#" in text or "L" in text):
        return text
    values = sorted(values_of(text, field))
    if len(values) == field.size and LAST not in values:
        return "*"
    step = text.removeprefix("*/")
    regular = field in (MINUTE, HOUR) and step.isdigit() and len(values) > 1 and field.size % int(step) == 0
    if "/" not in text or regular:
        return text
    return ",".join("L" if value == LAST else str(value) for value in values)
