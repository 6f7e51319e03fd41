"""The optional libraries, by the extra that installs them."""

from importlib.util import find_spec

from reactor.errors import ConfigError

_MODULES = {
    "agenda": ("icalendar", "recurring_ical_events", "webencodings"),
    "apprise": ("apprise",),
    "feed": ("feedparser", "selectolax"),
    "mail": ("imapclient", "selectolax", "webencodings"),
    "mcp": ("mcp",),
    "page": ("selectolax", "webencodings"),
    "postgres": ("asyncpg",),
}


def need(extra: str, who: str) -> None:
    """Refuse to go on without an extra. It imports nothing, so a constructor may ask."""
    if not all(map(find_spec, _MODULES[extra])):
        raise ConfigError(f"{who} needs the {extra} extra: pip install 'agent-reactor[{extra}]'")
