"""A cron expression in words."""

from cron_descriptor import ExpressionDescriptor, Options

from reactor.cron_syntax import Pattern


def in_words(pattern: Pattern) -> str:
    options = Options(use_24hour_time_format=True, locale_code="en_US")
    return ExpressionDescriptor(pattern.text, options).get_description()
