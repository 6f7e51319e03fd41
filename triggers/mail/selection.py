"""Which mail the agent is woken for."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from reactor import values
from reactor.errors import ConfigError
from reactor.triggers.mail.message import Header

Patterns = str | Sequence[str]


class Selection:
    def __init__(
        self,
        *,
        senders: Patterns,
        subjects: Patterns,
        ignore_senders: Patterns,
        ignore_subjects: Patterns,
        ignore_bulk: bool,
    ) -> None:
        self._senders, self._subjects = _checked(senders, "senders"), _checked(subjects, "subjects")
        self._ignore_senders = _checked(ignore_senders, "ignore_senders")
        self._ignore_subjects = _checked(ignore_subjects, "ignore_subjects")
        self._ignore_bulk = ignore_bulk

    def takes(self, mail: Header) -> bool:
        sender, subject = (mail.address, mail.name), (mail.subject,)
        if (
            mail.withdrawn
            or _matches(self._ignore_senders, sender)
            or _matches(self._ignore_subjects, subject)
        ):
            return False
        if (self._senders and not _matches(self._senders, sender)) or (self._ignore_bulk and mail.bulk):
            return False
        return not self._subjects or _matches(self._subjects, subject)


def _checked(patterns: Patterns, what: str) -> list[str]:
    if not isinstance(patterns, Sequence):
        raise ConfigError(f'{what} must be a list of texts, such as ["@example.org"]')
    listed = [patterns] if isinstance(patterns, str) else patterns
    # "[" is no wildcard here, since subjects begin with "[JIRA]" and the like.
    return [f"*{values.label(each, what).strip().casefold().replace('[', '[[]')}*" for each in listed]


def _matches(patterns: list[str], texts: Sequence[str]) -> bool:
    return any(fnmatchcase(text.casefold(), pattern) for pattern in patterns for text in texts)
